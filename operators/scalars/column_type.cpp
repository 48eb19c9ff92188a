#include <freshet/operators/scalars/column_type.hpp>

#include <format>
#include <ranges>

#include <freshet/operators/scalars/readers.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet {
namespace {

ColumnType parse_column_type(std::string_view text) {
  const std::string name = scalars::fold_case(text);
  if (name == "text" || name == "string") return ColumnType::text;
  if (name == "number") return ColumnType::number;
  if (name == "integer") return ColumnType::integer;
  if (name == "boolean") return ColumnType::boolean;
  if (name == "date") return ColumnType::date;
  throw ConfigError{std::format(
      "--types: \"{}\" is no type; choose text, number, integer, boolean or date", text)};
}

}  // namespace

std::vector<TypedColumn> parse_column_types(std::string_view text) {
  std::vector<TypedColumn> columns;
  for (const auto part : std::views::split(text, ',')) {
    const std::string_view item{part};
    const std::size_t colon = item.rfind(':');
    if (colon == std::string_view::npos) {
      throw ConfigError{
          std::format("--types: \"{}\" is not COLUMN:TYPE, as in amount:number,day:date", item)};
    }
    columns.push_back({.name = std::string{json_text::trimmed(item.substr(0, colon))},
                       .type = parse_column_type(json_text::trimmed(item.substr(colon + 1)))});
  }
  return columns;
}

}  // namespace freshet
