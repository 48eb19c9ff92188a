#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <stop_token>
#include <thread>

#include <freshet/tests/support/http.hpp>
#include <freshet/tests/support/port.hpp>

namespace freshet::testing {

/// Listens on a loopback port of its own from construction, with a thread for each connection.
class HttpServer {
 public:
  /// Called for each request, on its connection's thread. It replies or shuts the connection down;
  /// throwing closes it too. A handler that waits must give up when `stop` is requested.
  using Handler =
      std::function<void(const HttpRequest&, HttpConnection&, const std::stop_token& stop)>;

  explicit HttpServer(Handler handler);

  /// Closes the port and every connection, and waits for the handlers.
  void stop();
  /// Listens again on the same port.
  void start();

  [[nodiscard]] const ReservedPort& port() const { return port_; }
  [[nodiscard]] std::size_t connections_accepted() const { return accepted_; }

 private:
  void accept_all(const Descriptor& listener, const std::stop_token& stop);
  void serve(Descriptor socket, const std::stop_token& stop);

  Handler handler_;
  ReservedPort port_;
  std::atomic<std::size_t> accepted_ = 0;
  std::jthread acceptor_;
};

}  // namespace freshet::testing
