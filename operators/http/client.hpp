#pragma once

#include <functional>
#include <memory>

#include <freshet/operators/http/message.hpp>
#include <freshet/operators/http/options.hpp>
#include <freshet/operators/http/request.hpp>

namespace freshet::http {

/// HTTP/1.1 with keep-alive, on one I/O thread of its own. Each request in flight has a connection
/// to itself, so the caller's concurrency bounds their number. It never retries or redirects.
class Client {
 public:
  using Callback = std::move_only_function<void(HttpResult)>;

  explicit Client(HttpOptions options = {});
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  /// Abandons the requests in flight. No callback runs once it has returned.
  ~Client();

  /// Safe from any thread. `done` runs later on the I/O thread, after the request's body was let
  /// go, and must not block or throw.
  void send(Request request, Callback done);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet::http
