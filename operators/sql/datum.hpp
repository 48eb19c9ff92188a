#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/topology/json/json.hpp>

namespace freshet::sql {

/// A value is held as text in one spelling for all databases, so that nothing is rounded or moved
/// to another zone on its way to a document, or back as a parameter.
enum class Type : std::uint8_t {
  null,        ///< Of a column: its values have types of their own, as anywhere in SQLite.
  boolean,     ///< true or false
  integer,     ///< Digits, of any size
  decimal,     ///< A JSON number with the database's digits, or NaN, Infinity or -Infinity
  real,        ///< Likewise, in the fewest digits that give the same float or double
  text,        ///< Also whatever has no other type here
  bytes,       ///< Raw. Base64 in a document.
  json,        ///< Meets `JsonView`'s invariant. Arrays are JSON too.
  date,        ///< 2024-11-03
  local_time,  ///< 2024-11-03T01:30:00.25, which has no zone and is never given one
  instant,     ///< 2024-11-03T06:30:00.25+00:00, always in UTC
};

/// "an integer", "text", ... for messages.
std::string_view describe(Type type);

/// A borrowed value.
struct Cell {
  Type type = Type::null;
  std::string_view text;

  [[nodiscard]] bool is_null() const { return type == Type::null; }
};

/// Throws `BadRecord`, with `out` as it was, for text that is not UTF-8.
void append_json(std::string& out, Cell cell);

/// A value that owns its text. Bound as a parameter, it equals the cell that it was copied from.
struct Datum {
  Type type = Type::null;
  std::string text;

  static Datum of(Cell cell) { return {cell.type, std::string{cell.text}}; }
  static Datum of(std::int64_t number) { return {Type::integer, std::to_string(number)}; }
  static Datum of(std::string_view text) { return {Type::text, std::string{text}}; }

  /// Reads what a person, an id or `display` gives, as a value for a column of `type`. Nothing if
  /// no value of that type is spelled so, like "x" for an integer. For `Type::null` it is text.
  static std::optional<Datum> parse(Type type, std::string_view text);
  /// Likewise for a part of a document, where 7 and "7" are the same to a column with a type.
  static std::optional<Datum> from_json(Type type, JsonView json);
  /// Reads what `stored` gave. Throws `BadRecord` for anything else.
  static Datum restore(std::string_view stored);

  [[nodiscard]] Cell cell() const { return {type, text}; }
  [[nodiscard]] bool is_null() const { return type == Type::null; }
  /// The text, with bytes in base64.
  [[nodiscard]] std::string display() const;
  /// Type and value as UTF-8, for a checkpoint.
  [[nodiscard]] std::string stored() const;

  /// By type and spelling, which is not the database's order.
  friend auto operator<=>(const Datum&, const Datum&) = default;
};

/// One value for each column of a key.
using Key = std::vector<Datum>;

}  // namespace freshet::sql
