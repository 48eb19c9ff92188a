// The real bolt between a simulated source and a simulated server, both as hostile as they may be.

#include <chrono>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <freshet/topology/json/json_builder.hpp>

#include "fake_cluster.hpp"

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using Fate = BoltHarness::Fate;

struct Record {
  std::string action;
  std::string id;
  std::string field;  ///< The one member that it sets.
  std::size_t version = 0;
  bool bad = false;
};

/// What an index does with one write after another.
struct Model {
  std::map<std::string, std::map<std::string, std::size_t>> documents;

  std::string apply(const Record& record) {
    const bool exists = documents.contains(record.id);
    if (record.action == "update" && !exists) return item::error(404, "document_missing_exception");
    if (record.bad) return item::unmappable;
    if (record.action == "create" && exists) return item::conflict;
    if (record.action == "index" || record.action == "delete") documents.erase(record.id);
    if (record.action != "delete") documents[record.id][record.field] = record.version;
    return item::done;
  }
};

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
      records_.push_back({.action = action,
                          .id = std::to_string(pick(ids)),
                          .field = std::to_string(pick(3)),
                          .version = at,
                          .bad = action != "delete" && pick(8) == 0});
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

    Model expected;
    for (const Record& record : records_) expected.apply(record);
    EXPECT_EQ(index_.documents, expected.documents);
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
    inputs_[next] = cluster_.bolt->feed(
        {JsonObject{}.add("v", record.version), record.id, record.action}, next);
  }

  std::vector<Record> records_in(const FakeCluster::Request& request) const {
    std::vector<Record> records;
    for (const SentItem& sent : request.items) {
      if (sent.action == "delete") {
        records.push_back({.action = sent.action, .id = sent.id});
      } else {
        const Json source = Json::parse(sent.source);
        const auto version = source[sent.action == "update" ? "doc.v" : "v"].as_integer();
        records.push_back(records_.at(static_cast<std::size_t>(version)));
      }
    }
    return records;
  }

  std::vector<std::string> execute(const std::vector<Record>& records) {
    std::vector<std::string> outcomes;
    outcomes.reserve(records.size());
    for (const Record& record : records) {
      outcomes.push_back(pick(6) == 0 ? item::throttled : index_.apply(record));
    }
    return outcomes;
  }

  void serve() {
    if (cluster_.pending.empty()) return;
    const std::size_t request = pick(cluster_.pending.size());
    const std::vector<Record> records = records_in(cluster_.pending[request]);
    const std::size_t fault = pick(16);
    if (fault == 0) {
      cluster_.respond(unreachable(), request);
    } else if (fault == 1 && records.size() > 1) {
      cluster_.respond(pick(4) == 0 ? refusal(413, "") : refusal(400, "parse_exception"), request);
    } else if (fault == 2) {
      execute(records);
      cluster_.respond(no_reply(), request);
    } else if (fault == 3) {
      late_.emplace(cluster_.bolt->now() + (grace * pick(100) / 100), records);
      cluster_.respond(no_reply(), request);
    } else {
      cluster_.answer(execute(records), request);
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
  Model index_;
  std::multimap<Clock::time_point, std::vector<Record>> late_;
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
