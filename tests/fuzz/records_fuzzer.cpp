// Whatever a file holds, its documents are JSON objects; and a quoted table gives back its cells.

#include <array>
#include <format>
#include <ranges>

#include <freshet/operators/file/file_reader.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

#include "fuzzer.hpp"
#include "pieces.hpp"

namespace freshet::fuzz {
namespace {

std::vector<std::string> documents_in(std::vector<std::string> pieces, const FileOptions& options) {
  const file::InputFile input{.path = "input", .real_path = "/input"};
  std::vector<std::unique_ptr<file::Block>> blocks;
  try {
    file::FileReader reader{input, options, source_of(std::move(pieces)), input.path};
    while (auto block = reader.read()) blocks.push_back(std::move(block));
  } catch (const FatalError& error) {
    require(std::string_view{error.what()}.starts_with("input:"), "an error names the file");
  }
  // Only now, to show that the blocks keep their text.
  std::vector<std::string> documents;
  for (const auto& block : blocks) {
    for (const file::Record& record : block->records) {
      if (record.kind != file::Record::Kind::document) continue;
      require(record.text.starts_with('{') && is_trustworthy(record.text), "it is an object");
      require(record.note.empty() == options.id_field.empty() && is_utf8(record.note),
              "an id is text");
      documents.emplace_back(record.text);
    }
  }
  return documents;
}

/// Each part of `text` between tildes is a cell.
void write_and_read_table(std::string_view text) {
  if (!is_utf8(text)) return;
  std::string table = "kind,cell\r\n";
  std::vector<std::string> documents;
  for (const auto part : std::views::split(text, '~')) {
    table += "row,\"";
    for (const char letter : part) table.append(letter == '"' ? 2 : 1, letter);
    table += "\"\n";
    documents.push_back(JsonObject{}.add("kind", "row").add("cell", std::string_view{part}).text());
  }
  const FileOptions options{.format = FileFormat::csv, .delimiter = ',', .header_line = 1};
  require(documents_in(cut(table), options) == documents, "a table gives back its cells");
}

}  // namespace

void test(std::string_view input) {
  static const std::vector<TypedColumn> types{{"n", ColumnType::number},
                                              {"i", ColumnType::integer},
                                              {"d", ColumnType::date},
                                              {"b", ColumnType::boolean}};
  static const auto choices = std::to_array<FileOptions>({
      {.max_record_bytes = 500},
      {.format = FileFormat::json, .id_field = "a.id"},
      {.format = FileFormat::ndjson, .id_field = "id"},
      {.format = FileFormat::lines},
      {.format = FileFormat::tsv, .id_field = "id"},
      {.format = FileFormat::csv, .id_field = "i", .types = types},
      {.format = FileFormat::csv, .header_line = 2, .types = types, .locale = "de-DE"},
  });
  const std::size_t choice = choose(input, choices.size() + 1);
  if (choice == choices.size()) return write_and_read_table(input);
  documents_in({std::string{input}}, choices.at(choice));
  documents_in(cut(input), choices.at(choice));
}

}  // namespace freshet::fuzz
