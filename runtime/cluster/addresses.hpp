#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <freshet/runtime/run.hpp>

namespace freshet::runtime {

/// A worker's `HOST:PORT`, as ZeroMQ wants it.
struct Address {
  /// Throws `ConfigError`.
  explicit Address(std::string_view text);

  std::string connect_to;
  /// A numeric address itself. A name may lead elsewhere on its own host, so it means all of them.
  std::string listen_on;
  bool loopback = false;
  bool may_be_ipv6 = false;
};

/// Throws `ConfigError` unless each address is well formed and different, and `worker` is one.
void check_addresses(const ClusterOptions& cluster);

}  // namespace freshet::runtime
