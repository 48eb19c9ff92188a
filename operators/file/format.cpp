#include <freshet/operators/file/format.hpp>

#include <algorithm>
#include <ranges>
#include <vector>

#include <freshet/operators/file/csv/csv_documents.hpp>
#include <freshet/operators/file/csv/csv_layout.hpp>
#include <freshet/operators/file/csv/csv_splitter.hpp>
#include <freshet/operators/file/json/json_documents.hpp>
#include <freshet/operators/file/json/json_splitter.hpp>
#include <freshet/operators/file/lines/lines.hpp>
#include <freshet/operators/file/text.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json.hpp>
#include <freshet/topology/json/json_text.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::file {
namespace {

using Lines = std::vector<std::string_view>;

FileFormat format_by_name(const std::filesystem::path& name) {
  std::string extension = lower_case(name.extension().string());
  if (extension == ".gz") extension = lower_case(name.stem().extension().string());
  if (extension == ".ndjson" || extension == ".jsonl") return FileFormat::ndjson;
  if (extension == ".json") return FileFormat::json;
  if (extension == ".csv") return FileFormat::csv;
  if (extension == ".tsv" || extension == ".tab") return FileFormat::tsv;
  return FileFormat::detect;
}

/// The first lines that are not blank, trimmed. The last may be incomplete.
Lines first_lines(Window& window) {
  constexpr std::size_t most_lines = 100;
  const auto has_a_record = [](std::string_view text) {
    const std::string_view start =
        text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    return start.contains('\n') || (start.starts_with('[') && start.contains('{')) ||
           (start.starts_with('{') && start.ends_with('}'));
  };
  while (!has_a_record(window.unread()) && window.unread().size() < Window::step &&
         window.look_ahead()) {
  }
  Lines lines;
  for (const auto part : std::views::split(window.unread(), '\n')) {
    const std::string_view line = json_text::trimmed(std::string_view{part});
    if (!line.empty()) lines.push_back(line);
    if (lines.size() == most_lines) break;
  }
  return lines;
}

bool is_object(std::string_view line) { return line.starts_with('{') && Json::try_parse(line); }

bool opens_array_of_objects(std::string_view line) {
  return line == "[" || (line.starts_with('[') && unpadded(line.substr(1)).starts_with('{'));
}

/// Whether to read by lines. That is faster, and a broken record can never take a neighbour along.
bool is_line_by_line(const Lines& lines, bool named_ndjson) {
  const std::string_view first = lines.front();
  const auto opens_object = [](std::string_view line) { return line.ends_with('{'); };
  if (first == "{" || first.contains('\r')) return false;
  if (opens_array_of_objects(first))
    return lines.size() > 1 && named_ndjson && Json::try_parse(first);
  if (named_ndjson) return !first.ends_with("},");
  const bool starts_so =
      is_object(first) || (lines.size() > 2 && is_object(lines[1]) && is_object(lines[2]));
  return starts_so && std::ranges::none_of(lines.begin(), lines.end() - 1, opens_object);
}

FileFormat format_by_content(const Lines& lines, const FileOptions& options) {
  if (lines.front().starts_with('{') || lines.front().starts_with('[') ||
      (lines.size() > 1 && (is_object(lines[1]) || opens_array_of_objects(lines[1])))) {
    return FileFormat::json;
  }
  const auto has_delimiter = [](std::string_view line) {
    return line.find_first_of(common_delimiters) != npos;
  };
  if (options.delimiter || options.header_line || std::ranges::any_of(lines, has_delimiter)) {
    return FileFormat::csv;
  }
  throw ConfigError{
      "it starts neither as JSON nor as a table does: name its format with --format ndjson, json, "
      "csv, tsv or lines"};
}

Format open_table(Window& window, FileFormat format, const FileOptions& options) {
  const CsvLayout layout = read_csv_layout(window, format, options);
  return {.syntax = csv_syntax(layout.delimiter),
          .documents = csv_documents(layout, options),
          .context = digest_of(layout.header),
          .first_line = layout.first_line};
}

}  // namespace

Format open_format(Window& window, const std::filesystem::path& name, const FileOptions& options) {
  if (options.format == FileFormat::lines) return plain_lines(options);
  const Lines lines = first_lines(window);
  FileFormat format = options.format == FileFormat::detect ? format_by_name(name) : options.format;
  if (format == FileFormat::detect && !lines.empty()) format = format_by_content(lines, options);
  if (format == FileFormat::csv || format == FileFormat::tsv) {
    return open_table(window, format, options);
  }

  if (!options.types.empty()) log::warn("{}: --types does not apply to JSON", name.string());
  const bool by_line = !lines.empty() && is_line_by_line(lines, format == FileFormat::ndjson);
  return {.syntax = by_line ? ndjson_syntax() : json_syntax(),
          .documents = json_documents(options.id_field)};
}

}  // namespace freshet::file
