#pragma once

#include <cstdint>
#include <string>

#include <freshet/tests/support/descriptor.hpp>

namespace freshet::testing {

/// A port of 127.0.0.1 that is given to no one else while this lives, so parallel tests cannot
/// collide. It is closed (connections are refused) until a server that sets SO_REUSEADDR, as nginx,
/// Asio and ZeroMQ do, listens on it.
class ReservedPort {
 public:
  ReservedPort();

  [[nodiscard]] std::uint16_t number() const { return number_; }
  [[nodiscard]] std::string address() const;  ///< "127.0.0.1:PORT"
  [[nodiscard]] std::string url() const;      ///< "http://127.0.0.1:PORT"

  /// A socket that listens on the port.
  [[nodiscard]] Descriptor listen() const;

 private:
  Descriptor socket_;
  std::uint16_t number_;
};

/// Connects to a port of 127.0.0.1. Throws std::system_error if it is closed.
Descriptor connect_to(std::uint16_t port);

/// Whether something listens on a port of 127.0.0.1.
bool is_listening(std::uint16_t port);

}  // namespace freshet::testing
