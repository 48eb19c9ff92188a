#pragma once

#include <charconv>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace freshet::runtime {

/// Nothing unless all of `text` is a number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  return error == std::errc{} && stop == end ? std::optional{number} : std::nullopt;
}

struct HostPort {
  enum class Kind : std::uint8_t { name, ipv4, ipv6 };

  /// Reads `HOST:PORT`, where an IPv6 address has brackets. It looks no name up, and takes
  /// `localhost` for 127.0.0.1.
  static std::optional<HostPort> parse(std::string_view text);

  /// Without brackets.
  [[nodiscard]] std::string bare_host() const {
    return kind == Kind::ipv6 ? host.substr(1, host.size() - 2) : host;
  }

  std::string host;
  std::uint16_t port = 0;
  Kind kind = Kind::name;
  bool loopback = false;
};

}  // namespace freshet::runtime
