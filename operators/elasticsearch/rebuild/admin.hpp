#pragma once

#include <chrono>
#include <initializer_list>
#include <memory>
#include <stop_token>
#include <string>

#include <freshet/operators/elasticsearch/client/dialect.hpp>
#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/topology/json/json.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet::elasticsearch {

/// Blocking requests that manage indices. Each is repeated until it is answered, so it must be safe
/// to repeat. Copies share the connection.
class Admin {
 public:
  struct Request {
    HttpMethod method = HttpMethod::get;
    std::string path;
    std::string body;
    /// After this, it is sent again.
    std::chrono::milliseconds timeout = std::chrono::seconds{60};
  };
  struct Reply {
    int status = 0;
    Json body;
    std::string summary;  ///< For a message, unless it is a success.

    [[nodiscard]] bool ok() const { return status / 100 == 2; }
  };

  /// Checks the connection. `subject` is what the requests are about, for messages.
  Admin(EsConfig cluster, std::string subject, std::stop_token stop);

  /// One that throws `Unavailable` after a few seconds, in place of waiting out an outage.
  [[nodiscard]] Admin hurried(std::stop_token stop) const;

  /// A success, or a reply with one of the `expected` statuses. Else it throws `FatalError`.
  Reply call(const Request& request, std::initializer_list<int> expected = {}) const;

  [[nodiscard]] const Dialect& dialect() const { return dialect_; }
  [[nodiscard]] const std::stop_token& stop() const { return stop_; }

 private:
  std::shared_ptr<EsClient> client_;
  Dialect dialect_;
  std::string subject_;
  std::stop_token stop_;
  bool hurried_ = false;
};

/// Throws `FatalError` if a stop is requested.
void pause(Clock::duration time, const std::stop_token& stop);

/// "/NAME" and then `rest`.
std::string path_of(std::string_view name, std::string_view rest = {});

}  // namespace freshet::elasticsearch
