#pragma once

#include <string>
#include <string_view>

#include <arpa/inet.h>

namespace freshet {

/// Whether traffic to `host` provably stays on this machine: it is `localhost` or a loopback
/// address, with or without brackets. No name is looked up.
inline bool is_loopback(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const std::string text{host};
  if (in_addr v4{}; inet_pton(AF_INET, text.c_str(), &v4) == 1) return host.starts_with("127.");
  if (in6_addr v6{}; inet_pton(AF_INET6, text.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return host == "localhost";
}

}  // namespace freshet
