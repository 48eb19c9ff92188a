#pragma once

#include <map>
#include <string>

#include <freshet/operators/sql/database.hpp>

namespace freshet::sql {

/// A database's URL, taken apart and decoded.
struct Address {
  Dialect dialect = Dialect::sqlite;
  std::string url;      ///< Whole, so it may hold a password.
  std::string display;  ///< Free of secrets.
  std::string user;
  std::string password;
  std::string hosts;     ///< As written: "host:port", or for PostgreSQL several.
  std::string database;  ///< For SQLite, the file's absolute path.
  std::map<std::string, std::string> settings;

  /// Throws `ConfigError`, which quotes no part of a URL that might be a part of its password.
  static Address of(const DatabaseConfig& config);
};

}  // namespace freshet::sql
