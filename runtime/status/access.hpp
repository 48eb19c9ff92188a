#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/runtime/status/status_server.hpp>

namespace freshet::runtime {

/// Where a status server listens, and whom it answers.
class Access {
 public:
  /// Throws `ConfigError` for a bad address or token, and for an open address with no token.
  explicit Access(const StatusOptions& options);

  /// A name, or a numeric address without brackets.
  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] std::uint16_t port() const { return port_; }

  /// Whether a `Host` header names this server. A web page that has pointed its own name here (DNS
  /// rebinding) sends that name. It cannot do so with a numeric address, which is what probes send,
  /// nor leave the header out. Any port will do, since tunnels change it.
  [[nodiscard]] bool knows_host(std::string_view header) const;
  /// Whether an `Authorization` header has the token, as a bearer token or a basic password. The
  /// time taken tells nothing of the token.
  [[nodiscard]] bool admits(std::string_view header) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  static Digest digest_of(std::string_view token);

  std::string host_;
  std::uint16_t port_ = 0;
  std::vector<std::string> names_;
  std::optional<Digest> token_;
};

}  // namespace freshet::runtime
