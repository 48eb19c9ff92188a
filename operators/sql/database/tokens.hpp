#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/sql/database.hpp>

namespace freshet::sql {

struct Token {
  enum class Kind : std::uint8_t {
    word,
    quoted,     ///< A string or an identifier, with its quotes.
    parameter,  ///< With its colon.
    symbol,
  };

  Kind kind;
  std::string_view text;  ///< A part of the statement.

  /// `lower` is a keyword or a symbol. Case does not matter.
  [[nodiscard]] bool is(std::string_view lower) const;
};

/// Splits `sql` as far as is needed to tell code from strings and comments, which are left out.
std::vector<Token> tokenize(Dialect dialect, std::string_view sql);

/// A statement with the database's own placeholders, and their values, which borrow.
struct Statement {
  std::string sql;
  std::vector<Cell> values;
};

/// Throws `ConfigError` for a `:name` that `parameters` lacks.
Statement bind_parameters(Dialect dialect, std::string_view sql, const Parameters& parameters);

}  // namespace freshet::sql
