#include <freshet/operators/file/csv/csv_cells.hpp>

#include <new>

#include <freshet/operators/file/text.hpp>

namespace freshet::file {
namespace {
/// Memory for rows up to this size is kept from one to the next.
constexpr std::size_t kept_capacity = std::size_t{1} << 20U;
}  // namespace

CsvCells::CsvCells(char delimiter) : delimiter_{delimiter} {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
  csv_set_blk_size(&parser_, kept_capacity);
}

std::span<const std::string_view> CsvCells::split(std::string_view row) {
  if (unquoted_.capacity() > kept_capacity) std::string{}.swap(unquoted_);
  if (!row.contains('"')) return split_literally(row);

  cells_.clear();
  unquoted_.clear();
  unquoted_.reserve(row.size());  // so that it never moves under the cells
  const auto on_cell = [](void* bytes, std::size_t size, void* self) {
    CsvCells& cells = *static_cast<CsvCells*>(self);
    const std::size_t start = cells.unquoted_.size();
    cells.unquoted_.append(static_cast<const char*>(bytes), size);
    cells.add(std::string_view{cells.unquoted_}.substr(start));
  };
  if (csv_parse(&parser_, row.data(), row.size(), on_cell, nullptr, this) != row.size()) {
    throw std::bad_alloc{};
  }
  csv_fini(&parser_, on_cell, nullptr, this);
  if (row.size() > kept_capacity) csv_free(&parser_);
  return cells_;
}

std::span<const std::string_view> CsvCells::split_literally(std::string_view row) {
  cells_.clear();
  for (std::size_t end = row.find(delimiter_); end != npos; end = row.find(delimiter_)) {
    add(unpadded(row.substr(0, end)));
    row.remove_prefix(end + 1);
  }
  add(unpadded(row));
  return cells_;
}

void CsvCells::add(std::string_view cell) {
  if (cells_.size() < max_columns || (cells_.size() == max_columns && !cell.empty())) {
    cells_.push_back(cell);
  }
}

std::size_t extent_of(std::span<const std::string_view> cells) {
  while (!cells.empty() && cells.back().empty()) cells = cells.first(cells.size() - 1);
  return cells.size();
}

}  // namespace freshet::file
