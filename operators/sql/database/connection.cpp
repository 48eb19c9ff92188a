#include <format>
#include <utility>

#include <freshet/operators/sql/database.hpp>
#include <freshet/operators/sql/database/drivers.hpp>
#include <freshet/operators/sql/database/spelling.hpp>
#include <freshet/operators/sql/database/tokens.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::sql {

std::unique_ptr<Rows> Connection::query(std::string_view sql, const Parameters& parameters) {
  const Statement statement = bind_parameters(dialect(), sql, parameters);
  return start(statement.sql, statement.values);
}

void Connection::execute(std::string_view sql, const Parameters& parameters) {
  const Statement statement = bind_parameters(dialect(), sql, parameters);
  complete(statement.sql, statement.values);
}

void Connection::complete(const std::string& sql, std::span<const Cell> values) {
  for (const auto rows = start(sql, values); rows->next();) {
  }
}

Columns Connection::describe(std::string_view sql, const Parameters& parameters) {
  const Statement statement = bind_parameters(dialect(), sql, parameters);
  try {
    return columns_of(statement.sql, statement.values);
  } catch (const BadRecord& fault) {
    throw ConfigError{fault.what()};
  }
}

std::string Connection::quote(std::string_view name) const {
  // SQLite would take an unknown name in double quotes for a string.
  const char mark = dialect() == Dialect::postgresql ? '"' : '`';
  std::string quoted{mark};
  for (const char c : name) quoted.append(c == mark ? 2 : 1, c);
  return quoted + mark;
}

std::string Connection::quote(std::span<const std::string> names) const {
  std::string list;
  for (const std::string& name : names) list.append(list.empty() ? "" : ", ").append(quote(name));
  return list;
}

std::unique_ptr<Connection> connect(const DatabaseConfig& config, Access access,
                                    std::stop_token stop) {
  Dial dial{Address::of(config), config.timeout, config.decimals_as_text, access, std::move(stop)};
  if (config.timeout <= std::chrono::milliseconds::zero()) {
    throw ConfigError{"the timeout for queries must be above zero"};
  }
  if (std::string password = config.password.reveal(); !password.empty()) {
    dial.address.password = std::move(password);
  }
  switch (dial.address.dialect) {
    case Dialect::postgresql:
      return connect_postgresql(std::move(dial));
    case Dialect::mysql:
      return connect_mysql(std::move(dial));
    case Dialect::sqlite:
      return connect_sqlite(std::move(dial));
  }
  std::unreachable();
}

void raise(const Dial& dial, Fault fault, std::string_view message) {
  if (dial.stop.stop_requested()) throw Cancelled{};
  std::string line = dial.address.display + ": ";
  for (const char c : json_text::trimmed(message)) {
    if (!json_text::is_space(c)) {
      line += c;
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
  }
  if (fault == Fault::outage) throw Unavailable{line};
  if (fault == Fault::value) throw BadRecord{line};
  throw ConfigError{line};
}

void check_placeholders(const Dial& dial, std::size_t placeholders, std::span<const Cell> values) {
  if (placeholders == values.size()) return;
  raise(dial, Fault::configuration,
        "the query has a placeholder, such as ? or $1, that stands for nothing");
}

std::optional<std::int64_t> select_integer(Connection& connection, std::string_view sql) {
  std::optional<std::int64_t> result;
  const auto rows = connection.query(sql);
  while (const auto row = rows->next()) result = to_number<std::int64_t>(row->front().text);
  return result;
}

}  // namespace freshet::sql
