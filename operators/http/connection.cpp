#include <freshet/operators/http/connection.hpp>

#include <array>
#include <cerrno>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/ssl/error.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <sys/socket.h>

#include <freshet/operators/http/lookup.hpp>

namespace freshet::http {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Kind = HttpError::Kind;
using Addresses = std::vector<asio::ip::address>;

constexpr auto no_throw = asio::as_tuple(asio::use_awaitable);
constexpr std::size_t input_bytes = std::size_t{64} << 10U;

/// The clock counts nanoseconds, in which a timeout meant as "never" would overflow.
std::chrono::milliseconds capped(std::chrono::milliseconds timeout) {
  return std::min<std::chrono::milliseconds>(timeout, std::chrono::years{1});
}

Async<Addresses> resolve(std::string host, const HttpOptions* options) {
  error_code is_a_name;
  const auto literal = asio::ip::make_address(host, is_a_name);
  if (!is_a_name) co_return Addresses{literal};

  const auto executor = co_await asio::this_coro::executor;
  Lookup lookup{host, *options};
  const auto signal =
      std::make_shared<asio::posix::stream_descriptor>(executor, lookup.release_signal());
  asio::steady_timer deadline{executor, capped(options->connect_timeout)};
  deadline.async_wait([signal](const error_code& /*cancelled*/) { signal->cancel(); });
  const auto [late] =
      co_await signal->async_wait(asio::posix::descriptor_base::wait_read, no_throw);
  if (late) throw std::runtime_error{std::format("no answer within {}", options->connect_timeout)};

  Addresses addresses;
  for (const std::string& text : lookup.addresses()) {
    addresses.push_back(asio::ip::make_address(text));
  }
  if (addresses.empty()) throw std::runtime_error{"it has no address"};
  co_return addresses;
}

}  // namespace

struct Connection::TlsStream : asio::ssl::stream<Socket&> {
  using stream::stream;
};

Connection::Connection(const asio::any_io_executor& executor, HttpOrigin origin)
    : origin_{std::move(origin)}, socket_{executor}, deadline_{executor}, input_(input_bytes) {}

Connection::~Connection() = default;

Async<Outcome<void>> Connection::open(asio::ip::address address, TlsSession session,
                                      std::chrono::milliseconds timeout) {
  set_deadline(timeout);
  auto [error] = co_await socket_.async_connect({address, origin_.port}, no_throw);
  if (error) co_return failure(Kind::unreachable, "cannot connect: {}", explain(error).message);
  std::ignore = socket_.set_option(asio::ip::tcp::no_delay{true}, error);

  if (session) {
    tls_ = std::make_unique<TlsStream>(socket_, session.release());
    set_deadline(timeout);
    std::tie(error) = co_await tls_->async_handshake(asio::ssl::stream_base::client, no_throw);
    if (error) {
      const HttpError cause = explain(error);
      if (cause.kind == Kind::tls) co_return std::unexpected{cause};
      co_return failure(Kind::unreachable, "the TLS handshake broke off: {}", cause.message);
    }
  }
  clear_deadline();
  co_return Outcome<void>{};
}

void Connection::close() {
  error_code closed_anyway;
  std::ignore = socket_.close(closed_anyway);
}

/// Otherwise the kernel would go on resending an abandoned request, and deliver it minutes late.
void Connection::discard_on_close(bool discards) {
  error_code not_open;
  std::ignore = socket_.set_option(Socket::linger{discards, 0}, not_open);
}

void Connection::set_deadline(std::chrono::milliseconds timeout) {
  discard_on_close(true);
  deadline_.expires_after(capped(timeout));
  deadline_.async_wait([weak = weak_from_this(), timeout](const error_code& cancelled) {
    const auto self = weak.lock();
    if (cancelled || !self || self->deadline_.expiry() > Clock::now()) return;
    self->timed_out_after_ = timeout;
    self->close();
  });
}

void Connection::clear_deadline() {
  discard_on_close(false);
  deadline_.expires_at(Clock::time_point::max());
}

// Not asio::async_write, which hands the kernel only 64 KiB at a time.
Async<bool> Connection::write(std::string_view head, std::string_view body,
                              const std::function<bool()>* may_send) {
  while (!head.empty() || !body.empty()) {
    if (*may_send && !(*may_send)()) {
      withdrawn_ = true;
      close();
      co_return false;
    }
    const std::array buffers{asio::buffer(head), asio::buffer(body)};
    auto writing = tls_ ? tls_->async_write_some(buffers, no_throw)
                        : socket_.async_write_some(buffers, no_throw);
    const auto [error, count] = co_await std::move(writing);
    if (error) co_return false;
    const std::size_t of_head = std::min(count, head.size());
    head.remove_prefix(of_head);
    body.remove_prefix(count - of_head);
  }
  co_return true;
}

Async<Outcome<std::string_view>> Connection::read() {
  const auto buffer = asio::buffer(input_);
  auto reading =
      tls_ ? tls_->async_read_some(buffer, no_throw) : socket_.async_read_some(buffer, no_throw);
  const auto [error, count] = co_await std::move(reading);
  if (error && error != asio::error::eof) co_return std::unexpected{explain(error)};
  co_return std::string_view{input_.data(), count};
}

bool Connection::is_quiet() {
  char byte = 0;
  return socket_.is_open() &&
         recv(socket_.native_handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}

HttpError Connection::explain(const error_code& error) const {
  if (withdrawn_) return {.kind = Kind::cancelled, .message = "the request was withdrawn"};
  if (timed_out_after_) {
    return {.kind = Kind::timeout, .message = std::format("timed out after {}", *timed_out_after_)};
  }
  if (error.category() == asio::error::get_ssl_category()) {
    const auto code = static_cast<unsigned>(error.value());
    return {.kind = Kind::tls, .message = explain_tls_failure(tls_->native_handle(), code)};
  }
  const bool closed = error == asio::ssl::error::stream_truncated || error == asio::error::eof;
  return {.kind = Kind::connection_lost,
          .message = closed ? "the connection was closed" : error.message()};
}

Async<Outcome<std::shared_ptr<Connection>>> dial(HttpOrigin origin, const HttpOptions* options,
                                                 TlsContext* tls) {
  Addresses addresses;
  try {
    addresses = co_await resolve(origin.host, options);
  } catch (const std::exception& error) {
    co_return failure(Kind::unreachable, "cannot look up the name: {}", error.what());
  }

  const auto executor = co_await asio::this_coro::executor;
  HttpError reported;
  for (const auto& address : addresses) {
    TlsSession session = origin.tls ? tls->new_session(origin.host) : TlsSession{nullptr, SSL_free};
    auto connection = std::make_shared<Connection>(executor, origin);
    auto opened = co_await connection->open(address, std::move(session), options->connect_timeout);
    if (opened) co_return connection;
    // A refused certificate says more than the closed port of the host's other address.
    if (reported.kind != Kind::tls) reported = std::move(opened.error());
  }
  co_return std::unexpected{std::move(reported)};
}

}  // namespace freshet::http
