#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <freshet/runtime/run.hpp>

namespace freshet::runtime {

/// The CURVE keys that every worker derives from the cluster's secret. Each is 32 bytes.
struct LinkKeys {
  struct Pair {
    std::string public_key;
    std::string secret_key;
  };

  explicit LinkKeys(std::string_view secret);

  Pair listener;
  Pair dialer;
};

/// None if no secret is given and all addresses are loopback. Otherwise, a missing, unreadable or
/// short one throws `ConfigError`.
std::optional<LinkKeys> link_keys(const ClusterOptions& cluster);

}  // namespace freshet::runtime
