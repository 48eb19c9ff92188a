#include <freshet/runtime/cluster/dialer.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <format>
#include <string>
#include <utility>

namespace freshet::runtime {
namespace {

/// A call that a signal interrupts finds the socket idle and well.
int events_of(zmq::socket_t& socket) {
  int events = ZMQ_POLLOUT;
  std::size_t size = sizeof events;
  zmq_getsockopt(socket.handle(), ZMQ_EVENTS, &events, &size);
  return events;
}

}  // namespace

Dialer::Dialer(zmq::context_t& context, zmq::socket_t socket)
    : refusals_{context, zmq::socket_type::pair}, socket_{std::move(socket)} {
  static std::atomic<std::uint64_t> attempts;
  const std::string endpoint = std::format("inproc://dial-{}", attempts++);
  if (zmq_socket_monitor(socket_.handle(), endpoint.c_str(), ZMQ_EVENT_CLOSED) != 0) {
    throw zmq::error_t{};
  }
  refusals_.connect(endpoint);
}

// An event that finds no reader would block ZeroMQ's I/O thread, so the monitor is ended first.
Dialer::~Dialer() { zmq_socket_monitor(socket_.handle(), nullptr, 0); }

bool Dialer::is_over() {
  // With no queue limit, a socket that cannot send has lost its connection.
  return events_of(socket_) == 0 || (events_of(refusals_) & ZMQ_POLLIN) != 0;
}

}  // namespace freshet::runtime
