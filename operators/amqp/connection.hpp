#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <future>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <proton/proactor.h>
#include <proton/terminus.h>

#include <freshet/operators/amqp/amqp_config.hpp>
#include <freshet/operators/http/url.hpp>
#include <freshet/topology/backoff.hpp>

namespace freshet::amqp {

/// Throws `ConfigError`, which never quotes `text`.
Url parse_url(std::string_view text);
std::string display(const Url& url);

/// "name: description", or empty text if there is no error.
std::string describe(pn_condition_t* condition);

/// Makes `terminus` a durable queue, as JMS clients ask for one.
void name_queue(pn_terminus_t* terminus, const std::string& queue);

/// What sends or receives on a connection's one link. It is called on the connection's thread.
class Endpoint {
 public:
  Endpoint() = default;
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  virtual ~Endpoint() = default;

  /// For each new connection. The caller opens it.
  virtual pn_link_t* make_link(pn_session_t* session, const char* name) = 0;
  /// Throwing `Unavailable` has the connection made anew.
  virtual void on_delivery(pn_delivery_t* delivery) = 0;
  /// The broker has told the state of its end of the link.
  virtual void on_flow() {}
  /// While the link is attached: after any events or a `wake`, and last before it is closed.
  virtual void work(pn_link_t* link) = 0;
  /// The link and its deliveries are gone.
  virtual void on_lost() = 0;
  /// Why there is no link, or empty text once there is one again.
  virtual void on_trouble(std::string reason) = 0;
};

/// Keeps a link to a broker attached, on a thread of its own, connecting again as often as needed.
class Connection {
 public:
  /// Without an endpoint it only logs in.
  Connection(AmqpConfig config, Endpoint* endpoint);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { stop(); }

  /// Returns once the link is attached. Throws `Unreachable` if that fails at every URL.
  void start();
  /// Has `work` called soon. From any thread.
  void wake();
  /// Closes in good order, so that the broker has seen all that was sent, or after a deadline. The
  /// endpoint is not called afterwards.
  void stop();

 private:
  enum class State : std::uint8_t { pausing, connecting, attached, closing, ended };
  using Clock = std::chrono::steady_clock;

  void run();
  void handle(pn_event_t* event);
  void connect();
  void on_wake();
  void on_timeout();
  void on_attached();
  void close(std::string reason);
  void on_closed(pn_transport_t* transport);
  void set_timeout(Clock::duration time);

  AmqpConfig config_;
  Endpoint* endpoint_;
  std::vector<Url> urls_;
  std::unique_ptr<pn_proactor_t, decltype(&pn_proactor_free)> proactor_;
  std::atomic<bool> woken_{false};
  std::atomic<bool> stopping_{false};
  std::promise<void> started_;

  // The rest belongs to the thread.
  State state_ = State::pausing;
  pn_connection_t* connection_ = nullptr;
  pn_session_t* session_ = nullptr;
  pn_link_t* link_ = nullptr;
  std::size_t attempts_ = 0;  // picks the URL
  bool has_started_ = false;
  std::string reason_;  // the first cause of this connection's end
  Clock::time_point attached_at_;
  Clock::time_point deadline_;
  Backoff backoff_{std::chrono::milliseconds{200}, std::chrono::seconds{5}};

  std::jthread thread_;
};

}  // namespace freshet::amqp
