#pragma once

// Blocking HTTP/1.1 on loopback. It shares no code with Freshet's client, so it can check that one.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <freshet/tests/support/descriptor.hpp>

namespace freshet::testing {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  std::string method = "GET";
  std::string target = "/";  ///< Path and query, as sent.
  HttpHeaders headers;
  std::string body;  ///< As sent, so perhaps compressed.

  /// The first header of that name, in any case.
  [[nodiscard]] std::optional<std::string> header(std::string_view name) const;
  [[nodiscard]] std::string_view path() const;
  [[nodiscard]] bool is_bulk() const { return path().ends_with("/_bulk"); }
  /// The body with any gzip encoding undone.
  [[nodiscard]] std::string plain_body() const;
};

struct HttpResponse {
  int status = 200;
  HttpHeaders headers;
  std::string body;

  [[nodiscard]] std::optional<std::string> header(std::string_view name) const;
};

/// One end of a connection. Sending sets Content-Length, and a JSON Content-Type if a body has
/// none. Every call throws std::runtime_error if the connection breaks.
class HttpConnection {
 public:
  /// The server's end of an accepted socket.
  explicit HttpConnection(Descriptor socket);
  /// Connects to "http://127.0.0.1:PORT". A call fails after a long silence.
  explicit HttpConnection(std::string_view url);

  HttpResponse call(const HttpRequest& request);

  /// Reads the next request, reusing the storage of `request`. False if the client has left.
  bool receive(HttpRequest& request);
  void reply(const HttpRequest& request, const HttpResponse& response);
  /// Discards input until the other end closes or `shut_down` is called.
  void wait_for_close();

  /// Ends the connection, and any call that is blocked on it. Safe from any thread.
  void shut_down();

 private:
  Descriptor socket_;
  std::string host_;
  std::string unparsed_;
};

/// One request on a connection of its own to the server at "http://127.0.0.1:PORT".
HttpResponse http_call(std::string_view url, const HttpRequest& request);

/// The port of "http://127.0.0.1:PORT" or "http://localhost:PORT". Throws for any other host.
std::uint16_t loopback_port(std::string_view url);

}  // namespace freshet::testing
