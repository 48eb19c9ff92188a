#include <unordered_map>
#include <utility>

#include <freshet/operators/sql/database/postgresql_link.hpp>
#include <freshet/operators/sql/database/postgresql_types.hpp>
#include <freshet/operators/sql/database/spelling.hpp>

namespace freshet::sql {
namespace {

using Result = PostgresqlLink::Result;
using ArrayTypes = std::unordered_map<Oid, PostgresqlType>;

constexpr Oid bytea_oid = 17;
constexpr Oid bigint_oid = 20;
constexpr Oid numeric_oid = 1700;

// The last setting has the server end a query whose client has gone. It is new in PostgreSQL 14.
constexpr std::string_view session_settings = R"(
  set time zone 'UTC'; set datestyle = 'ISO'; set intervalstyle = 'postgres';
  set extra_float_digits = 3; set bytea_output = 'hex'; set standard_conforming_strings = on;
  select set_config(name, '1000', false) from pg_settings
  where name = 'client_connection_check_interval' and version() like '%linux%';)";

constexpr std::string_view array_types_query = R"(
  select e.typarray, case e.typtype when 'd' then e.typbasetype else e.oid end, e.typdelim
  from pg_type e where e.typarray <> 0 and e.typtype <> 'c')";

// A transaction that has not written yet may still write its own start as now(). A standby cannot
// see its primary's, nor a user without pg_read_all_stats those of other users.
constexpr std::string_view oldest_transaction_query = R"(
  select case when pg_is_in_recovery() or bool_or(query = '<insufficient privilege>') then null
    else (extract(epoch from least(min(xact_start), statement_timestamp(),
      (select min(prepared) from pg_prepared_xacts where database = current_database())))
      * 1000000)::bigint end
  from pg_stat_activity
  where datname = current_database() and pid <> pg_backend_pid() and usesysid is not null
    and application_name <> 'freshet reader')";

/// The arguments of a statement as libpq takes them. Most have no type, and get their column's.
class Arguments {
 public:
  Arguments(const Dial& dial, std::span<const Cell> cells) {
    for (const Cell& cell : cells) {
      const bool binary = cell.type == Type::bytes;
      if (!binary && cell.text.contains('\0')) {
        raise(dial, Fault::value, "PostgreSQL cannot hold text with a NUL character");
      }
      // With its column's type, a number past that column's range would be an error, not unequal.
      const Oid number = to_number<std::int64_t>(cell.text) ? bigint_oid : numeric_oid;
      types.push_back(binary ? bytea_oid : cell.type == Type::integer ? number : 0);
      values.push_back(cell.is_null() ? nullptr : cell.text.data());
      sizes.push_back(static_cast<int>(cell.text.size()));
      formats.push_back(binary ? 1 : 0);
    }
  }

  [[nodiscard]] int count() const { return static_cast<int>(types.size()); }

  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> sizes;
  std::vector<int> formats;
};

class PostgresqlRows final : public Rows {
 public:
  PostgresqlRows(PostgresqlLink& link, PostgresqlDecoder& decoder, const ArrayTypes& arrays)
      : link_{link}, decoder_{decoder}, result_{link.receive()} {
    for (int at = 0; at < PQnfields(result_.get()); ++at) {
      const Oid oid = PQftype(result_.get(), at);
      const PostgresqlType type =
          arrays.contains(oid) ? arrays.at(oid) : PostgresqlType{PostgresqlType::of(oid)};
      types_.push_back(type);
      columns_.push_back({PQfname(result_.get(), at), type.is_array() ? Type::json : type.type,
                          type.is_array() ? type.type : Type::null});
    }
    cells_.resize(columns_.size());
    rooms_.resize(columns_.size());
  }

  [[nodiscard]] const Columns& columns() const override { return columns_; }

  std::optional<Row> next() override {
    if (std::exchange(begun_, true) && result_) result_ = link_.receive();
    // The commit, which may yet fail, follows the result that ends the rows.
    while (result_ && PQresultStatus(result_.get()) != PGRES_SINGLE_TUPLE)
      result_ = link_.receive();
    if (!result_) return std::nullopt;
    for (std::size_t at = 0; at < cells_.size(); ++at) {
      const int column = static_cast<int>(at);
      const std::string_view text{PQgetvalue(result_.get(), 0, column),
                                  static_cast<std::size_t>(PQgetlength(result_.get(), 0, column))};
      const bool null = text.empty() && PQgetisnull(result_.get(), 0, column) != 0;
      cells_[at] = null ? Cell{} : decoder_.decode(types_[at], text, rooms_[at]);
    }
    return cells_;
  }

 private:
  PostgresqlLink& link_;
  PostgresqlDecoder& decoder_;
  Result result_;
  std::vector<PostgresqlType> types_;
  Columns columns_;
  std::vector<Cell> cells_;
  std::vector<std::string> rooms_;
  bool begun_ = false;
};

class Postgresql final : public Connection {
 public:
  explicit Postgresql(Dial dial) : decoder_{dial.decimals_as_text}, link_{std::move(dial)} {
    std::string settings{session_settings};
    if (link_.dial().access == Access::read) settings += "set default_transaction_read_only = on";
    link_.sent(PQsendQuery(link_.ready(), settings.c_str()));
    while (link_.receive()) {
    }
    const auto rows = query(array_types_query);
    while (const auto row = rows->next()) {
      const auto oid = [&](std::size_t at) { return to_number<Oid>((*row)[at].text).value(); };
      arrays_[oid(0)] = {PostgresqlType::of(oid(1)), row->back().text.front()};
    }
  }

  [[nodiscard]] Dialect dialect() const override { return Dialect::postgresql; }

  std::int64_t clock() override {
    return select_integer(*this, "select (extract(epoch from clock_timestamp()) * 1000000)::bigint")
        .value();
  }
  std::optional<std::int64_t> oldest_transaction() override {
    return select_integer(*this, oldest_transaction_query);
  }

 private:
  std::unique_ptr<Rows> start(const std::string& sql, std::span<const Cell> values) override {
    const Arguments arguments{link_.dial(), values};
    PGconn* const handle = link_.ready();
    const int status = PQsendQueryParams(handle, sql.c_str(), arguments.count(),
                                         arguments.types.data(), arguments.values.data(),
                                         arguments.sizes.data(), arguments.formats.data(), 0);
    PQsetSingleRowMode(handle);
    link_.sent(status);
    return std::make_unique<PostgresqlRows>(link_, decoder_, arrays_);
  }

  // Unlike preparing the statement, this also finds a table that the user may not read.
  Columns columns_of(const std::string& sql, std::span<const Cell> values) override {
    const auto rows =
        start("select * from " + subquery(dialect(), sql, "described") + " limit 0", values);
    rows->next();
    return rows->columns();
  }

  PostgresqlDecoder decoder_;
  PostgresqlLink link_;
  ArrayTypes arrays_;
};

}  // namespace

std::unique_ptr<Connection> connect_postgresql(Dial dial) {
  return std::make_unique<Postgresql>(std::move(dial));
}

}  // namespace freshet::sql
