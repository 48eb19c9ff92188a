#include <algorithm>
#include <format>
#include <thread>
#include <utility>

#include <sqlite3.h>

#include <freshet/operators/sql/database/drivers.hpp>
#include <freshet/operators/sql/database/spelling.hpp>
#include <freshet/operators/sql/database/tokens.hpp>
#include <freshet/topology/json/json_checker.hpp>

namespace freshet::sql {
namespace {

using namespace std::chrono_literals;
using Handle = std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)>;
using Prepared = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

/// A longer wait for a lock is an outage, so that its reason is shown.
constexpr auto lock_patience = 5s;
constexpr auto lock_pause = 2ms;

Fault fault_of(int code) {
  switch (code) {
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
      return Fault::value;
    case SQLITE_ERROR:
    case SQLITE_CANTOPEN:
    case SQLITE_NOTADB:
    case SQLITE_PERM:
    case SQLITE_READONLY:
    case SQLITE_RANGE:
      return Fault::configuration;
    default:
      return Fault::outage;
  }
}

[[noreturn]] void fail(const Dial& dial, sqlite3* database) {
  raise(dial, fault_of(sqlite3_errcode(database)), sqlite3_errmsg(database));
}

/// SQLite's rules of affinity, after two names that it has no type for.
Type declared_type(const char* declaration) {
  std::string name = declaration == nullptr ? "" : declaration;
  std::ranges::transform(name, name.begin(), to_lower);
  using Rule = std::pair<std::string_view, Type>;
  for (const auto& [part, type] :
       {Rule{"json", Type::json}, Rule{"bool", Type::boolean}, Rule{"int", Type::integer},
        Rule{"char", Type::text}, Rule{"clob", Type::text}, Rule{"text", Type::text},
        Rule{"blob", Type::bytes}, Rule{"real", Type::real}, Rule{"floa", Type::real},
        Rule{"doub", Type::real}}) {
    if (name.contains(part)) return type;
  }
  return Type::null;
}

Columns list_columns(sqlite3_stmt* statement) {
  Columns columns;
  for (int at = 0; at < sqlite3_column_count(statement); ++at) {
    columns.push_back({sqlite3_column_name(statement, at),
                       declared_type(sqlite3_column_decltype(statement, at))});
  }
  return columns;
}

int bind(sqlite3_stmt* statement, int position, Cell value) {
  if (value.is_null()) return sqlite3_bind_null(statement, position);
  if (value.type == Type::boolean)
    return sqlite3_bind_int(statement, position, value.text == "true");
  if (value.type == Type::bytes) {
    return sqlite3_bind_blob64(statement, position, value.text.data(), value.text.size(),
                               SQLITE_TRANSIENT);
  }
  if (value.type == Type::integer) {
    if (const auto number = to_number<std::int64_t>(value.text)) {
      return sqlite3_bind_int64(statement, position, *number);
    }
  } else if (value.type == Type::real || value.type == Type::decimal) {
    if (const auto number = to_number<double>(value.text)) {
      return sqlite3_bind_double(statement, position, *number);
    }
  }
  return sqlite3_bind_text64(statement, position, value.text.data(), value.text.size(),
                             SQLITE_TRANSIENT, SQLITE_UTF8);
}

class SqliteRows final : public Rows {
 public:
  SqliteRows(const Dial& dial, JsonChecker& checker, Prepared statement)
      : dial_{dial}, checker_{checker}, statement_{std::move(statement)} {
    // The first step may find that the schema has changed, and with it the columns.
    step();
    columns_ = list_columns(statement_.get());
    cells_.resize(columns_.size());
    rooms_.resize(columns_.size());
  }

  [[nodiscard]] const Columns& columns() const override { return columns_; }

  std::optional<Row> next() override {
    if (std::exchange(begun_, true) && !ended_) step();
    if (ended_) return std::nullopt;
    for (std::size_t at = 0; at < cells_.size(); ++at) cells_[at] = read(at);
    return cells_;
  }

 private:
  void step() {
    const int result = sqlite3_step(statement_.get());
    ended_ = result == SQLITE_DONE;
    if (!ended_ && result != SQLITE_ROW) fail(dial_, sqlite3_db_handle(statement_.get()));
  }

