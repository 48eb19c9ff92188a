#include <freshet/tests/operators/sql/test_database.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>
#include <iostream>
#include <random>
#include <utility>

#include <freshet/operators/sql/database/tokens.hpp>
#include <freshet/tests/support/eventually.hpp>

void freshet::sql::PrintTo(Dialect dialect, std::ostream* out) {
  *out << std::array{"postgresql", "mysql", "sqlite"}.at(std::to_underlying(dialect));
}

namespace freshet::testing {
namespace {

using sql::Dialect;

std::string server_url(Dialect dialect) {
  return database_variable(dialect == Dialect::mysql ? "FRESHET_TEST_MYSQL"
                                                     : "FRESHET_TEST_POSTGRESQL");
}

std::unique_ptr<sql::Connection> administrator(Dialect dialect) {
  const std::string url = server_url(dialect) + (dialect == Dialect::mysql ? "/" : "/postgres");
  return sql::connect({.url = Secret::literal(url)}, sql::Access::write);
}

}  // namespace

std::string database_variable(const char* name) {
  if (const char* const value = std::getenv(name)) return value;
  throw std::runtime_error{
      std::format("{} is not set: run this under scripts/with-databases", name)};
}

std::vector<std::string> json_rows(sql::Connection& connection, std::string_view query,
                                   const sql::Parameters& parameters) {
  std::vector<std::string> objects;
  const auto rows = connection.query(query, parameters);
  const sql::RowWriter writer{rows->columns()};
  while (const auto row = rows->next()) writer.append(objects.emplace_back(), *row);
  return objects;
}

TestDatabase::TestDatabase(Dialect dialect) : dialect_{dialect} {
  std::random_device random;
  name_ = std::format("test_{:08x}{:08x}", random(), random());
  if (dialect == Dialect::sqlite) {
    url_ = "sqlite:" + folder_.write(name_, "").string();
  } else {
    url_ = std::format("{}/{}", server_url(dialect), name_);
    administrator(dialect)->execute("create database " + name_);
  }
  connect();
}

TestDatabase::~TestDatabase() {
  if (dialect_ == Dialect::sqlite) return;
  try {
    cut_connections();
    connection_.reset();
    administrator(dialect_)->execute("drop database " + name_ + pick(" with (force)", "", ""));
  } catch (const std::exception& error) {
    std::cerr << "could not drop " << name_ << ": " << error.what() << '\n';
  }
}

void TestDatabase::connect() {
  connection_ = sql::connect(config(), sql::Access::write);
  if (dialect_ == Dialect::sqlite) connection_->execute("pragma synchronous = off");
}

std::string TestDatabase::pick(std::string_view postgresql, std::string_view mysql,
                               std::string_view sqlite) const {
  return std::string{std::array{postgresql, mysql, sqlite}.at(std::to_underlying(dialect_))};
}

void TestDatabase::run(std::string_view script, const sql::Parameters& parameters) {
  const char* start = nullptr;
  for (const sql::Token& token : sql::tokenize(dialect_, script)) {
    if (start == nullptr) start = token.text.begin();
    if (token.is(";"))
      connection_->execute({std::exchange(start, nullptr), token.text.begin()}, parameters);
  }
  if (start != nullptr) connection_->execute({start, script.end()}, parameters);
}

std::vector<std::string> TestDatabase::rows(std::string_view query,
                                            const sql::Parameters& parameters) {
  return json_rows(*connection_, query, parameters);
}

std::string TestDatabase::numbers(int count) const {
  return pick(std::format("(select generate_series(1, {}) as n) numbers", count),
              std::format("(select seq as n from seq_1_to_{}) numbers", count),
              std::format("(with recursive up(n) as (select 1 union all select n + 1 from up where "
                          "n < {}) select n from up) numbers",
                          count));
}

void TestDatabase::cut_connections() {
  if (dialect_ == Dialect::sqlite) {
    run("begin exclusive");
    std::filesystem::copy_file(folder_ / name_, folder_ / "copy");
    std::filesystem::rename(folder_ / "copy", folder_ / name_);
    return connect();
  }
  const std::string others = pick(
      "select pid as id from pg_stat_activity where datname = current_database() and pid <> "
      "pg_backend_pid()",
      "select id from information_schema.processlist where db = database() and id <> "
      "connection_id()",
      "");
  for (const std::string& other : rows(others)) {
    const std::int64_t id = Json::parse(other)["id"].as_integer();
    const auto is_gone = [&] { return !std::ranges::contains(rows(others), other); };
    try {
      run(pick(std::format("select pg_terminate_backend({})", id), std::format("kill {}", id), ""));
    } catch (const Unavailable&) {
      if (!is_gone()) throw;
    }
    if (!eventually(is_gone)) throw std::runtime_error{"a connection outlived being cut"};
  }
}

}  // namespace freshet::testing
