#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <freshet/operators/http/options.hpp>
#include <freshet/operators/http/secret.hpp>

namespace freshet {

/// How to reach a Kafka cluster. Secrets are read when a client starts.
struct KafkaConfig {
  std::vector<std::string> brokers{"localhost:9092"};  ///< Each is HOST:PORT.

  /// Implied by any file in `tls`. If it is not set, it is on where a password would otherwise
  /// leave this host in the clear.
  std::optional<bool> use_tls;
  TlsOptions tls;

  /// With a user, clients log in by SASL.
  std::string user;
  Secret password;
  std::string sasl_mechanism = "PLAIN";  ///< Or SCRAM-SHA-256, or SCRAM-SHA-512.

  /// For the first contact. Later outages are waited out.
  std::chrono::milliseconds connect_timeout = std::chrono::seconds{15};
  /// Further librdkafka properties. Those that delivery or security rests on are refused.
  std::map<std::string, std::string> properties;

  /// Throws `ConfigError` for settings that are wrong. It does no I/O.
  void validate() const;
  /// Connects and looks for the topics, changing nothing. Throws `FatalError` if that fails.
  void check(const std::vector<std::string>& topics) const;
  /// "Kafka at HOST:PORT"
  [[nodiscard]] std::string display() const;
};

}  // namespace freshet
