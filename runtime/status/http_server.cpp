// The only file of the runtime that includes Beast, which is slow to compile.

#include <freshet/runtime/status/http_server.hpp>

#include <algorithm>
#include <deque>
#include <format>
#include <thread>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <fcntl.h>
#include <pthread.h>

#include <freshet/topology/errors.hpp>

namespace freshet::runtime {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr int waiting_connections = 128;
/// A page's files are fetched together, and should not wait for their turns.
constexpr int accept_burst = 16;

auto with(error_code& error) { return asio::redirect_error(asio::use_awaitable, error); }

/// Or a program that an operator starts would keep the port open.
void close_on_exec(auto& socket) { ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC); }

tcp::acceptor listen_on(asio::io_context& io, const std::string& host, std::uint16_t port) try {
  const tcp::endpoint endpoint =
      *tcp::resolver{io}.resolve(host, std::to_string(port), tcp::resolver::passive).begin();
  tcp::acceptor acceptor{io, endpoint.protocol()};
  close_on_exec(acceptor);
  acceptor.set_option(tcp::acceptor::reuse_address{true});
  acceptor.bind(endpoint);
  acceptor.listen(waiting_connections);
  return acceptor;
} catch (const boost::system::system_error& error) {
  throw ConfigError{std::format(
      "the status server cannot listen on port {} of {} ({}): give --status another address", port,
      host, error.code().message())};
}

std::string text_of(const tcp::endpoint& endpoint) {
  const std::string host = endpoint.address().to_string();
  return std::format("{}:{}", endpoint.address().is_v6() ? '[' + host + ']' : host,
                     endpoint.port());
}

http::response<http::string_body> response_of(HttpServer::Reply reply, bool head_only) {
  http::response<http::string_body> response;
  response.result(reply.status);
  response.keep_alive(false);
  response.set(http::field::content_type, reply.type);
  response.set(http::field::cache_control, "no-store");
  response.set("X-Content-Type-Options", "nosniff");
  response.set("Cross-Origin-Resource-Policy", "same-origin");
  for (const auto& [name, value] : reply.headers) response.set(name, value);
  response.content_length(reply.body.size());
  if (!head_only) response.body() = std::move(reply.body);
  return response;
}

struct Connection {
  explicit Connection(tcp::socket accepted)
      : socket{std::move(accepted)}, timer{socket.get_executor(), HttpServer::deadline} {}

  /// Ends whatever is under way on it.
  void drop() {
    error_code ignored;
    std::ignore = socket.close(ignored);
    timer.cancel();
  }

  tcp::socket socket;
  asio::steady_timer timer;
};

}  // namespace

class HttpServer::Loop {
 public:
  Loop(const std::string& host, std::uint16_t port, Handler handler)
      : handler_{std::move(handler)},
        acceptor_{listen_on(io_, host, port)},
        address_{text_of(acceptor_.local_endpoint())} {
    asio::co_spawn(io_, accept(), asio::detached);
    thread_ = std::jthread{[this](const std::stop_token& stop) {
      pthread_setname_np(pthread_self(), "status");
      const std::stop_callback on_stop{stop, [this] { io_.stop(); }};
      io_.run();
    }};
  }

  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  asio::awaitable<void> accept() {
    asio::steady_timer turn{io_};
    while (true) {
      const auto earliest = asio::steady_timer::clock_type::now() - (accept_burst * accept_pause);
      turn.expires_at(std::max(turn.expiry(), earliest) + accept_pause);
      error_code error;
      co_await turn.async_wait(with(error));
      tcp::socket socket = co_await acceptor_.async_accept(with(error));
      if (!error) admit(std::make_shared<Connection>(std::move(socket)));
    }
  }

  void admit(const std::shared_ptr<Connection>& connection) {
    close_on_exec(connection->socket);
    if (connections_.size() == most_connections) {
      connections_.front()->drop();
      connections_.pop_front();
    }
    connections_.push_back(connection);
    connection->timer.async_wait([this, connection](error_code /*expired or dropped*/) {
      connection->drop();
      std::erase(connections_, connection);
    });
    asio::co_spawn(
        io_, serve(*connection),
        [connection](const std::exception_ptr& /*ends only this one*/) { connection->drop(); });
  }

  asio::awaitable<void> serve(Connection& connection) {
    boost::beast::flat_buffer buffer{largest_request};
    http::request_parser<http::empty_body> parser;
    parser.header_limit(largest_request);
    error_code error;
    co_await http::async_read_header(connection.socket, buffer, parser, with(error));
    if (!connection.socket.is_open() || error == http::error::end_of_stream) co_return;

    const auto response =
        response_of(reply_to(parser, error), !error && parser.get().method() == http::verb::head);
    co_await http::async_write(connection.socket, response, asio::use_awaitable);

    // To close with input unread would reset the connection, and might lose the reply.
    connection.socket.shutdown(tcp::socket::shutdown_send);
    buffer.clear();
    for (int reads = 0; reads < 8; ++reads) {
      co_await connection.socket.async_read_some(buffer.prepare(largest_request), with(error));
      if (error) break;
    }
  }

  [[nodiscard]] Reply reply_to(const http::request_parser<http::empty_body>& parser,
                               error_code error) const {
    if (error == http::error::header_limit || error == http::error::buffer_overflow) {
      return {.status = 431, .body = "The request's head is too large.\n"};
    }
    if (error == http::error::body_limit || (!error && !parser.is_done())) {
      return {.status = 413, .body = "A request must have no body.\n"};
    }
    const auto& request = parser.get();
    const std::size_t hosts = request.count(http::field::host);
    // HTTP/1.0, which some load balancers probe with, needs no Host.
    if (error || hosts > 1 || (hosts == 0 && request.version() > 10)) {
      return {.status = 400, .body = "The request is malformed.\n"};
    }
    const std::string_view target = request.target();
    return handler_({.method = request.method_string(),
                     .path = target.substr(0, target.find('?')),
                     .host = request[http::field::host],
                     .authorization = request[http::field::authorization]});
  }

  Handler handler_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_;
  std::string address_;
  std::deque<std::shared_ptr<Connection>> connections_;
  std::jthread thread_;  // last, so that it stops first
};

HttpServer::HttpServer(const std::string& host, std::uint16_t port, Handler handler)
    : loop_{std::make_unique<Loop>(host, port, std::move(handler))} {}

HttpServer::~HttpServer() = default;

const std::string& HttpServer::address() const { return loop_->address(); }

}  // namespace freshet::runtime
