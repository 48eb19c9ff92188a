#include <bit>
#include <format>
#include <random>
#include <thread>
#include <utility>

#include <freshet/operators/sql/database/mysql_rows.hpp>
#include <freshet/operators/sql/database/spelling.hpp>

namespace freshet::sql {
namespace {

using namespace std::chrono_literals;

// By default the server cuts group_concat short in silence, and drops a reader that pauses for a
// minute, as one does under back-pressure.
constexpr const char* session_settings =
    "set time_zone = '+00:00', autocommit = 1, net_write_timeout = 86400, "
    "group_concat_max_len = 1073741824, sql_select_limit = 18446744073709551615";

// Else a value that does not fit its column would be cut to size.
constexpr const char* writer_settings =
    "set sql_mode = concat_ws(',', nullif(@@sql_mode, ''), 'STRICT_ALL_TABLES', "
    "'NO_AUTO_VALUE_ON_ZERO')";

constexpr std::string_view clock_query =
    "select timestampdiff(microsecond, '1970-01-01', utc_timestamp(6))";

// InnoDB answers from a copy that it renews only after 100 ms without a reader. The copy is new if
// it shows this very query. Its times are whole seconds in the host's zone, and count from the
// first access to a table, a little after the statement's now().
constexpr std::string_view oldest_transaction_query = R"(
  select /* {0} */ if(max(trx_query like '%{0}%'), timestampdiff(microsecond, '1970-01-01',
    least(utc_timestamp(6), coalesce(
      min(if(trx_mysql_thread_id = connection_id() or trx_is_read_only, null,
             convert_tz(trx_started, 'SYSTEM', '+00:00') - interval 1 second)),
      utc_timestamp(6)))), null)
  from information_schema.innodb_trx)";

/// What a value takes in a packet besides its text, at most.
constexpr std::size_t value_overhead = 12;

/// `number` is room for the value, and must outlast the execution.
MYSQL_BIND argument(Cell value, std::uint64_t& number) {
  const auto numeric = [&number](enum_field_types type, auto bits, bool is_unsigned = false) {
    number = std::bit_cast<std::uint64_t>(bits);
    return MYSQL_BIND{
        .buffer = &number, .buffer_type = type, .is_unsigned = static_cast<my_bool>(is_unsigned)};
  };
  enum_field_types type = MYSQL_TYPE_STRING;
  switch (value.type) {
    case Type::null:
      return {.buffer_type = MYSQL_TYPE_NULL};
    case Type::boolean:
      return numeric(MYSQL_TYPE_LONGLONG, std::int64_t{value.text == "true"});
    case Type::integer:
      if (const auto small = to_number<std::int64_t>(value.text))
        return numeric(MYSQL_TYPE_LONGLONG, *small);
      if (const auto large = to_number<std::uint64_t>(value.text))
        return numeric(MYSQL_TYPE_LONGLONG, *large, true);
      type = MYSQL_TYPE_NEWDECIMAL;
      break;
    case Type::decimal:
      if (is_digit(value.text.back())) type = MYSQL_TYPE_NEWDECIMAL;
      break;
    case Type::real:
      if (const auto real = to_number<double>(value.text); real && is_digit(value.text.back())) {
        return numeric(MYSQL_TYPE_DOUBLE, *real);
      }
      break;
    case Type::bytes:
      type = MYSQL_TYPE_BLOB;
      break;
    case Type::instant:
      if (value.text.ends_with(utc_suffix)) value.text.remove_suffix(utc_suffix.size());
      break;
    default:
      break;
  }
  return {.buffer = const_cast<char*>(value.text.data()),
          .buffer_length = value.text.size(),
          .buffer_type = type};
}

class Mysql final : public Connection {
 public:
  explicit Mysql(Dial dial) : link_{std::move(dial)} {
    link_.run(session_settings);
    link_.run(link_.dial().access == Access::read ? "set session transaction read only"
                                                  : writer_settings);
    packet_limit_ =
        static_cast<std::size_t>(select_integer(*this, "select @@max_allowed_packet").value());
  }

  [[nodiscard]] Dialect dialect() const override { return Dialect::mysql; }

  std::int64_t clock() override { return select_integer(*this, clock_query).value(); }

  std::optional<std::int64_t> oldest_transaction() override {
    std::random_device random;
    std::optional<std::int64_t> oldest;
    for (unsigned attempt = 0; attempt < 5 && !oldest && may_see_transactions_; ++attempt) {
      if (attempt > 0) std::this_thread::sleep_for(110ms + 1ms * (random() % (50 * attempt)));
      link_.run("start transaction with consistent snapshot, read only");
      try {
        oldest = select_integer(*this, std::format(oldest_transaction_query, random()));
      } catch (const ConfigError&) {
        may_see_transactions_ = false;  // which takes the PROCESS privilege
      }
      link_.run("commit");
    }
    return oldest;
  }

 private:
  std::unique_ptr<Rows> start(const std::string& sql, std::span<const Cell> values) override {
    std::vector<std::uint64_t> numbers(values.size());
    std::vector<MYSQL_BIND> arguments;
    arguments.reserve(values.size());
    std::size_t bytes = value_overhead;
    for (const Cell& value : values) {
      arguments.push_back(argument(value, numbers[arguments.size()]));
      bytes += value.text.size() + value_overhead;
    }
    // The server would just hang up, which looks like an outage.
    if (bytes > packet_limit_) {
      raise(link_.dial(), Fault::value,
            std::format("the values have {} bytes, but max_allowed_packet is {}", bytes,
                        packet_limit_));
    }
    MYSQL_STMT* const statement = prepare(sql, values);
    if (!values.empty() && mysql_stmt_bind_param(statement, arguments.data()) != 0)
      link_.fail(Fault::outage);
    if (mysql_stmt_execute(statement) != 0) link_.fail(Fault::outage);
    return mysql_rows(link_, statement, checker_);
  }

  // MySQL cannot prepare every kind of statement, such as `begin`.
  void complete(const std::string& sql, std::span<const Cell> values) override {
    values.empty() ? link_.run(sql) : Connection::complete(sql, values);
  }

  Columns columns_of(const std::string& sql, std::span<const Cell> values) override {
    return mysql_columns(prepare(sql, values));
  }

  MYSQL_STMT* prepare(const std::string& sql, std::span<const Cell> values) {
    MYSQL_STMT* const statement = link_.prepare(sql);
    check_placeholders(link_.dial(), mysql_stmt_param_count(statement), values);
    return statement;
  }

  MysqlLink link_;
  JsonChecker checker_;
  std::size_t packet_limit_ = SIZE_MAX;
  bool may_see_transactions_ = true;
};

}  // namespace

std::unique_ptr<Connection> connect_mysql(Dial dial) {
  return std::make_unique<Mysql>(std::move(dial));
}

}  // namespace freshet::sql
