#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/runtime/cluster/addresses.hpp>
#include <freshet/runtime/cluster/dialer.hpp>
#include <freshet/runtime/cluster/frame_pieces.hpp>
#include <freshet/runtime/cluster/keys.hpp>

namespace freshet::runtime {

/// One worker's links: a TCP connection to each peer, which the one with the higher number dials.
///
/// A link is exactly one connection. ZeroMQ never reconnects it behind the scenes, so nothing is
/// missing from the middle of what it delivers, and nothing of it is delivered once it is down.
class Links {
 public:
  class Listener {
   public:
    Listener() = default;
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    virtual ~Listener() = default;

    [[nodiscard]] virtual wire::Hello hello_for(std::size_t peer) const = 0;
    /// Whether the link may come up. `hello.worker()` is not checked yet.
    virtual bool accepts(const wire::Hello& hello) = 0;
    virtual void link_up(std::size_t peer, const wire::Hello& hello) = 0;
    virtual void link_down(std::size_t peer, std::string_view why) = 0;
    /// These may throw `BrokenLink`.
    virtual void received(std::size_t peer, wire::Status status) = 0;
    virtual void received(std::size_t peer, Frame frame) = 0;
    virtual void received_sample(std::size_t peer, std::string sample) = 0;
  };

  /// Starts to listen. Throws `ConfigError` or `FatalError`.
  Links(zmq::context_t& context, const ClusterOptions& cluster, Listener& listener);

  [[nodiscard]] bool is_up(std::size_t peer) const { return links_[peer].up; }
  /// What is sent to a peer that is down is lost.
  void send(std::size_t peer, const wire::Envelope& envelope);
  void send(std::size_t peer, Frame frame);

  /// Waits until a link or `other` has something to read, or `patience` is over.
  void wait(zmq::socket_ref other, std::chrono::milliseconds patience);
  /// Reads what has arrived, dials, and drops links that are silent.
  void serve();
  /// Lets what was sent leave, for a moment at most.
  void close();

 private:
  struct Link {
    std::unique_ptr<Dialer> dialer;  // to a peer with a lower number
    std::string route;               // on the router, to one with a higher number
    bool up = false;
    Clock::time_point heard;
    Clock::time_point dial_at;
    PieceReader reader;
  };

  zmq::socket_t make_socket(zmq::socket_type type, const Address& address);
  void admit_callers();
  void read_router();
  void read_dialer(std::size_t peer);
  void dial(std::size_t peer);
  void greet(const std::string& route, std::string_view message);
  void take(std::size_t peer, std::string_view message);
  bool route_to(const std::string& route, zmq::message_t message);
  void send(std::size_t peer, zmq::message_t message);
  void drop(std::size_t peer, std::string_view why);

  zmq::context_t& context_;
  const ClusterOptions& cluster_;
  Listener& listener_;
  std::optional<LinkKeys> keys_;
  std::optional<zmq::socket_t> gate_;  // answers ZeroMQ's questions about callers' keys
  zmq::socket_t router_;
  std::vector<Link> links_;
};

}  // namespace freshet::runtime
