#include <freshet/operators/sql/database/address.hpp>

#include <algorithm>
#include <filesystem>
#include <format>
#include <ranges>
#include <utility>

#include <freshet/operators/http/url.hpp>

namespace freshet::sql {
namespace {

/// What comes before the first `mark`, and what comes after it.
std::pair<std::string_view, std::string_view> split(std::string_view text, char mark) {
  const std::size_t at = std::min(text.find(mark), text.size());
  return {text.substr(0, at), text.substr(std::min(at + 1, text.size()))};
}

void read_file(Address& address, std::string_view path) {
  if (path.starts_with("//")) path.remove_prefix(2);
  if (path.empty()) throw ConfigError{"the database's URL names no file: write sqlite:PATH"};
  // Absolute, it cannot be taken for a name that SQLite treats specially, such as :memory:.
  address.database = std::filesystem::absolute(path).lexically_normal();
  address.display = "sqlite:" + address.database;
}

void read_server(Address& address, std::string_view rest) {
  if (const std::size_t at = rest.rfind('@'); at != std::string_view::npos) {
    // Read in any other way, the rest of such a password would be shown as a host or a database.
    if (rest.find_first_of("@/?") < at) {
      throw ConfigError{
          "the database's URL is ambiguous: in a password or a setting, write @ as %40, / as %2F "
          "and ? as %3F"};
    }
    const auto [user, password] = split(rest.substr(0, at), ':');
    address.user = percent_decode(user);
    address.password = percent_decode(password);
    rest.remove_prefix(at + 1);
  }
  const auto [place, query] = split(rest, '?');
  const auto [hosts, database] = split(place, '/');
  if (place.contains('=')) {
    throw ConfigError{"the database's URL has a setting out of place: write those after a ?"};
  }
  for (const auto host : std::views::split(hosts, ',')) {
    const std::string_view text{host};
    const std::string_view port = split(text.substr(text.rfind(']') + 1), ':').second;
    if (port.size() > 5 || port.find_first_not_of("0123456789") != std::string_view::npos) {
      throw ConfigError{
          "the database's URL has a port that is no number: write USER:PASSWORD@HOST:PORT"};
    }
  }
  address.hosts = hosts;
  address.database = percent_decode(database);
  for (const auto setting : std::views::split(query, '&')) {
    const auto [name, value] = split(std::string_view{setting}, '=');
    address.settings[percent_decode(name)] = percent_decode(value);
  }

  address.display = std::format(
      "{}://{}/{}", address.dialect == Dialect::mysql ? "mysql" : "postgresql", hosts, database);
  char separator = '?';
  for (const char* const name : {"host", "hostaddr", "port", "dbname", "service", "socket"}) {
    if (!address.settings.contains(name)) continue;
    address.display +=
        std::format("{}{}={}", std::exchange(separator, '&'), name, address.settings[name]);
  }
}

}  // namespace

Address Address::of(const DatabaseConfig& config) {
  Address address{.url = config.url.reveal()};
  const auto [scheme, rest] = split(address.url, ':');
  const bool postgresql = scheme == "postgresql" || scheme == "postgres";
  if (scheme == "sqlite") {
    read_file(address, rest);
  } else if ((postgresql || scheme == "mysql" || scheme == "mariadb") && rest.starts_with("//")) {
    address.dialect = postgresql ? Dialect::postgresql : Dialect::mysql;
    read_server(address, rest.substr(2));
  } else {
    throw ConfigError{
        "the database's URL must start with postgresql://, mysql://, mariadb:// or sqlite:"};
  }
  return address;
}

std::string DatabaseConfig::display() const { return Address::of(*this).display; }

}  // namespace freshet::sql
