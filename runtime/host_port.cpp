#include <freshet/runtime/host_port.hpp>

#include <arpa/inet.h>

#include <freshet/topology/loopback.hpp>

namespace freshet::runtime {

std::optional<HostPort> HostPort::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const std::optional<std::uint16_t> port = parse_number<std::uint16_t>(text.substr(colon + 1));
  if (colon == std::string_view::npos || colon == 0 || !port) return std::nullopt;
  HostPort address{.host = std::string{text.substr(0, colon)}, .port = *port};
  if (address.host == "localhost") address.host = "127.0.0.1";

  if (address.host.starts_with('[') && address.host.ends_with(']')) {
    address.kind = Kind::ipv6;
    in6_addr v6{};
    if (inet_pton(AF_INET6, address.bare_host().c_str(), &v6) != 1) return std::nullopt;
  } else if (in_addr v4{}; inet_pton(AF_INET, address.host.c_str(), &v4) == 1) {
    address.kind = Kind::ipv4;
  } else if (address.host.find_first_not_of(
                 "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_") !=
             std::string::npos) {
    return std::nullopt;
  }
  address.loopback = is_loopback(address.host);
  return address;
}

}  // namespace freshet::runtime
