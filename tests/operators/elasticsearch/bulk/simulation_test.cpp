// The real bolt between a simulated source and a simulated server, both as hostile as they may be.

#include <chrono>
#include <cstdint>
#include <format>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <freshet/tests/simulation/model/model_server.hpp>
#include <freshet/topology/json/json_builder.hpp>

#include "fake_cluster.hpp"

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using Fate = BoltHarness::Fate;

struct Record {
  std::string action;
  std::string id;
  Json source;
};

/// By id.
std::map<std::string, std::string> documents_in(const ModelServer& server) {
  std::map<std::string, std::string> documents;
  for (const auto& [id, source] : server.documents("things")) {
    std::map<std::string, std::string_view> members;
    for (const auto& [name, value] : source.view().members()) members[name] = value.text();
    documents[id] = std::format("{}", members);
  }
  return documents;
}

EsRequest bulk_of(std::string body) {
  return {.method = HttpMethod::post,
          .path = "/things/_bulk",
          .body = std::make_shared<const std::string>(std::move(body))};
}

/// The records, applied one after another.
ModelServer model_of(const std::vector<Record>& records) {
  std::string body;
  for (const auto& [action, id, source] : records) {
    const bool upserts = action == "upsert";
    body += std::format("{{\"{}\":{{\"_id\":\"{}\"}}}}\n", upserts ? "update" : action, id);
    if (action == "delete") continue;
    JsonObject update = JsonObject{}.add("doc", source.view());
    if (upserts) update.add("doc_as_upsert", true);
    body += (upserts || action == "update" ? update.text() : source.text()) + '\n';
  }
  ModelServer server;
  server.handle(bulk_of(body), [] { return false; });
  return server;
}

struct Scenario {
  Order order;
  std::vector<std::string> actions;
  bool rewinds;
};

class Simulation {
 public:
  Simulation(Scenario scenario, unsigned seed) : scenario_{std::move(scenario)}, random_{seed} {
    const std::size_t ids = 1 + pick(12);
    for (std::size_t at = 0; at < 120; ++at) {
      const std::string& action = scenario_.actions[pick(scenario_.actions.size())];
      JsonObject source = JsonObject{}.add(std::to_string(pick(3)), at);
      if (pick(8) == 0) source.add(ModelServer::unmappable_member, true);
      records_.emplace_back(action, std::to_string(pick(ids)), Json{source});
    }
    cluster_.setting.order = scenario_.order;
    cluster_.options = {.requests = {.max_items = 1 + pick(20), .longest_backoff = 200ms},
                        .buffer_bytes = 20'000,
                        .grace_period = grace};
    if (pick(3) > 0) cluster_.index_settings = "{}";
    cluster_.start();
  }

