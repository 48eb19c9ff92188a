#pragma once

#include <zmq.hpp>

namespace freshet::runtime {

/// The socket of one attempt to reach a peer. ZeroMQ keeps quiet about a connection that is refused
/// and that it may not try again, so this watches for that.
class Dialer {
 public:
  /// `socket` is not connected yet.
  Dialer(zmq::context_t& context, zmq::socket_t socket);
  Dialer(const Dialer&) = delete;
  Dialer& operator=(const Dialer&) = delete;
  ~Dialer();

  [[nodiscard]] zmq::socket_t& socket() { return socket_; }
  /// Whether the connection could not be made, or has ended. Ask when nothing is left to read.
  [[nodiscard]] bool is_over();

 private:
  zmq::socket_t refusals_;
  zmq::socket_t socket_;
};

}  // namespace freshet::runtime
