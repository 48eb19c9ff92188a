#pragma once

#include <string>
#include <vector>

#include <freshet/operators/sql/cache_options.hpp>
#include <freshet/operators/sql/database.hpp>

namespace freshet::sql {

/// Puts the rows of a query into the documents that they belong to.
struct Join {
  /// Has `in (:keys)`, and gives the `foreign_key` columns. Rows keep its order.
  std::string query;
  /// Fields of the document; in a nested join, columns of the outer join's query.
  std::vector<std::string> key;
  /// The columns of `query` that equal `key`. They are left out of the result.
  std::vector<std::string> foreign_key;
  /// The field, or dotted path, for the result.
  std::string into;
  /// The result is the first row or null, in place of an array of all rows.
  bool one = false;
  /// If not empty, a row gives the value of this column, in place of an object.
  std::string column;
  /// Joined to each row of this one.
  std::vector<Join> joins;
  /// A column of `query` that tells when a row last changed, for a source that polls.
  std::string changed_column;
  /// The table whose change events concern this join. They carry the `foreign_key` columns.
  std::string table;
  /// Holds for the nested joins too, which have none of their own.
  CacheOptions cache;

  /// Whether it, or a nested join, has a `changed_column` or a `table`.
  [[nodiscard]] bool is_followed() const;
  /// Throws `ConfigError` for settings that do not go together, here or in a nested join.
  void validate() const;
  /// The columns of `query`. Throws `ConfigError` if it, or a nested one, lacks a column that is
  /// named here. It reads no rows.
  Columns describe(Connection& connection) const;
  /// `query` for the rows of every key: `x in (:keys)` has become `1 = 1`.
  [[nodiscard]] std::string unfiltered(Dialect dialect) const;
};

}  // namespace freshet::sql
