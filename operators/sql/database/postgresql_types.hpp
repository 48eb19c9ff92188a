#pragma once

#include <string>
#include <string_view>

#include <freshet/operators/sql/datum.hpp>
#include <freshet/topology/json/json_checker.hpp>

namespace freshet::sql {

/// How the values of a PostgreSQL column are read from its text format.
struct PostgresqlType {
  Type type = Type::text;  ///< Of an array, that of its elements.
  char delimiter = '\0';   ///< What is between the elements, if it is an array.

  /// The type of a scalar with this OID.
  static Type of(unsigned oid);

  [[nodiscard]] bool is_array() const { return delimiter != '\0'; }
};

/// Turns PostgreSQL's text into cells, without allocating once its buffers have grown.
class PostgresqlDecoder {
 public:
  explicit PostgresqlDecoder(bool decimals_as_text) : decimals_as_text_{decimals_as_text} {}

  /// The cell may borrow from `text` or `room`.
  Cell decode(PostgresqlType type, std::string_view text, std::string& room) {
    return type.is_array() ? decode_array(type, text, room) : decode_scalar(type.type, text, room);
  }

 private:
  Cell decode_scalar(Type type, std::string_view text, std::string& room);
  Cell decode_array(PostgresqlType type, std::string_view text, std::string& room);
  Cell take_element(PostgresqlType type, std::string_view& text);

  bool decimals_as_text_;
  JsonChecker checker_;
  std::string element_;
  std::string element_room_;
};

}  // namespace freshet::sql
