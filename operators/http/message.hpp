#pragma once

#include <chrono>
#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace freshet {

enum class HttpMethod : std::uint8_t { get, head, post, put, del };

/// As it is written in a request: "GET".
std::string_view to_string(HttpMethod method);

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

/// Whatever the server answered, errors and redirects included.
struct HttpResponse {
  int status = 0;
  std::string body;
  HttpHeaders headers;

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
  /// The first header of that name, in any case.
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const;
  /// How long the server asks to be left alone, from Retry-After in seconds or as a date.
  [[nodiscard]] std::optional<std::chrono::seconds> retry_after() const;
};

/// Why there is no answer.
struct HttpError {
  enum class Kind : std::uint8_t {
    invalid_request,  ///< It cannot be sent: a line break in a header, or an unreadable secret.
    unreachable,      ///< No connection could be made.
    tls,              ///< One side refused the other's certificate, or the peer does not speak TLS.
    timeout,
    connection_lost,
    not_http,  ///< What came back is no HTTP reply.
    reply_too_large,
    cancelled,
  };

  Kind kind = Kind::unreachable;
  /// One line that names the server and the cause, and holds no secret.
  std::string message;
  /// Some of the request may have reached a server, which may yet act on it.
  bool may_have_landed = false;
};

using HttpResult = std::expected<HttpResponse, HttpError>;

}  // namespace freshet
