#include <freshet/operators/file/file_options.hpp>

#include <format>
#include <ranges>

#include <freshet/operators/file/text.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet {
namespace {

ColumnType parse_column_type(std::string_view text) {
  const std::string name = file::lower_case(text);
  if (name == "text" || name == "string") return ColumnType::text;
  if (name == "number") return ColumnType::number;
  if (name == "integer") return ColumnType::integer;
  if (name == "boolean") return ColumnType::boolean;
  if (name == "date") return ColumnType::date;
  throw ConfigError{std::format(
      "--types: \"{}\" is no type; choose text, number, integer, boolean or date", text)};
}

}  // namespace

FileFormat parse_file_format(std::string_view text) {
  const std::string name = file::lower_case(text);
  if (name == "auto") return FileFormat::detect;
  if (name == "ndjson" || name == "jsonl") return FileFormat::ndjson;
  if (name == "json") return FileFormat::json;
  if (name == "csv") return FileFormat::csv;
  if (name == "tsv") return FileFormat::tsv;
  throw ConfigError{
      std::format("--format: \"{}\" is no format; choose ndjson, json, csv, tsv or auto", text)};
}

char parse_delimiter(std::string_view text) {
  if (text == "\\t" || file::lower_case(text) == "tab") return '\t';
  if (text.size() == 1) return text.front();
  throw ConfigError{std::format("--delimiter: \"{}\" is not one ASCII character, or tab", text)};
}

std::vector<TypedColumn> parse_column_types(std::string_view text) {
  std::vector<TypedColumn> columns;
  for (const auto part : std::views::split(text, ',')) {
    const std::string_view item{part};
    const std::size_t colon = item.rfind(':');
    if (colon == file::npos) {
      throw ConfigError{
          std::format("--types: \"{}\" is not COLUMN:TYPE, as in amount:number,day:date", item)};
    }
    columns.push_back({.name = std::string{file::unpadded(item.substr(0, colon))},
                       .type = parse_column_type(file::unpadded(item.substr(colon + 1)))});
  }
  return columns;
}

}  // namespace freshet
