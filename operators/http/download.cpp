#include <freshet/operators/http/download.hpp>

#include <optional>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

#include <freshet/operators/http/connection.hpp>
#include <freshet/operators/http/reply_parser.hpp>

namespace freshet::http {

using Kind = HttpError::Kind;

class Download::Impl {
 public:
  Impl(HttpOptions options, std::stop_token stop)
      : options_{std::move(options)}, tls_{options_.tls}, stop_{std::move(stop)} {}

  HttpResult open(const Request& request) {
    const bool reused = may_reuse(request.origin);
    timeout_ = request.timeout;
    Outcome<void> asked = await(ask(&request, reused));
    // The server may have closed the idle connection just then, and a GET is safe to repeat.
    if (!asked && reused && asked.error().kind == Kind::connection_lost) {
      asked = await(ask(&request, false));
    }
    return asked.transform([&] { return reply_->head(); });
  }

  Outcome<std::size_t> read(std::span<char> into) {
    std::size_t size = hand_over(into);
    // Taking all that is there spares the reader many small pieces.
    while (size < into.size() && !reply_->done() && !failure_ &&
           (size == 0 || !connection_->is_quiet())) {
      connection_->set_deadline(timeout_);
      if (auto received = await(receive()); !received) failure_ = std::move(received.error());
      size += hand_over(into.subspan(size));
    }
    connection_->clear_deadline();
    if (size == 0 && failure_) return std::unexpected{*failure_};
    return size;
  }

 private:
  bool may_reuse(const HttpOrigin& origin) {
    return connection_ && reply_->done() && reply_->keep_alive() &&
           connection_->origin() == origin && connection_->age() < options_.max_connection_age &&
           connection_->is_quiet();
  }

  Async<Outcome<void>> ask(const Request* request, bool reuse) {
    reply_.emplace();
    handed_over_ = 0;
    failure_.reset();
    const WireRequest wire = to_wire(*request, options_);
    if (!reuse) {
      connection_.reset();
      auto dialled = co_await dial(request->origin, &options_, &tls_);
      if (!dialled) co_return std::unexpected{std::move(dialled.error())};
      connection_ = std::move(*dialled);
    }
    connection_->set_deadline(timeout_);
    std::ignore = co_await connection_->write(wire.head, {}, &request->may_send);
    Outcome<void> outcome;
    while (outcome && !reply_->has_head()) outcome = co_await receive();
    connection_->clear_deadline();
    co_return outcome;
  }

  Async<Outcome<void>> receive() {
    const auto bytes = co_await connection_->read();
    co_return bytes.and_then([&](std::string_view some) {
      return some.empty() ? reply_->feed_end() : reply_->feed(some);
    });
  }

  std::size_t hand_over(std::span<char> into) {
    std::string& body = reply_->body();
    const std::size_t size = body.copy(into.data(), into.size(), handed_over_);
    handed_over_ += size;
    if (handed_over_ == body.size()) {
      body.clear();
      handed_over_ = 0;
    }
    return size;
  }

  /// A step that a stop has cut off is never resumed, since nothing is run after that.
  Outcome<void> await(Async<Outcome<void>> step) {
    std::optional<Outcome<void>> result;
    std::exception_ptr thrown;
    io_.restart();
    if (!stop_.stop_requested()) {
      boost::asio::co_spawn(io_, std::move(step),
                            [&](std::exception_ptr exception, Outcome<void> outcome) {
                              thrown = std::move(exception);
                              result = std::move(outcome);
                            });
      while (!result && io_.run_one() > 0) {
      }
    }
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const std::exception& error) {
      return failure(Kind::invalid_request, "{}", error.what());
    }
    return result ? *std::move(result) : failure(Kind::cancelled, "it was stopped");
  }

  struct StopIo {
    boost::asio::io_context* io;
    void operator()() const { io->stop(); }
  };

  HttpOptions options_;
  TlsContext tls_;
  std::stop_token stop_;
  boost::asio::io_context io_{1};
  std::stop_callback<StopIo> on_stop_{stop_, StopIo{&io_}};
  std::shared_ptr<Connection> connection_;
  std::chrono::milliseconds timeout_{};
  std::optional<ReplyParser> reply_;
  std::size_t handed_over_ = 0;
  std::optional<HttpError> failure_;  // told once the bytes before it are handed over
};

Download::Download(HttpOptions options, std::stop_token stop)
    : impl_{std::make_unique<Impl>(std::move(options), std::move(stop))} {}

Download::~Download() = default;

HttpResult Download::open(const Request& request) { return impl_->open(request); }

Outcome<std::size_t> Download::read(std::span<char> into) { return impl_->read(into); }

}  // namespace freshet::http
