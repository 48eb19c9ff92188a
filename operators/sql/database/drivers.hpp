#pragma once

#include <chrono>
#include <memory>
#include <stop_token>
#include <string>

#include <freshet/operators/sql/database.hpp>
#include <freshet/operators/sql/database/address.hpp>

namespace freshet::sql {

/// The client libraries cannot be interrupted while they connect, so a stop may take this long.
inline constexpr std::chrono::seconds connect_timeout{10};

/// For a server that fails the verification which no setting asked for.
inline constexpr std::string_view tls_advice =
    "(a server on another host must have a certificate that can be verified: add "
    "?sslrootcert=FILE to the URL or, on a network that you trust, ?sslmode=disable)";

struct Dial {
  Address address;
  std::chrono::milliseconds timeout;
  bool decimals_as_text;
  Access access;
  std::stop_token stop;
};

std::unique_ptr<Connection> connect_postgresql(Dial dial);
std::unique_ptr<Connection> connect_mysql(Dial dial);
std::unique_ptr<Connection> connect_sqlite(Dial dial);

/// What a driver makes of an error: see database.hpp.
enum class Fault : std::uint8_t { outage, value, configuration };

/// Throws the exception for `fault`, or `Cancelled` after a stop, with `message` on one line.
[[noreturn]] void raise(const Dial& dial, Fault fault, std::string_view message);

/// Refuses a statement that has placeholders of its own.
void check_placeholders(const Dial& dial, std::size_t placeholders, std::span<const Cell> values);

/// The integer that `sql` selects. Nothing for NULL or no row.
std::optional<std::int64_t> select_integer(Connection& connection, std::string_view sql);

}  // namespace freshet::sql
