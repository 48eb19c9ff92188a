#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/operators/elasticsearch/es_config.hpp>
#include <freshet/operators/elasticsearch/es_query.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/tests/support/fault_proxy.hpp>
#include <freshet/tests/support/search_server.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::testing {

using Texts = std::vector<std::string>;

/// Runs rows through one bolt against the real server, and keeps what comes out.
class QueryRun : public ::testing::Test {
 protected:
  /// Each row is "record's number, then the emitted values", joined by spaces.
  template <class Type, class... Args>
  Report run_bolt(const Fields& fields, const std::vector<Texts>& inputs,
                  const Args&... arguments) {
    rows.clear();
    TopologyBuilder builder;
    builder.spout("inputs", fields, [&, at = 0UZ](SpoutEmitter& out) mutable {
      for (; at < inputs.size(); ++at) {
        out.emit(std::vector<Value>(inputs[at].begin(), inputs[at].end()), at);
      }
      return Next::finished;
    });
    builder.bolt<Type>("ask", EsConfig{url}, arguments...).parallelism(parallelism).from("inputs");
    builder
        .bolt("keep",
              [this](const Tuple& tuple) {
                std::string& row = rows.emplace_back(std::to_string(tuple.origin().sequence));
                for (const Value value : tuple.values()) row += ' ' + value.to_string();
              })
        .from("ask");
    const TempDir state;
    return run(builder.build("test"),
               {.state_dir = state.path(), .handle_signals = false, .on_progress = on_progress});
  }

  /// Each task keeps its inputs' order, and parallel tasks interleave.
  void expect_rows(Texts expected) {
    if (parallelism > 1) {
      std::ranges::sort(rows);
      std::ranges::sort(expected);
    }
    EXPECT_EQ(rows.size(), expected.size());
    const auto [got, wanted] = std::ranges::mismatch(rows, expected);
    if (got != rows.end() && wanted != expected.end()) {
      EXPECT_EQ(*got, *wanted);
    }
  }

  /// Calls `repair` once a task says that it is waiting for `reason`.
  void when_waiting_for(std::string reason, std::function<void()> repair) {
    on_progress = [this, reason = std::move(reason),
                   repair = std::move(repair)](const Report& now) {
      for (const Report::Component& component : now.components) {
        if (component.waiting.contains(reason) && !std::exchange(repaired, true)) repair();
      }
    };
  }

  /// Spoils about one request in three, at times with one of the `misleading` bodies.
  static FaultScript faults(std::uint32_t seed, Texts misleading) {
    return [random = std::minstd_rand{seed},
            misleading = std::move(misleading)](const HttpRequest& request) mutable -> Fault {
      if (request.method != "POST") return fault::Pass{};
      const std::size_t draw = random() % 21;
      if (draw == 0) return fault::Close{};
      if (draw == 1) return fault::DropReply{};
      if (draw == 2) return fault::bad_gateway();
      if (draw == 3) return fault::server_error(429, "rejected_execution_exception", "busy");
      if (draw == 4) return fault::Delay{.after = std::chrono::milliseconds{40}};
      if (draw < 7) return fault::Answer{.body = misleading[random() % misleading.size()]};
      return fault::Pass{};
    };
  }

  static EsQueryOptions small_requests() {
    using std::chrono::milliseconds;
    return {.requests = {.max_items = 25,
                         .first_backoff = milliseconds{2},
                         .longest_backoff = milliseconds{20}}};
  }

  SearchServer server;
  std::string url = server.url();
  std::size_t parallelism = 1;
  std::function<void(const Report&)> on_progress;
  bool repaired = false;
  Texts rows;
};

}  // namespace freshet::testing
