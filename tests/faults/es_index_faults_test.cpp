// The index bolt in a running topology, with a faulty network between it and the real server.

#include <atomic>
#include <chrono>
#include <format>
#include <map>
#include <random>
#include <stop_token>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/operators/elasticsearch/es_index_bolt.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/tests/support/fault_proxy.hpp>
#include <freshet/tests/support/search_server.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::SizeIs;

const Fields fields{"action", "id", "source"};

struct Record {
  std::string action;
  std::string id;
  std::string source;
};

class EsIndexFaults : public ::testing::Test {
 protected:
  /// Makes `records`, and in `expected` what they leave when applied in order.
  void generate(std::size_t count, const std::vector<std::string>& actions) {
    std::mt19937 random{7};
    for (std::size_t at = 0; at < count; ++at) {
      const Record& record =
          records.emplace_back(actions[random() % actions.size()],
                               std::to_string(random() % (at % 2 == 0 ? 5 : count / 4)),
                               std::format(R"({{"n":{}}})", at));
      if (record.action == "delete") {
        expected.erase(record.id);
      } else if (record.action != "create" || !expected.contains(record.id)) {
        expected[record.id] = record.source;
      }
    }
  }

  void add_spout() {
    builder.spout("records", fields, [this, at = 0UZ](SpoutEmitter& out) mutable {
      const Record& record = records[at];
      out.emit({record.action, record.id.empty() ? Value{} : record.id, record.source}, at);
      return ++at < records.size() ? Next::more : Next::finished;
    });
  }

  Report index_from(const char* source) {
    builder.bolt<EsIndexBolt>("index", es, DefaultEsTupleMapper{index}, options)
        .parallelism(2)
        .from(source);
    const Report report = run(builder.build("test"), run_options);
    proxy.release();
    return report;
  }

  void expect_exact(const Report& report) {
    EXPECT_EQ(report.exit_status(), 0) << report.error;
    EXPECT_GT(proxy.fault_count(), 0);
    EXPECT_EQ(report.total("indexed") + report.total("deleted") + report.total("skipped"),
              records.size());
    EXPECT_EQ(server.documents(index), expected);
  }

  SearchServer server;
  TempDir state;
  std::string index = server.create_index(R"({"properties":{"n":{"type":"long"}}})");
  FaultProxy proxy{server.url(), random_faults(1, {.longest_delay = 20ms})};
  EsConfig es{proxy.url()};
  EsIndexOptions options{
      .requests = {.max_items = 200, .first_backoff = 2ms, .longest_backoff = 20ms},
      .grace_period = 400ms};
  RunOptions run_options{.state_dir = state.path(), .handle_signals = false};
  TopologyBuilder builder;
  std::vector<Record> records;
  std::map<std::string, std::string> expected;
};

TEST_F(EsIndexFaults, TheIndexIsTheInputAppliedInOrder) {
  generate(1500, {"index", "index", "upsert", "delete"});
  add_spout();
  expect_exact(index_from("records"));
}

TEST_F(EsIndexFaults, AlsoBehindShuffledBoltsThatFail) {
  generate(3000, {"index", "index", "delete"});
  add_spout();
  std::atomic<int> calls = 0;
  const auto pass_on = [&](const Tuple& input, Emitter& out) {
    if (const int call = ++calls; call == 2500 || call == 5000) throw Unavailable{"a hiccup"};
    out.emit({input[0], input[1], input[2]});
  };
  builder.bolt("first", fields, pass_on).parallelism(3).shuffle_grouping("records");
  builder.bolt("second", fields, pass_on).parallelism(2).shuffle_grouping("first");
  const Report report = index_from("second");
  EXPECT_GT(report.total("rewinds"), 0);
  expect_exact(report);
}

TEST_F(EsIndexFaults, RecordsWithoutIdsAreNotDoubled) {
  records.assign(3000, {.action = "index", .source = R"({"n":1})"});
  add_spout();
  EXPECT_EQ(index_from("records").total("indexed"), 3000);
  EXPECT_GT(proxy.fault_count(), 0);
  EXPECT_THAT(server.documents(index), SizeIs(3000));
}

TEST_F(EsIndexFaults, ARequestThatLandsLateUndoesNothing) {
  records = {{"index", "a", R"({"n":1})"}, {"index", "a", R"({"n":2})"}};
  expected = {{"a", R"({"n":2})"}};
  options.requests.max_items = 1;
  options.grace_period = 1s;
  proxy.set_script([first = true](const HttpRequest& request) mutable -> Fault {
    if (request.is_bulk() && std::exchange(first, false)) return fault::Late{.after = 300ms};
    return fault::Pass{};
  });
  add_spout();
  expect_exact(index_from("records"));
}

TEST_F(EsIndexFaults, ARequestThatIsNeverAnsweredIsSentAgain) {
  generate(40, {"index", "create"});
  es.options.request_timeout = 1s;
  proxy.set_script([first = true](const HttpRequest& request) mutable -> Fault {
    if (request.is_bulk() && std::exchange(first, false)) return fault::Swallow{};
    return fault::Pass{};
  });
  add_spout();
  expect_exact(index_from("records"));
}

TEST_F(EsIndexFaults, AStopDuringABackOffEndsByTheDeadlineAndAcksNothing) {
  generate(40, {"index"});
  options.requests.first_backoff = options.requests.longest_backoff = 1h;
  proxy.set_script([](const HttpRequest& request) -> Fault {
    if (!request.is_bulk()) return fault::Pass{};
    return fault::server_error(429, "rejected_execution_exception", "busy");
  });
  std::stop_source stop;
  run_options.stop = stop.get_token();
  run_options.drain_deadline = 300ms;
  run_options.on_progress = [&](const Report& report) {
    if (report.total("retries") > 0) stop.request_stop();
  };
  add_spout();
  const Report report = index_from("records");
  EXPECT_EQ(report.outcome, Report::Outcome::failed);
  EXPECT_EQ(report.total("acked") + report.total("dead_letters"), 0);
}

}  // namespace
}  // namespace freshet::testing
