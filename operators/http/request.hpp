#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <freshet/operators/http/auth.hpp>
#include <freshet/operators/http/message.hpp>
#include <freshet/operators/http/options.hpp>
#include <freshet/operators/http/url.hpp>

namespace freshet::http {

struct Request {
  HttpMethod method = HttpMethod::get;
  HttpOrigin origin;
  std::string target = "/";                 ///< Path and query, percent-encoded.
  std::shared_ptr<const std::string> body;  ///< May be null.
  std::string content_type = "application/json";
  HttpAuth auth;
  /// From the request's first byte to the reply's last.
  std::chrono::milliseconds timeout = std::chrono::minutes{1};
  /// If set, it is asked on the I/O thread before each write, and false breaks the request off.
  std::function<bool()> may_send;
};

/// A request as it goes on the wire.
struct WireRequest {
  std::string head;
  std::shared_ptr<const std::string> body;  ///< May be null.
  std::vector<std::string> secrets;         ///< As they stand in `head`.

  /// Blanks the secrets in `text`. Error pages quote requests: AWS's quote the session token.
  void redact(std::string& text) const;
};

/// Compresses, reads the secrets and signs. Throws `ConfigError` if the request cannot be sent.
WireRequest to_wire(const Request& request, const HttpOptions& options);

}  // namespace freshet::http
