#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include <freshet/operators/elasticsearch/client/server_info.hpp>
#include <freshet/operators/http/message.hpp>
#include <freshet/operators/http/url.hpp>

namespace freshet {

struct EsRequest {
  HttpMethod method = HttpMethod::get;
  /// Starts with a slash and includes the query. Put names and values through `percent_encode`.
  std::string path = "/";
  /// Sent without a copy, and let go before the callback runs. May be null.
  std::shared_ptr<const std::string> body;
  std::string content_type = "application/json";
  /// In place of `EsOptions::request_timeout`.
  std::optional<std::chrono::milliseconds> timeout;
};

using EsResult = HttpResult;
using EsCallback = std::move_only_function<void(EsResult)>;

/// The way to a cluster. Safe from any thread.
class EsTransport {
 public:
  EsTransport() = default;
  EsTransport(const EsTransport&) = delete;
  EsTransport& operator=(const EsTransport&) = delete;
  /// Abandons the requests in flight. No callback runs once it has returned.
  virtual ~EsTransport() = default;

  /// The check at start-up. It blocks while the cluster says that it is busy, and throws
  /// `FatalError` for a mistake, or when `stop` is requested.
  virtual ServerInfo connect(std::stop_token stop = {}) = 0;

  /// Makes one attempt and returns at once. `done` runs later, on the transport's own thread, and
  /// must not block or throw.
  virtual void send(EsRequest request, EsCallback done) = 0;

  /// `send`, waiting for the result or for `stop`. Not to be called from a callback.
  EsResult call(EsRequest request, const std::stop_token& stop = {});
};

/// A failed reply in one short line, be its body a JSON error or a proxy's HTML page:
/// "HTTP 404 index_not_found_exception: no such index [logs]".
std::string describe(const HttpResponse& response);

}  // namespace freshet
