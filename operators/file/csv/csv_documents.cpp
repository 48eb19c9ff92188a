#include <freshet/operators/file/csv/csv_documents.hpp>

#include <algorithm>
#include <format>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include <freshet/operators/file/csv/csv_cells.hpp>
#include <freshet/operators/file/text.hpp>
#include <freshet/operators/scalars/typed_reader.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::file {
namespace {

using scalars::CellResult;
using scalars::fold_case;

struct Column {
  std::string name;
  std::string prefix;  // the name as JSON, and a colon
  bool named = true;   // a column with a blank header appears only where it has a value
  ColumnType type = ColumnType::text;
};

void require_utf8(std::string_view text) {
  if (is_utf8(text)) return;
  throw FatalError{
      "the text is not UTF-8: name its encoding, such as --encoding windows-1252, or save it as "
      "CSV UTF-8"};
}

/// A blank header becomes `column_3`, and a repeated one `name_2`.
std::vector<Column> name_columns(std::span<const std::string_view> header) {
  if (header.size() > max_columns) {
    throw FatalError{std::format("the header has more than {} columns", max_columns)};
  }
  const auto written = header | std::views::transform(unpadded) |
                       std::ranges::to<std::unordered_set<std::string_view>>();
  std::unordered_set<std::string> taken;
  std::unordered_map<std::string, std::size_t> repeats;
  std::vector<Column> columns;
  for (const std::string_view cell : header | std::views::transform(unpadded)) {
    const std::string base =
        cell.empty() ? std::format("column_{}", columns.size() + 1) : std::string{cell};
    Column column{.name = base, .named = !cell.empty()};
    while (taken.contains(column.name) || (column.name != cell && written.contains(column.name))) {
      column.name = std::format("{}_{}", base, ++repeats[base] + 1);
    }
    taken.insert(column.name);
    json_text::append_quoted(column.prefix, column.name);
    column.prefix += ':';
    columns.push_back(std::move(column));
  }
  return columns;
}

/// Letter case is ignored, unless that leaves a choice.
std::size_t find_column(const std::vector<Column>& columns, std::string_view name,
                        std::string_view flag) {
  name = unpadded(name);
  auto found = std::ranges::find(columns, name, &Column::name);
  if (found == columns.end()) {
    const auto alike = [folded = fold_case(name)](const Column& column) {
      return fold_case(column.name) == folded;
    };
    if (std::ranges::count_if(columns, alike) != 1) {
      throw ConfigError{std::format("{} names \"{}\", but its columns are {}", flag, name,
                                    listed(columns | std::views::transform(&Column::name)))};
    }
    found = std::ranges::find_if(columns, alike);
  }
  return static_cast<std::size_t>(found - columns.begin());
}

/// A `number` has several spellings, and 12 is written as 12.0.
void require_id_type(const Column& column) {
  if (column.type != ColumnType::number && column.type != ColumnType::boolean) return;
  throw ConfigError{std::format(
      "the id column \"{}\" cannot be a number or a boolean: make it an integer in --types, or "
      "leave it out",
      column.name)};
}

class CsvDocuments final : public Documents {
 public:
  CsvDocuments(const CsvLayout& layout, const FileOptions& options)
      : delimiter_{layout.delimiter},
        cells_{layout.delimiter},
        typed_{options.types, options.locale, options.date_format, layout.delimiter} {
    if (layout.header.empty()) return;
    require_utf8(layout.header);
    columns_ = name_columns(cells_.split(layout.header));
    if (!options.id_field.empty())
      id_column_ = find_column(columns_, options.id_field, "--id-field");
    for (const auto& [name, type] : options.types) {
      columns_[find_column(columns_, name, "--types")].type = type;
    }
    if (id_column_) require_id_type(columns_[*id_column_]);
  }

  Record make(const RawRecord& raw, Block& block) override {
    require_utf8(raw.bytes);
    block.has_id_field = true;
    const auto broken = [&](std::string_view reason) {
      return Record{.kind = Record::Kind::broken, .text = raw.bytes, .note = block.keep(reason)};
    };
    const auto cells = cells_of(raw);
    if (!cells) return broken(cells.error());
    std::string_view id;
    if (id_column_) {
      if (*id_column_ < cells->size()) id = (*cells)[*id_column_];
      if ((has_typed_id() ? unpadded(id) : id).empty()) {
        return broken(std::format("the id column \"{}\" is empty", columns_[*id_column_].name));
      }
    }
    if (const CellResult written = write_document(*cells); !written) return broken(written.error());
    Record record{.text = block.keep(document_)};
    if (id_column_) {
      record.note =
          has_typed_id() ? record.text.substr(typed_id_.start, typed_id_.size) : block.keep(id);
    }
    if (document_.capacity() > Window::step) std::string{}.swap(document_);
    return record;
  }

 private:
  using Cells = std::span<const std::string_view>;

  [[nodiscard]] bool has_typed_id() const {
    return id_column_ && columns_[*id_column_].type != ColumnType::text;
  }

  std::expected<Cells, std::string> cells_of(const RawRecord& raw) {
    // Many programs write TSV with no quoting, so there a stray quote may be plain text.
    const bool literal = raw.flaw == Flaw::bad_quote;
    const Cells cells = literal ? cells_.split_literally(raw.bytes) : cells_.split(raw.bytes);
    if (literal && (delimiter_ != '\t' || cells.size() != columns_.size())) {
      return std::unexpected{
          "a quoted cell does not end properly: close it, and double the quotes inside it"};
    }
    if (raw.bytes == "```" && columns_.size() > 1) {
      return std::unexpected{"this is a Markdown fence, not a row: remove it"};
    }
    if (raw.flaw == Flaw::after_bad_quote && cells.size() < columns_.size()) {
      return std::unexpected{"this short row may be a part of the badly quoted cell above it"};
    }
    if (const std::size_t extent = extent_of(cells); extent > columns_.size()) {
      return std::unexpected{std::format(
          "the row has {} cells, but the header only {}: quote cells that hold {:?}, or check "
          "--delimiter and --header-line",
          extent, columns_.size(), delimiter_)};
    }
    return cells;
  }

  CellResult write_document(Cells cells) {
    document_ = '{';
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      const Column& column = columns_[at];
      const std::string_view cell = at < cells.size() ? cells[at] : "";
      if (cell.empty() && !column.named) continue;
      if (document_.size() > 1) document_ += ',';
      document_ += column.prefix;
      const std::size_t start = document_.size();
      if (column.type == ColumnType::text) {
        json_text::append_quoted(document_, cell);
      } else if (const CellResult read = typed_.append(document_, unpadded(cell), column.type);
                 !read) {
        return std::unexpected{
            std::format(R"("{:.80}" in column "{}" {})", cell, column.name, read.error())};
      } else if (at == id_column_) {
        const std::size_t quote = column.type == ColumnType::date ? 1 : 0;
        typed_id_ = {.start = start + quote, .size = document_.size() - start - (2 * quote)};
      }
    }
    document_ += '}';
    return {};
  }

  char delimiter_;
  CsvCells cells_;
  std::vector<Column> columns_;
  std::optional<std::size_t> id_column_;
  scalars::TypedReader typed_;
  std::string document_;
  struct {
    std::size_t start = 0;
    std::size_t size = 0;
  } typed_id_;  // within `document_`
};

}  // namespace

std::unique_ptr<Documents> csv_documents(const CsvLayout& layout, const FileOptions& options) {
  return std::make_unique<CsvDocuments>(layout, options);
}

}  // namespace freshet::file
