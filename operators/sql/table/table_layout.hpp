#pragma once

#include <string>
#include <vector>

#include <freshet/operators/sql/table_bolt.hpp>

namespace freshet::sql {

/// What the database says about the table that is written to.
struct TableLayout {
  /// Throws `ConfigError` if `options` do not fit the table.
  TableLayout(Connection& connection, const TableOptions& options);

  std::string table;  ///< Quoted.
  Columns columns;    ///< Those that may be written.
  std::vector<std::string> key;
  /// Those that go back to their defaults if a whole document lacks them: all but the key, the
  /// primary key, and what the database generates.
  std::vector<std::string> replaced;
  bool has_other_keys = false;
  bool ignores_other_fields = false;
};

}  // namespace freshet::sql
