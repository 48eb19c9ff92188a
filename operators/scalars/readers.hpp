#pragma once

#include <expected>
#include <memory>
#include <string>
#include <string_view>

#include <freshet/operators/scalars/column_type.hpp>

/// Numbers and dates as people write them, read by ICU. An empty locale accepts only what means the
/// same everywhere.
namespace freshet::scalars {

/// The error continues a sentence that starts with the cell, and names the flag that would help.
using CellResult = std::expected<void, std::string>;

class NumberReader {
 public:
  virtual ~NumberReader() = default;
  /// Appends `cell` as a JSON number, with every digit that it has.
  virtual CellResult append(std::string& out, std::string_view cell, ColumnType type) = 0;
};

class DateReader {
 public:
  virtual ~DateReader() = default;
  /// Appends `cell` as a JSON string in ISO 8601, with a time and a zone only if it has them.
  virtual CellResult append(std::string& out, std::string_view cell) = 0;
};

// These throw `ConfigError` for an unknown locale, or a pattern that cannot give a date.
std::unique_ptr<NumberReader> number_reader(const std::string& locale, char delimiter);
std::unique_ptr<DateReader> date_reader(const std::string& locale, const std::string& pattern);

/// Equal for texts that differ only in letter case.
std::string fold_case(std::string_view text);

}  // namespace freshet::scalars
