#pragma once

// How the steps that use a database find each other, by `dynamic_cast`. It is all in this header,
// so that the source and the steps can each be built without the other.

#include <string>

#include <freshet/cli/options.hpp>
#include <freshet/operators/sql/join.hpp>
#include <freshet/operators/sql/table_bolt.hpp>

namespace freshet::cli {

/// A source that reads a database, which steps without a `database` of their own use too. The
/// `version` of its records is that database's clock: see `sql::CacheOptions`.
class DatabaseSource {
 public:
  virtual ~DatabaseSource() = default;
  [[nodiscard]] virtual const sql::DatabaseConfig& database() const = 0;
};

/// A transform that adds rows of a database to documents.
class JoiningStep {
 public:
  virtual ~JoiningStep() = default;
  /// Null if it has no query, or asks a database of its own.
  [[nodiscard]] virtual const sql::Join* source_join() const = 0;
};

/// A sink that writes to a table, which a source can compare its rows with.
class TableStep {
 public:
  virtual ~TableStep() = default;
  [[nodiscard]] virtual const sql::DatabaseConfig& database() const = 0;
  [[nodiscard]] virtual const sql::TableOptions& table() const = 0;
};

/// The keys that name a database, which are the same in every step.
class DatabaseKeys {
 public:
  void declare(Options& options) {
    const auto read = [this](Secret& target, auto make, bool names_database) {
      return [this, &target, make, names_database](const std::string& text) {
        target = make(text);
        urls_ += names_database ? 1 : 0;
      };
    };
    options.parsed("database", "URL", read(config_.url, Secret::literal, true),
                   "postgresql://..., mysql://... or sqlite:PATH", Option::Kind::path);
    options.parsed("database_file", "FILE", read(config_.url, Secret::file, true),
                   "A file with that URL, read for each connection", Option::Kind::path);
    options.parsed("password", "TEXT", read(config_.password, Secret::literal, false),
                   "In place of the URL's password");
    options.parsed("password_file", "FILE", read(config_.password, Secret::file, false),
                   "A file with the password, read for each connection", Option::Kind::path);
    options.duration("query_timeout", config_.timeout,
                     "How long the database may be silent before it counts as lost");
    options.boolean("decimals_as_text", config_.decimals_as_text, "Write decimals as strings");
  }

  /// Throws `ConfigError` for keys that do not go together.
  void validate(bool required) const {
    if (urls_ > 1) throw ConfigError{"give only one of database and database_file"};
    if (required && !given()) throw ConfigError{"needs database or database_file"};
  }

  [[nodiscard]] bool given() const { return urls_ > 0; }
  [[nodiscard]] const sql::DatabaseConfig& config() const { return config_; }
  /// For a step that names no database: its source's, with what the step does set.
  [[nodiscard]] sql::DatabaseConfig over(sql::DatabaseConfig source) const {
    if (config_.timeout != sql::DatabaseConfig{}.timeout) source.timeout = config_.timeout;
    source.decimals_as_text |= config_.decimals_as_text;
    return source;
  }

 private:
  sql::DatabaseConfig config_;
  int urls_ = 0;
};

}  // namespace freshet::cli
