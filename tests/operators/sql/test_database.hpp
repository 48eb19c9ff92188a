#pragma once

#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include <freshet/operators/sql/database.hpp>
#include <freshet/tests/support/temp_dir.hpp>

namespace freshet::sql {
/// "postgresql", "mysql" or "sqlite".
void PrintTo(Dialect dialect, std::ostream* out);
}  // namespace freshet::sql

namespace freshet::testing {

/// A new, empty database, which is dropped on destruction. The servers are those of
/// scripts/with-databases; without them it throws.
class TestDatabase {
 public:
  explicit TestDatabase(sql::Dialect dialect);
  TestDatabase(const TestDatabase&) = delete;
  TestDatabase& operator=(const TestDatabase&) = delete;
  ~TestDatabase();

  [[nodiscard]] sql::Dialect dialect() const { return dialect_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] sql::DatabaseConfig config() const { return {.url = Secret::literal(url_)}; }

  /// The one of three spellings that this database takes.
  [[nodiscard]] std::string pick(std::string_view postgresql, std::string_view mysql,
                                 std::string_view sqlite) const;

  /// The test's own, which may write.
  sql::Connection& connection() { return *connection_; }
  /// Runs statements that are separated by semicolons.
  void run(std::string_view script, const sql::Parameters& parameters = {});
  /// Each row as a JSON object.
  std::vector<std::string> rows(std::string_view query, const sql::Parameters& parameters = {});
  /// A table of the numbers 1 to `count`, in the column n, to select from: "(...) numbers".
  [[nodiscard]] std::string numbers(int count) const;

  /// Ends all connections to it but the test's own, as a restart would. For SQLite, it replaces
  /// the file with a copy, which must not be in WAL mode.
  void cut_connections();

 private:
  void connect();

  sql::Dialect dialect_;
  TempDir folder_;
  std::string name_;
  std::string url_;
  std::unique_ptr<sql::Connection> connection_;
};

/// Each row of a query as a JSON object.
std::vector<std::string> json_rows(sql::Connection& connection, std::string_view query,
                                   const sql::Parameters& parameters = {});

/// A variable that scripts/with-databases sets. Throws if it is missing.
std::string database_variable(const char* name);

/// Derive a fixture from this, write its tests with TEST_P, and run them on each database with
///
///     INSTANTIATE_TEST_SUITE_P(On, MyTest, all_databases(), ::testing::PrintToStringParamName());
class DatabaseTest : public ::testing::TestWithParam<sql::Dialect> {
 protected:
  TestDatabase database{GetParam()};
};

inline auto all_databases() {
  return ::testing::Values(sql::Dialect::postgresql, sql::Dialect::mysql, sql::Dialect::sqlite);
}
inline auto database_servers() {
  return ::testing::Values(sql::Dialect::postgresql, sql::Dialect::mysql);
}

}  // namespace freshet::testing
