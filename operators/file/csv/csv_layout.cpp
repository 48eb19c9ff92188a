#include <freshet/operators/file/csv/csv_layout.hpp>

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <tuple>
#include <vector>

#include <freshet/operators/file/csv/csv_cells.hpp>
#include <freshet/operators/file/csv/csv_splitter.hpp>
#include <freshet/operators/file/text.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::file {
namespace {

constexpr std::size_t most_sampled = std::size_t{4} << 20U;

[[noreturn]] void throw_no_header() {
  throw FatalError{"no header ends within the first 4 MiB: is it a table?"};
}

/// The shape of one of the first rows.
struct Row {
  std::string_view text;
  std::uint64_t line = 0;  // from 0, within the sample
  bool well_quoted = true;
  std::size_t width = 0;    // cells
  std::size_t extent = 0;   // cells up to the last that is not blank
  std::size_t filled = 0;   // cells that are not blank
  std::size_t numeric = 0;  // cells that start as a number or a date does
};

struct Sample {
  char delimiter = ',';
  std::vector<Row> rows;
};

bool looks_numeric(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return !cell.empty() && is_digit(cell.front());
}

/// The first whole rows in `window`, as they are with `delimiter`.
Sample sample(const Window& window, char delimiter) {
  constexpr std::size_t most_rows = 50;
  const auto syntax = csv_syntax(delimiter);
  CsvCells splitter{delimiter};
  Sample sample{.delimiter = delimiter};
  std::uint64_t line = 0;
  for (std::string_view rest = window.unread(); sample.rows.size() < most_rows;) {
    const std::size_t gap = syntax->gap(rest);
    if (gap == rest.size()) break;
    const auto end = syntax->find_end({.bytes = rest.substr(gap), .ended = window.ended()});
    if (!end) break;
    Row row{.text = rest.substr(gap, end->size),
            .line = line + count_line_breaks(rest.substr(0, gap)),
            .well_quoted = end->flaw != Flaw::bad_quote};
    line = row.line + count_line_breaks(row.text);
    rest.remove_prefix(gap + end->size);
    if (end->blank) continue;

    const auto cells =
        row.well_quoted ? splitter.split(row.text) : splitter.split_literally(row.text);
    row.width = cells.size();
    row.extent = extent_of(cells);
    row.filled = cells.size() - static_cast<std::size_t>(std::ranges::count(cells, ""));
    row.numeric = static_cast<std::size_t>(std::ranges::count_if(cells, looks_numeric));
    sample.rows.push_back(row);
  }
  return sample;
}

/// How well a delimiter fits: whether the first row agrees with most, the rows that it splits, the
/// most of one width, and that width. All zero if the table seems to have one column.
auto fit(const Sample& sample) {
  std::map<std::size_t, std::size_t> rows_by_width;
  std::size_t split = 0;
  for (const Row& row : sample.rows) {
    if (row.width < 2 || (!row.well_quoted && sample.delimiter != '\t')) continue;
    ++rows_by_width[row.width];
    ++split;
  }
  const bool splits_first = split > 0 && sample.rows.front().width > 1;
  using Fit = std::tuple<bool, std::size_t, std::size_t, std::size_t>;
  if (!splits_first && (split < 2 || split * 2 < sample.rows.size())) return Fit{};
  const auto [width, rows] =
      *std::ranges::max_element(rows_by_width, {}, [](const auto& entry) { return entry.second; });
  // Short rows are allowed, so any rows that agree with the first outweigh mere numbers.
  const bool first_agrees = splits_first && rows > 1 && sample.rows.front().width >= width &&
                            rows * 2 >= sample.rows.size();
  return Fit{first_agrees, split, rows, width};
}

Sample best_sample(const Window& window, FileFormat format) {
  const char usual = format == FileFormat::tsv ? '\t' : ',';
  Sample best = sample(window, usual);
  if (usual == '\t' && !best.rows.empty() && best.rows.front().width > 1) return best;
  std::optional<char> rival;
  for (const char delimiter : common_delimiters) {
    if (delimiter == usual) continue;
    Sample other = sample(window, delimiter);
    if (fit(other) > fit(best)) {
      best = std::move(other);
      rival.reset();
    } else if (fit(other) == fit(best) && fit(best) != fit(Sample{})) {
      rival = delimiter;
    }
  }
  if (rival) {
    throw ConfigError{
        std::format("both {:?} and {:?} could separate its cells: choose with --delimiter",
                    best.delimiter, *rival)};
  }
  return best;
}

/// A later row that looks more like the header than the first does.
std::optional<std::size_t> find_rival_header(const std::vector<Row>& rows) {
  const Row& first = rows.front();
  std::size_t fullest_above = first.filled;
  for (std::size_t at = 1; at + 1 < rows.size(); ++at) {
    const Row& row = rows[at];
    const auto outgrows_first = [&](const Row& later) { return later.extent > first.extent; };
    if (row.filled > fullest_above && row.numeric == 0 &&
        (rows[at + 1].numeric > 0 ||
         std::ranges::all_of(rows | std::views::drop(at), outgrows_first))) {
      return at;
    }
    fullest_above = std::max(fullest_above, row.filled);
  }
  return std::nullopt;
}

/// Passes over a title only on good evidence. The sample starts on `line`.
const Row& find_header(const std::vector<Row>& rows, std::uint64_t line) {
  const Row& first = rows.front();
  const auto doubt = [&](const Row& other) {
    return ConfigError{std::format(
        "the column names could be on line {} or on line {}: choose with --header-line, or name "
        "another --delimiter",
        line + first.line, line + other.line)};
  };

  const std::optional<std::size_t> rival = find_rival_header(rows);
  if (!rival) {
    // A lone cell above a wider table is a title, yet nothing below looks like a header.
    const auto wider = [&](const Row& row) {
      return row.filled > 1 && row.extent > (first.width == 2 ? 2U : 1U);
    };
    const auto wide_rows = static_cast<std::size_t>(std::ranges::count_if(rows, wider));
    if (first.extent == 1 && wide_rows > 1 && wide_rows * 2 > rows.size()) {
      throw doubt(*std::ranges::find_if(rows, wider));
    }
    return first;
  }
  const Row& header = rows[*rival];
  const bool set_apart =
      header.line > rows[*rival - 1].line + count_line_breaks(rows[*rival - 1].text) + 1;
  const bool only_titles =
      std::all_of(&first, &header, [](const Row& row) { return row.filled == 1; }) &&
      (rows[*rival + 1].numeric > 0 || (header.filled > 2 && first.text.contains(' ')));
  if (!set_apart && !only_titles) throw doubt(header);
  return header;
}

/// Consumes one line, or returns false at the end of the input.
bool skip_line(Window& window) {
  std::size_t end = npos;
  for (std::size_t passed = 0; (end = window.unread().find_first_of("\r\n")) == npos;) {
    passed += window.unread().size();
    if (passed > most_sampled) throw_no_header();
    window.consume(window.unread().size());
    if (!window.refill()) return false;
  }
  const bool after_return = window.unread()[end] == '\r';
  window.consume(end + 1);
  if (after_return && window.unread().empty()) window.refill();
  if (after_return && window.unread().starts_with('\n')) window.consume(1);
  return true;
}

/// The delimiter on a first line such as `sep=;`, which is how files tell it to Excel.
std::optional<char> declared_delimiter(std::string_view text) {
  constexpr std::string_view prefix = "sep=";
  if (text.starts_with('"')) text.remove_prefix(1);
  if (text.size() <= prefix.size() || lower_case(text.substr(0, prefix.size())) != prefix) {
    return std::nullopt;
  }
  const std::string_view line = text.substr(0, text.find_first_of("\r\n")).substr(prefix.size());
  if (line.empty() || line.find_first_not_of(std::string{line.front(), '"'}) != npos)
    return std::nullopt;
  return line.front();
}

}  // namespace

