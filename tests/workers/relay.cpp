#include <freshet/tests/workers/relay.hpp>

#include <array>
#include <stop_token>
#include <utility>
#include <vector>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <freshet/tests/support/port.hpp>

namespace freshet::testing {
namespace {

/// False once either side has closed.
bool pass(int from, int to) {
  std::array<char, 65536> bytes{};
  const ssize_t size = ::recv(from, bytes.data(), bytes.size(), 0);
  return size > 0 && ::send(to, bytes.data(), static_cast<std::size_t>(size), MSG_NOSIGNAL) == size;
}

void carry(const std::stop_token& stop, Descriptor caller, Descriptor server) {
  const std::stop_callback hang_up{stop, [&] { ::shutdown(caller.get(), SHUT_RDWR); }};
  std::array<pollfd, 2> ends{
      {{.fd = caller.get(), .events = POLLIN}, {.fd = server.get(), .events = POLLIN}}};
  const int on = 1;
  for (const pollfd& end : ends) ::setsockopt(end.fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  while (::poll(ends.data(), ends.size(), -1) > 0) {
    if (ends[0].revents != 0 && !pass(caller.get(), server.get())) return;
    if (ends[1].revents != 0 && !pass(server.get(), caller.get())) return;
  }
}

void serve(const std::stop_token& stop, Descriptor listener, std::uint16_t port) {
  const std::stop_callback stop_accepting{stop, [&] { ::shutdown(listener.get(), SHUT_RDWR); }};
  std::vector<std::jthread> connections;
  while (!stop.stop_requested()) {
    Descriptor caller{::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    if (caller.get() >= 0) connections.emplace_back(carry, std::move(caller), connect_to(port));
  }
}

}  // namespace

Relay::Relay(Descriptor listener, std::uint16_t port) : thread_{serve, std::move(listener), port} {}

}  // namespace freshet::testing
