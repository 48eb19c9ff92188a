#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/operators/http/auth.hpp>

namespace freshet {

/// Where a connection goes.
struct HttpOrigin {
  bool tls = false;
  std::string host;  ///< A name or an IP address, without brackets.
  std::uint16_t port = 0;

  /// "host:port" as in a Host header, which leaves out the scheme's own port.
  [[nodiscard]] std::string authority() const;
  /// "https://host:port"
  [[nodiscard]] std::string display() const;

  friend auto operator<=>(const HttpOrigin&, const HttpOrigin&) = default;
};

struct Url {
  HttpOrigin origin;
  std::string path;   ///< Percent-encoded. Empty, or starts with a slash.
  std::string query;  ///< Percent-encoded, without the question mark.
  std::optional<BasicAuth> credentials;

  /// Reads an http or https URL. Text without a scheme is http, on `bare_port` if it names no port.
  /// Throws `ConfigError`, which never quotes `text`: a malformed URL can hide a password anywhere.
  static Url parse(std::string_view text, std::uint16_t bare_port = 80);

  /// Without the credentials and the query, which may hold a token.
  [[nodiscard]] std::string display() const { return origin.display() + path; }
};

/// Makes any text safe as one path segment or as one query value.
std::string percent_encode(std::string_view text);
/// Text with a broken escape is returned as it is.
std::string percent_decode(std::string_view text);

}  // namespace freshet
