#pragma once

#include <chrono>
#include <initializer_list>
#include <stop_token>
#include <string>
#include <string_view>

#include <freshet/operators/elasticsearch/client/dialect.hpp>
#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/topology/backoff.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet::elasticsearch {

/// Blocking requests that share one deadline. Each is repeated until it is answered, so it must be
/// safe to repeat.
class PatientCalls {
 public:
  struct Options {
    std::string subject;  ///< What the requests are about, for messages.
    std::chrono::milliseconds deadline = std::chrono::seconds{10};
    /// Such requests have worked before, so a refusal is an outage and no mistake in the settings.
    bool proven = false;
  };

  PatientCalls(EsTransport& transport, Options options, std::stop_token stop);

  /// A success, or a reply with one of the `expected` statuses. Throws `Unavailable` past the
  /// deadline, and `FatalError` for a mistake.
  HttpResponse call(EsRequest request, std::initializer_list<int> expected = {});

  /// A refusal is no error: the index may exist by now, or come about by the first write to it.
  void create_index(const Dialect& dialect, std::string_view index, std::string definition);

 private:
  EsTransport& transport_;
  Options options_;
  std::stop_token stop_;
  Clock::time_point end_;
  Backoff backoff_{std::chrono::milliseconds{20}, std::chrono::seconds{1}};
};

}  // namespace freshet::elasticsearch
