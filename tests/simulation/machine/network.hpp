#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <map>
#include <string>
#include <utility>

#include <zmq.hpp>

#include <freshet/tests/simulation/machine/scheduler.hpp>

namespace freshet::simulation {

/// ZeroMQ, as far as the runtime uses it: `inproc` pipes, and routers and dealers over connections
/// that are never made again. A connection delivers a prefix of what was sent, in order and late.
class Network {
 public:
  struct Part {
    zmq::message_t content;
    bool more = false;
  };
  struct Connection;

  struct Socket {
    Process* process;
    int type;
    Clock::duration patience = Clock::duration::max();
    bool lingers = false;
    bool closed = false;
    std::deque<Part> received;
    const void* reader = nullptr;      ///< The signal that a thread waits for meanwhile.
    Socket* pipe = nullptr;            ///< Of an `inproc` writer.
    Connection* connection = nullptr;  ///< Of a dealer; of a router, for its next part.
  };

  struct Connection {
    /// The way to one end.
    struct Way {
      Socket* socket = nullptr;
      Clock::time_point last_arrival;
      bool cut = false;    ///< Nothing arrives any more.
      bool ended = false;  ///< The socket knows that the connection is over.
    };

    std::size_t route;
    std::array<std::size_t, 2> hosts;
    Way to_dealer;
    Way to_router;
  };

  explicit Network(Scheduler& scheduler);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  /// There is one at a time.
  static Network& current();
  /// Where the worker on `host` listens.
  static std::string address_of(std::size_t host);

  Socket& open(int type);
  void close(Socket& socket);
  void bind(Socket& socket, const std::string& endpoint);
  void connect(Socket& socket, const std::string& endpoint);
  /// False if the peer is known to be gone.
  bool send(Socket& socket, zmq::message_t content, bool more);
  /// Whether `process` has listened for its peers, and no longer does.
  [[nodiscard]] bool has_left(const Process& process) const;

  // Faults.

  /// Loses what is on its way over one connection, in one direction or both, and all that follows.
  /// The ends may or may not be told. False if there is none.
  bool cut_a_connection();
  /// Holds back all that goes to or from `host`.
  void isolate(std::size_t host, Clock::time_point until) { isolated_until_[host] = until; }
  void close_all_of(const Process& process);

 private:
  void transmit(Connection& connection, Connection::Way& way, Callback arrive);
  void end(Connection& connection, Connection::Way& way);
  void deliver(Socket& socket, Part part);

  Scheduler& scheduler_;
  Random& random_;
  Clock::duration latency_;
  std::deque<Socket> sockets_;
  std::deque<Connection> connections_;
  std::map<std::pair<const Process*, std::string>, Socket*> pipes_;
  std::map<std::size_t, Socket*> routers_;  // by host
  std::map<std::size_t, Clock::time_point> isolated_until_;
};

}  // namespace freshet::simulation
