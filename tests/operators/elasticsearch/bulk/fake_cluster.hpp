#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <freshet/operators/elasticsearch/es_index_bolt.hpp>
#include <freshet/tests/simulation/model/replies.hpp>
#include <freshet/tests/support/bulk_items.hpp>
#include <freshet/topology/bolt_harness.hpp>

namespace freshet::testing {

/// An index bolt in a harness, whose requests wait for the test to answer them.
class FakeCluster {
 public:
  struct Request {
    std::string path;
    std::string body;
    std::vector<SentItem> items;
    EsCallback done;
  };

  // To be set before `start`.
  EsIndexOptions options;
  BoltHarness::Options setting;
  ServerInfo server;
  std::string index_settings;  ///< Flat. By default the server does not say.

  std::deque<Request> pending;           ///< Bulk requests, oldest first.
  std::vector<std::string> other_paths;  ///< Other requests are answered at once.
  std::optional<BoltHarness> bolt;

  /// The default input is `source`, `id` and `action`, for the index "things".
  void start() { start(DefaultEsTupleMapper{"things"}, {"source", "id", "action"}); }
  template <class Mapper>
  void start(Mapper mapper, Fields fields) {
    options.transport = [this] { return transport(); };
    bolt.emplace(std::make_unique<EsIndexBolt>(EsConfig{}, std::move(mapper), options),
                 std::move(fields), setting);
  }

  /// Feeds the default input with the document {"v":version}.
  std::size_t write(Value id, int version = 0, const char* action = "index",
                    std::optional<std::uint64_t> sequence = std::nullopt);

  /// What a pending request holds, each as "index a 1": the action, the id and any version.
  [[nodiscard]] std::vector<std::string> sent(std::size_t request = 0) const;

  /// Answers a pending request, and lets the bolt react.
  void respond(EsResult result, std::size_t request = 0);
  /// With no `outcomes`, all items are done.
  void answer(std::vector<std::string> outcomes = {}, std::size_t request = 0);
  /// Answers with success, and lets time pass, until no tuple is held.
  void drain();

 private:
  class Transport;
  std::unique_ptr<EsTransport> transport();
};

}  // namespace freshet::testing
