#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <freshet/operators/scalars/readers.hpp>

namespace freshet::scalars {

/// Reads text as a number, a boolean or a date.
class TypedReader {
 public:
  /// Sets up the readers that `columns` need. `delimiter` is that of the table, if any.
  TypedReader(std::span<const TypedColumn> columns, const std::string& locale,
              const std::string& date_format, char delimiter = ',');

  /// Appends `cell` as JSON; an empty one is null. `type` is one of the columns', and not text.
  CellResult append(std::string& out, std::string_view cell, ColumnType type);

 private:
  std::unique_ptr<NumberReader> numbers_;
  std::unique_ptr<DateReader> dates_;
};

}  // namespace freshet::scalars