CsvLayout read_csv_layout(Window& window, FileFormat format, const FileOptions& options) {
  const std::optional<char> declared = declared_delimiter(window.unread());
  const std::uint64_t line = options.header_line.value_or(declared ? 2 : 1);
  for (std::uint64_t skipped = 1; skipped < line && skip_line(window);) ++skipped;

  const std::optional<char> delimiter = options.delimiter ? options.delimiter : declared;
  // No record can leave before the row after the header is whole, so waiting for it holds up
  // nothing.
  const char likely = delimiter.value_or(format == FileFormat::tsv ? '\t' : ',');
  while (sample(window, likely).rows.size() < 2 && window.unread().size() < most_sampled &&
         window.look_ahead()) {
  }
  const Sample table = delimiter ? sample(window, *delimiter) : best_sample(window, format);
  if (table.rows.empty()) {
    window.refill();  // throws what cut the look ahead short
    if (!window.ended()) throw_no_header();
    if (options.header_line > 1) throw ConfigError{"it ends before the --header-line"};
    return {.delimiter = table.delimiter, .first_line = line};
  }

  const Row& header = options.header_line ? table.rows.front() : find_header(table.rows, line);
  if (&header != &table.rows.front()) {
    log::info("taking the column names from line {}; choose another with --header-line",
              line + header.line);
  }
  if (!header.well_quoted && table.delimiter != '\t') {
    throw FatalError{
        std::format("a quote in the header on line {} does not end properly: repair "
                    "it, or name another --delimiter or --header-line",
                    line + header.line)};
  }
  window.consume(static_cast<std::size_t>(header.text.end() - window.unread().begin()));
  return {.delimiter = table.delimiter,
          .header = std::string{header.text},
          .first_line = line + header.line + count_line_breaks(header.text)};
}

}  // namespace freshet::file
