#include <freshet/operators/scalars/typed_reader.hpp>

#include <algorithm>

namespace freshet::scalars {
namespace {

CellResult append_boolean(std::string& out, std::string_view cell) {
  const auto is = [cell](std::string_view word) {
    return std::ranges::equal(cell, word, [](char given, char lower) {
      return given == lower || (lower >= 'a' && given == lower - 'a' + 'A');
    });
  };
  const bool yes = is("true") || is("yes") || is("1");
  if (!yes && !is("false") && !is("no") && !is("0")) {
    return std::unexpected{"is not true, false, yes, no, 1 or 0: change --types"};
  }
  out += yes ? "true" : "false";
  return {};
}

}  // namespace

TypedReader::TypedReader(std::span<const TypedColumn> columns, const std::string& locale,
                         const std::string& date_format, char delimiter) {
  const auto has = [&](ColumnType type) {
    return std::ranges::contains(columns, type, &TypedColumn::type);
  };
  if (has(ColumnType::date)) dates_ = date_reader(locale, date_format);
  if (has(ColumnType::number) || has(ColumnType::integer)) {
    numbers_ = number_reader(locale, delimiter);
  }
}

CellResult TypedReader::append(std::string& out, std::string_view cell, ColumnType type) {
  if (cell.empty()) {
    out += "null";
    return {};
  }
  if (type == ColumnType::boolean) return append_boolean(out, cell);
  if (type == ColumnType::date) return dates_->append(out, cell);
  return numbers_->append(out, cell, type);
}

}  // namespace freshet::scalars
