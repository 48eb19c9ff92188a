#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include <freshet/operators/http/options.hpp>
#include <freshet/operators/http/secret.hpp>

namespace freshet {

/// How to reach an AMQP 1.0 broker. Secrets and files are read anew for each connection.
struct AmqpConfig {
  /// amqp://HOST[:PORT] or, with TLS, amqps://HOST[:PORT]. Several are tried in turn.
  std::vector<std::string> urls{"amqp://localhost"};
  /// The hostname of the protocol's `open`. RabbitMQ takes "vhost:NAME".
  std::string virtual_host;

  /// With a user, here or in a URL, clients log in by SASL PLAIN.
  std::string user;
  Secret password;
  /// `ca_file` is trusted besides the system's authorities.
  TlsOptions tls;

  /// For each attempt to connect.
  std::chrono::milliseconds connect_timeout = std::chrono::seconds{15};
  /// A connection that is silent for this long is given up.
  std::chrono::milliseconds idle_timeout = std::chrono::seconds{60};
  /// A larger message is a dead letter.
  std::size_t max_message_bytes = std::size_t{16} << 20U;

  /// Throws `ConfigError` for settings that are wrong. It does no I/O.
  void validate() const;
  /// Connects and logs in, but touches no queue, since a broker may create what is asked for.
  /// Throws `FatalError` if that fails.
  void check() const;
  /// The first URL, without credentials.
  [[nodiscard]] std::string display() const;
};

}  // namespace freshet
