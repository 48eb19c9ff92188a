#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <csv.h>

namespace freshet::file {

/// The most columns that a table may have.
inline constexpr std::size_t max_columns = 100'000;

/// Splits rows into cells, without quotes and without the padding outside them.
class CsvCells {
 public:
  explicit CsvCells(char delimiter);
  CsvCells(const CsvCells&) = delete;
  CsvCells& operator=(const CsvCells&) = delete;
  ~CsvCells() { csv_free(&parser_); }

  /// The cells last until the next call. Past `max_columns` only one is kept, and only if it is
  /// not blank.
  std::span<const std::string_view> split(std::string_view row);
  /// As `split`, with quotes as ordinary characters.
  std::span<const std::string_view> split_literally(std::string_view row);

 private:
  void add(std::string_view cell);

  char delimiter_;
  csv_parser parser_{};
  std::string unquoted_;
  std::vector<std::string_view> cells_;
};

/// How many cells are left without the blank ones at the end.
std::size_t extent_of(std::span<const std::string_view> cells);

}  // namespace freshet::file
