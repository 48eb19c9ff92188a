#pragma once

#include <string>
#include <vector>

#include <freshet/operators/sql/database.hpp>
#include <freshet/operators/sql/join.hpp>

namespace freshet::sql {

/// The rows that become documents, one each, and how changes to them show.
struct SourceQuery {
  DatabaseConfig database;
  /// A `select`. It is run as a subquery, a page of keys at a time, so `key` should be indexed.
  std::string query;
  /// The columns that name a row. The document's id is their value or, if there are several, their
  /// values joined by ":", with each "%" and ":" in them written as "%25" and "%3A".
  std::vector<std::string> key;
  /// A column that rises when a row changes, such as a time or a sequence number.
  std::string changed_column;
  /// A row counts as deleted unless this column is null, false, zero, empty, "n" or "no".
  std::string deleted_column;
  /// The joins that its documents go through. Those with a `changed_column` are polled too, and
  /// those with a `table` are matched with change events.
  std::vector<Join> joins;

  /// Throws `ConfigError` if the query or the key is missing.
  void validate() const;
};

}  // namespace freshet::sql
