#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <freshet/tests/support/child_process.hpp>

namespace freshet::testing {

/// Somewhere for three workers to run.
class Hosts {
 public:
  static constexpr std::size_t count = 3;

  Hosts() = default;
  Hosts(const Hosts&) = delete;
  Hosts& operator=(const Hosts&) = delete;
  virtual ~Hosts() = default;

  /// `HOST:PORT` for the worker on `host`.
  [[nodiscard]] virtual std::string address(std::size_t host) const = 0;
  /// Where programs on `host` find the search server.
  [[nodiscard]] virtual std::string server_url(std::size_t host) const = 0;
  virtual ChildProcess start(std::size_t host, const std::vector<std::string>& command,
                             const ProcessOptions& options) = 0;
  /// While cut, nothing passes between the two, and neither is told.
  virtual void set_cut(std::size_t host, std::size_t other, bool cut) = 0;
};

/// Three network namespaces on a bridge, each with a relay to `server_port` of 127.0.0.1. They have
/// no names, so they vanish with this process however it ends. Without the right to make them, the
/// hosts are ports of 127.0.0.1, and a cut freezes the program on `host`.
std::unique_ptr<Hosts> make_hosts(std::uint16_t server_port);

}  // namespace freshet::testing
