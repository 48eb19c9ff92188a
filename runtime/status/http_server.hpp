#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace freshet::runtime {

/// A small HTTP server on one thread of its own, whose work is bounded whatever its clients do. A
/// connection carries one request, which has no body.
class HttpServer {
 public:
  /// For a request to arrive and its reply to leave.
  static constexpr std::chrono::seconds deadline{5};
  static constexpr std::size_t largest_request = std::size_t{16} * 1024;
  /// One more drops the oldest, so that silent clients cannot keep a probe out.
  static constexpr std::size_t most_connections = 64;
  /// Between two new connections, on average. The rest wait in the kernel's queue.
  static constexpr std::chrono::milliseconds accept_pause{5};

  struct Request {
    std::string_view method;
    std::string_view path;  ///< Without the query.
    std::string_view host;
    std::string_view authorization;
  };

  struct Reply {
    unsigned status = 200;
    std::string_view type = "text/plain; charset=utf-8";
    std::vector<std::pair<std::string_view, std::string_view>> headers;
    std::string body;
  };

  /// Is called on the server's thread.
  using Handler = std::function<Reply(const Request&)>;

  /// Starts to listen. Throws `ConfigError`.
  HttpServer(const std::string& host, std::uint16_t port, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  /// Drops all connections at once.
  ~HttpServer();

  /// The numeric `HOST:PORT` that it listens on.
  [[nodiscard]] const std::string& address() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace freshet::runtime
