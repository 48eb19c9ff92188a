#include <freshet/tests/support/http_server.hpp>

#include <chrono>
#include <future>
#include <list>

#include <sys/socket.h>

namespace freshet::testing {

HttpServer::HttpServer(Handler handler) : handler_(std::move(handler)) { start(); }

void HttpServer::stop() { acceptor_ = {}; }

void HttpServer::start() {
  if (acceptor_.joinable()) return;
  acceptor_ = std::jthread([this, listener = port_.listen()](const std::stop_token& stop) {
    accept_all(listener, stop);
  });
}

void HttpServer::accept_all(const Descriptor& listener, const std::stop_token& stop) {
  const std::stop_callback unblock(stop, [&] { ::shutdown(listener.get(), SHUT_RDWR); });
  std::list<std::future<void>> connections;
  while (!stop.stop_requested()) {
    Descriptor socket{::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    if (socket.get() < 0) continue;
    ++accepted_;
    connections.remove_if([](const auto& connection) {
      return connection.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
    });
    // A connection that breaks leaves its exception in the future, where it is dropped.
    connections.push_back(
        std::async(std::launch::async, &HttpServer::serve, this, std::move(socket), stop));
  }
}

void HttpServer::serve(Descriptor socket, const std::stop_token& stop) {
  HttpConnection connection(std::move(socket));
  const std::stop_callback unblock(stop, [&] { connection.shut_down(); });
  HttpRequest request;
  while (connection.receive(request)) handler_(request, connection, stop);
}

}  // namespace freshet::testing
