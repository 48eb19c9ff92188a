// ZeroMQ's sockets on top of the simulated network; see system_calls.cpp. Its messages stay real.

#include <algorithm>
#include <cerrno>
#include <span>

#include <freshet/tests/simulation/machine/network.hpp>

namespace freshet::simulation {
namespace {

using Socket = Network::Socket;

bool last_part_had_more = false;

Socket& socket_of(const zmq_pollitem_t& item) { return *static_cast<Socket*>(item.socket); }

Clock::duration patience_of(long milliseconds) {
  return milliseconds < 0 ? Clock::duration::max() : std::chrono::milliseconds{milliseconds};
}

/// True if one of the sockets has something to read.
bool await_any(std::span<const zmq_pollitem_t> items, Clock::duration patience) {
  Scheduler& scheduler = Scheduler::current();
  const auto ready = [&] {
    return std::ranges::any_of(items, [](auto item) { return !socket_of(item).received.empty(); });
  };
  scheduler.tick();
  if (ready() || patience == Clock::duration::zero()) return ready();
  for (const zmq_pollitem_t& item : items) socket_of(item).reader = items.data();
  scheduler.wait(items.data(), patience == Clock::duration::max() ? Scheduler::never
                                                                  : scheduler.now() + patience);
  for (const zmq_pollitem_t& item : items) socket_of(item).reader = nullptr;
  return ready();
}

int fail_with(int error) {
  errno = error;
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage)
extern "C" {

void* __wrap_zmq_ctx_new() { return &Network::current(); }
int __wrap_zmq_ctx_set() { return 0; }
int __wrap_zmq_ctx_term() { return 0; }

void* __wrap_zmq_socket(Network& network, int type) { return &network.open(type); }
int __wrap_zmq_close(Socket& socket) {
  Network::current().close(socket);
  return 0;
}
int __wrap_zmq_bind(Socket& socket, const char* endpoint) {
  Network::current().bind(socket, endpoint);
  return 0;
}
int __wrap_zmq_connect(Socket& socket, const char* endpoint) {
  Network::current().connect(socket, endpoint);
  return 0;
}
/// A refused connection shows in the socket's own events here, so its monitor has nothing to say.
int __wrap_zmq_socket_monitor() { return 0; }

int __wrap_zmq_setsockopt(Socket& socket, int option, const int* value) {
  if (option == ZMQ_RCVTIMEO) socket.patience = patience_of(*value);
  if (option == ZMQ_LINGER) socket.lingers = *value != 0;
  return 0;
}
int __wrap_zmq_getsockopt(const Socket& socket, int option, int* value) {
  if (option != ZMQ_EVENTS) return fail_with(EINVAL);
  const bool connected = socket.connection != nullptr && !socket.connection->to_dealer.ended;
  *value = (socket.received.empty() ? 0 : ZMQ_POLLIN) | (connected ? ZMQ_POLLOUT : 0);
  return 0;
}

int __wrap_zmq_msg_send(zmq_msg_t* message, Socket& socket, int flags) {
  zmq::message_t content;
  zmq_msg_move(content.handle(), message);
  const bool sent = Network::current().send(socket, std::move(content), (flags & ZMQ_SNDMORE) != 0);
  return sent ? 0 : fail_with(EHOSTUNREACH);
}
int __wrap_zmq_msg_recv(zmq_msg_t* message, Socket& socket, int flags) {
  const zmq_pollitem_t item{.socket = &socket};
  const Clock::duration patience =
      (flags & ZMQ_DONTWAIT) != 0 ? Clock::duration{} : socket.patience;
  if (!await_any({&item, 1}, patience)) return fail_with(EAGAIN);
  zmq_msg_move(message, socket.received.front().content.handle());
  last_part_had_more = socket.received.front().more;
  socket.received.pop_front();
  return 0;
}
/// The runtime asks straight after it has received.
int __wrap_zmq_msg_more() { return last_part_had_more ? 1 : 0; }
int __wrap_zmq_poll(const zmq_pollitem_t* items, int count, long milliseconds) {
  return await_any({items, static_cast<std::size_t>(count)}, patience_of(milliseconds)) ? 1 : 0;
}
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

}  // namespace freshet::simulation
