#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace freshet {

enum class ColumnType : std::uint8_t { text, number, integer, boolean, date };

/// A table's column, or a record's field.
struct TypedColumn {
  std::string name;
  ColumnType type = ColumnType::text;
};

/// Reads a list such as `amount:number,day:date`. Throws `ConfigError`.
std::vector<TypedColumn> parse_column_types(std::string_view text);

}  // namespace freshet