  void run() {
    BoltHarness& bolt = *cluster_.bolt;
    for (int step = 0; prefix_ < records_.size(); ++step) {
      ASSERT_LT(step, 100'000) << "stuck at record " << prefix_ << ": " << bolt.waiting();
      const std::size_t choice = pick(100);
      if (choice < 45) {
        feed();
      } else if (choice < 70) {
        serve();
      } else if (choice < 75) {
        bolt.idle();
      } else if (choice < 99) {
        pass(std::chrono::milliseconds{pick(100)});
      } else if (scenario_.rewinds && pick(3) == 0) {
        bolt.rewind();
        inputs_.clear();
      }
      advance_prefix();
      ASSERT_NO_FATAL_FAILURE(check_requests());
    }
    pass(grace);

    EXPECT_EQ(documents_in(server_), documents_in(model_of(records_)));
    // A bad record may be skipped in one epoch and rejected in the next.
    const std::size_t counted =
        bolt.counter("indexed") + bolt.counter("deleted") + bolt.counter("skipped") + rejected_;
    EXPECT_GE(counted, records_.size());
    EXPECT_LE(counted, records_.size() + (scenario_.rewinds ? rejected_ : 0));
  }

 private:
  static constexpr auto grace = 300ms;

  std::size_t pick(std::size_t choices) { return random_() % choices; }

  void feed() {
    if (cluster_.bolt->full()) return;
    std::size_t overtaken = scenario_.order == Order::mixed ? pick(8) : 0;
    std::size_t next = prefix_;
    while (inputs_.contains(next) || overtaken-- > 0) ++next;
    if (next >= records_.size()) return;
    const Record& record = records_[next];
    inputs_[next] = cluster_.bolt->feed({record.source.view(), record.id, record.action}, next);
  }

  freshet::HttpResponse execute(const EsRequest& request) {
    return server_.handle(request, [this] { return pick(6) == 0; });
  }

  void serve() {
    if (cluster_.pending.empty()) return;
    const std::size_t request = pick(cluster_.pending.size());
    const EsRequest bulk = bulk_of(cluster_.pending[request].body);
    const std::size_t fault = pick(16);
    if (fault == 0) {
      cluster_.respond(unreachable(), request);
    } else if (fault == 1 && cluster_.pending[request].items.size() > 1) {
      cluster_.respond(pick(4) == 0 ? refusal(413, "") : refusal(400, "parse_exception"), request);
    } else if (fault == 2) {
      execute(bulk);
      cluster_.respond(no_reply(), request);
    } else if (fault == 3) {
      late_.emplace(cluster_.bolt->now() + (grace * pick(100) / 100), bulk);
      cluster_.respond(no_reply(), request);
    } else {
      cluster_.respond(execute(bulk), request);
    }
  }

  void pass(Clock::duration time) {
    const Clock::time_point end = cluster_.bolt->now() + time;
    for (; !late_.empty() && late_.begin()->first <= end; late_.erase(late_.begin())) {
      execute(late_.begin()->second);
    }
    cluster_.bolt->advance(time);
  }

  void advance_prefix() {
    for (; inputs_.contains(prefix_); ++prefix_) {
      const Fate fate = cluster_.bolt->fate(inputs_[prefix_]);
      ASSERT_NE(fate, Fate::failed);
      if (fate == Fate::held) break;
      if (fate == Fate::rejected) ++rejected_;
    }
    cluster_.bolt->set_acked_prefix(prefix_);
  }

  void check_requests() const {
    std::map<std::string, const FakeCluster::Request*> carriers;
    for (const FakeCluster::Request& request : cluster_.pending) {
      for (const SentItem& sent : request.items) {
        ASSERT_EQ(carriers.emplace(sent.id, &request).first->second, &request)
            << "document " << sent.id << " is in two requests";
      }
    }
  }

  Scenario scenario_;
  std::mt19937 random_;
  std::vector<Record> records_;
  FakeCluster cluster_;
  ModelServer server_;
  std::multimap<Clock::time_point, EsRequest> late_;
  std::map<std::size_t, std::size_t> inputs_;  // by sequence, of this epoch
  std::size_t prefix_ = 0;
  std::size_t rejected_ = 0;
};

void simulate(const Scenario& scenario) {
  for (unsigned seed = 1; seed <= 150 && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Simulation{scenario, seed}.run();
  }
}

TEST(SimulatedFaults, LeaveTheInputAppliedInOrder) {
  simulate({Order::kept, {"index", "delete", "upsert", "upsert", "create"}, true});
}

TEST(SimulatedFaults, LeaveTheInputAppliedInOrderThoughReplacedWritesAreNotSent) {
  simulate({Order::kept, {"index", "index", "index", "delete"}, true});
}

TEST(SimulatedFaults, LeaveEvenPlainUpdatesExactWhileTheSourceDoesNotRewind) {
  simulate({Order::by_key, {"index", "delete", "upsert", "create", "update", "update"}, false});
}

TEST(SimulatedFaults, LeaveTheInputAppliedInOrderThoughItArrivesInAnother) {
  simulate({Order::mixed, {"index", "index", "delete"}, true});
}

}  // namespace
}  // namespace freshet::testing
