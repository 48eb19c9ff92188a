#include <freshet/tests/support/port.hpp>

#include <netinet/in.h>
#include <sys/socket.h>

namespace freshet::testing {
namespace {

sockaddr_in loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

Descriptor tcp_socket() {
  return Descriptor{checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")};
}

// With SO_REUSEADDR, Linux lets sockets share a port so long as only one of them listens.
Descriptor bound_socket(std::uint16_t port) {
  auto socket = tcp_socket();
  const int on = 1;
  checked(::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "setsockopt");
  const auto address = loopback(port);
  checked(::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "bind");
  return socket;
}

std::uint16_t local_port(const Descriptor& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  checked(::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  return ntohs(address.sin_port);
}

}  // namespace

ReservedPort::ReservedPort() : socket_(bound_socket(0)), number_(local_port(socket_)) {}

std::string ReservedPort::address() const { return "127.0.0.1:" + std::to_string(number_); }

std::string ReservedPort::url() const { return "http://" + address(); }

Descriptor ReservedPort::listen() const {
  auto socket = bound_socket(number_);
  checked(::listen(socket.get(), SOMAXCONN), "listen");
  return socket;
}

Descriptor connect_to(std::uint16_t port) {
  auto socket = tcp_socket();
  const auto address = loopback(port);
  checked(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "connect");
  return socket;
}

bool is_listening(std::uint16_t port) {
  try {
    connect_to(port);
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace freshet::testing