  Cell read(std::size_t at) {
    sqlite3_value* const value = sqlite3_column_value(statement_.get(), static_cast<int>(at));
    const int kind = sqlite3_value_type(value);
    if (kind == SQLITE_NULL) return {};
    if (kind == SQLITE_FLOAT) return number_cell(sqlite3_value_double(value), rooms_[at]);
    if (kind == SQLITE_INTEGER) {
      const std::int64_t number = sqlite3_value_int64(value);
      if (columns_[at].type == Type::boolean && (number == 0 || number == 1)) {
        return {Type::boolean, number == 1 ? "true" : "false"};
      }
      return number_cell(number, rooms_[at]);
    }
    const void* const data =
        kind == SQLITE_BLOB ? sqlite3_value_blob(value) : sqlite3_value_text(value);
    const std::string_view text{static_cast<const char*>(data),
                                static_cast<std::size_t>(sqlite3_value_bytes(value))};
    if (kind == SQLITE_BLOB) return {Type::bytes, text};
    return columns_[at].type == Type::json ? json_cell(text, checker_, rooms_[at])
                                           : Cell{Type::text, text};
  }

  const Dial& dial_;
  JsonChecker& checker_;
  Prepared statement_;
  Columns columns_;
  std::vector<Cell> cells_;
  std::vector<std::string> rooms_;
  bool begun_ = false;
  bool ended_ = false;
};

class Sqlite final : public Connection {
 public:
  explicit Sqlite(Dial dial) : dial_{std::move(dial)} {
    const int mode = dial_.access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    if (sqlite3_open_v2(dial_.address.database.c_str(), std::out_ptr(database_),
                        mode | SQLITE_OPEN_NOMUTEX, nullptr) != SQLITE_OK) {
      raise(dial_, Fault::configuration,
            "cannot open the file: check that it exists, and who may use it");
    }
    sqlite3_progress_handler(database_.get(), 1000, is_stopped, this);
    sqlite3_busy_handler(database_.get(), await_lock, this);
    // A misspelled "column" is to be an error, not a string.
    sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  }

  [[nodiscard]] Dialect dialect() const override { return Dialect::sqlite; }

  std::int64_t clock() override {
    return std::chrono::system_clock::now().time_since_epoch() / 1us;
  }
  std::optional<std::int64_t> oldest_transaction() override { return std::nullopt; }

 private:
  static int is_stopped(void* self) {
    return static_cast<Sqlite*>(self)->dial_.stop.stop_requested();
  }
  static int await_lock(void* self, int attempts) {
    std::this_thread::sleep_for(lock_pause);
    return !is_stopped(self) && attempts < lock_patience / lock_pause;
  }

  Prepared prepare(const std::string& sql, std::span<const Cell> values) {
    if (dial_.stop.stop_requested()) throw Cancelled{};
    int moved = 0;
    sqlite3_file_control(database_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved != 0) raise(dial_, Fault::outage, "the file was replaced or removed");

    Prepared statement{nullptr, sqlite3_finalize};
    const char* rest = nullptr;
    if (sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, std::out_ptr(statement), &rest) !=
        SQLITE_OK) {
      fail(dial_, database_.get());
    }
    if (!statement || !tokenize(Dialect::sqlite, rest).empty()) {
      raise(dial_, Fault::configuration, "a query must be exactly one statement");
    }
    check_placeholders(
        dial_, static_cast<std::size_t>(sqlite3_bind_parameter_count(statement.get())), values);
    for (int position = 0; const Cell& value : values) {
      if (bind(statement.get(), ++position, value) != SQLITE_OK) fail(dial_, database_.get());
    }
    return statement;
  }

  std::unique_ptr<Rows> start(const std::string& sql, std::span<const Cell> values) override {
    return std::make_unique<SqliteRows>(dial_, checker_, prepare(sql, values));
  }

  Columns columns_of(const std::string& sql, std::span<const Cell> values) override {
    // Only a statement that runs notices that another connection has changed the schema.
    complete("select 1 from sqlite_schema limit 0", {});
    return list_columns(prepare(sql, values).get());
  }

  Dial dial_;
  JsonChecker checker_;
  Handle database_{nullptr, sqlite3_close_v2};
};

}  // namespace

std::unique_ptr<Connection> connect_sqlite(Dial dial) {
  return std::make_unique<Sqlite>(std::move(dial));
}

}  // namespace freshet::sql
