#include <freshet/operators/file/file_options.hpp>

#include <format>

#include <freshet/operators/file/text.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet {

FileFormat parse_file_format(std::string_view text) {
  const std::string name = file::lower_case(text);
  if (name == "auto") return FileFormat::detect;
  if (name == "ndjson" || name == "jsonl") return FileFormat::ndjson;
  if (name == "json") return FileFormat::json;
  if (name == "csv") return FileFormat::csv;
  if (name == "tsv") return FileFormat::tsv;
  if (name == "lines") return FileFormat::lines;
  throw ConfigError{std::format(
      "--format: \"{}\" is no format; choose ndjson, json, csv, tsv, lines or auto", text)};
}

char parse_delimiter(std::string_view text) {
  if (text == "\\t" || file::lower_case(text) == "tab") return '\t';
  if (text.size() == 1) return text.front();
  throw ConfigError{std::format("--delimiter: \"{}\" is not one ASCII character, or tab", text)};
}

}  // namespace freshet
