#include <freshet/operators/http/client.hpp>

#include <algorithm>
#include <thread>
#include <vector>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/io_context.hpp>

#include <freshet/operators/http/connection.hpp>
#include <freshet/operators/http/reply_parser.hpp>

namespace freshet::http {
namespace {

namespace asio = boost::asio;
using Kind = HttpError::Kind;

constexpr int payload_too_large = 413;

/// One request and its reply. It reads while it writes, because a server that refuses a request
/// may answer at once and take no more of it.
class Exchange {
 public:
  Exchange(Connection& connection, const Request& request, std::size_t max_reply_bytes)
      : connection_{&connection},
        may_send_{&request.may_send},
        parser_{request.method, max_reply_bytes} {}

  /// Leaves the connection open only if it is fit for another request.
  Async<HttpResult> run(const WireRequest* request, std::chrono::milliseconds timeout) {
    using asio::experimental::awaitable_operators::operator&&;
    connection_->set_deadline(timeout);
    const Outcome<void> received = co_await (upload(request) && receive());
    connection_->clear_deadline();

    HttpResult result = received.and_then([&] { return parser_.take(); });
    if (!result) {
      result.error().may_have_landed = true;
    } else if (!result->ok()) {
      request->redact(result->body);
    }
    // After a 413, servers differ in whether they still expect the rest of the body.
    if (!result || !parser_.keep_alive() || result->status == payload_too_large) {
      connection_->close();
    }
    co_return result;
  }

 private:
  Async<void> upload(const WireRequest* request) {
    const std::string_view body = request->body ? *request->body : std::string_view{};
    uploaded_ = co_await connection_->write(request->head, body, may_send_);
  }

  Async<Outcome<void>> receive() {
    Outcome<void> outcome;
    while (outcome && !parser_.done()) {
      const auto bytes = co_await connection_->read();
      outcome = bytes.and_then([&](std::string_view some) {
        return some.empty() ? parser_.feed_end() : parser_.feed(some);
      });
    }
    if (!uploaded_) connection_->close();
    co_return outcome;
  }

  Connection* connection_;
  const std::function<bool()>* may_send_;
  ReplyParser parser_;
  bool uploaded_ = false;
};

std::string what(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "a callback threw something that is no std::exception";
  }
}

}  // namespace

class Client::Impl {
 public:
  explicit Impl(HttpOptions options) : options_{std::move(options)}, tls_{options_.tls} {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() { io_.stop(); }

  void send(Request request, Callback done) {
    asio::co_spawn(
        io_, attempt(std::move(request)),
        [done = std::move(done)](const std::exception_ptr& exception, HttpResult result) mutable {
          if (exception) {
            result = std::unexpected{HttpError{.kind = Kind::connection_lost,
                                               .message = what(exception),
                                               .may_have_landed = true}};
          }
          done(std::move(result));
        });
  }

 private:
  Async<HttpResult> attempt(Request request) {
    HttpResult result = co_await perform(&request);
    request.body.reset();
    if (!result) result.error().message.insert(0, request.origin.display() + ": ");
    co_return result;
  }

  Async<HttpResult> perform(const Request* request) {
    WireRequest wire;
    std::shared_ptr<Connection> connection;
    try {
      wire = to_wire(*request, options_);
      connection = take_idle(request->origin);
      if (!connection) {
        auto dialled = co_await dial(request->origin, &options_, &tls_);
        if (!dialled) co_return std::unexpected{std::move(dialled.error())};
        connection = std::move(*dialled);
      }
    } catch (...) {
      co_return failure(Kind::invalid_request, "{}", what(std::current_exception()));
    }
    Exchange exchange{*connection, *request, options_.max_reply_bytes};
    HttpResult result = co_await exchange.run(&wire, request->timeout);
    if (connection->is_open()) idle_.push_back(std::move(connection));
    co_return result;
  }

  /// The one used last, which a server is least likely to be closing just now.
  std::shared_ptr<Connection> take_idle(const HttpOrigin& origin) {
    std::erase_if(idle_,
                  [&](const auto& idle) { return idle->age() >= options_.max_connection_age; });
    while (true) {
      const auto found = std::ranges::find_last(idle_, origin, &Connection::origin).begin();
      if (found == idle_.end()) return nullptr;
      auto connection = std::move(*found);
      idle_.erase(found);
      if (connection->is_quiet()) return connection;
    }
  }

  HttpOptions options_;
  TlsContext tls_;
  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> work_{io_.get_executor()};
  std::vector<std::shared_ptr<Connection>> idle_;
  std::jthread thread_{[this] { io_.run(); }};
};

Client::Client(HttpOptions options) : impl_{std::make_unique<Impl>(std::move(options))} {}

Client::~Client() = default;

void Client::send(Request request, Callback done) {
  impl_->send(std::move(request), std::move(done));
}

}  // namespace freshet::http
