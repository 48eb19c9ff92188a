#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>

#include <freshet/operators/http/failure.hpp>
#include <freshet/operators/http/options.hpp>
#include <freshet/operators/http/tls.hpp>
#include <freshet/operators/http/url.hpp>

namespace freshet::http {

template <class T>
using Async = boost::asio::awaitable<T>;

/// A TCP connection, with or without TLS, under a deadline. One read and one write may be under
/// way at once. It belongs to its executor's one thread, and must be owned by a `shared_ptr`.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  using Clock = std::chrono::steady_clock;

  Connection(const boost::asio::any_io_executor& executor, HttpOrigin origin);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// `session` is null for plain HTTP.
  Async<Outcome<void>> open(boost::asio::ip::address address, TlsSession session,
                            std::chrono::milliseconds timeout);
  /// Ends any read or write that is under way.
  void close();

  /// Closes the connection after `timeout`, unless the deadline is set anew or cleared. Until then,
  /// what has not left when it is closed, or the process dies, never will.
  void set_deadline(std::chrono::milliseconds timeout);
  void clear_deadline();

  /// False if not all could be written, or `may_send` is set and said no. Reading tells why.
  Async<bool> write(std::string_view head, std::string_view body,
                    const std::function<bool()>* may_send);
  /// The next bytes, valid until the next read. None if the peer has closed the connection.
  Async<Outcome<std::string_view>> read();

  [[nodiscard]] bool is_open() const { return socket_.is_open(); }
  /// Whether it is open with nothing to read. A peer that has left has sent at least a FIN.
  [[nodiscard]] bool is_quiet();
  [[nodiscard]] const HttpOrigin& origin() const { return origin_; }
  [[nodiscard]] std::chrono::milliseconds age() const {
    return std::chrono::floor<std::chrono::milliseconds>(Clock::now() - created_);
  }

 private:
  using Socket = boost::asio::ip::tcp::socket;
  struct TlsStream;

  void discard_on_close(bool discards);
  [[nodiscard]] HttpError explain(const boost::system::error_code& error) const;

  HttpOrigin origin_;
  Clock::time_point created_ = Clock::now();
  Socket socket_;
  std::unique_ptr<TlsStream> tls_;
  boost::asio::steady_timer deadline_;
  std::optional<std::chrono::milliseconds> timed_out_after_;
  bool withdrawn_ = false;
  std::vector<char> input_;
};

/// Looks the host up afresh, and tries each of its addresses in turn.
Async<Outcome<std::shared_ptr<Connection>>> dial(HttpOrigin origin, const HttpOptions* options,
                                                 TlsContext* tls);

}  // namespace freshet::http
