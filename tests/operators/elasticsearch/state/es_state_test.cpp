#include <atomic>
#include <csignal>
#include <format>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <freshet/freshet.hpp>
#include <freshet/tests/support/child_process.hpp>
#include <freshet/tests/support/fault_proxy.hpp>
#include <freshet/tests/support/search_server.hpp>
#include <freshet/tests/support/temp_dir.hpp>

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using Documents = std::map<std::string, std::string>;

class EsStates : public ::testing::Test {
 protected:
  /// Adds records to the input, and to the model.
  void add_records(int count) {
    for (int n = 0; n < count; ++n) {
      const std::string account = std::format("é/{} ?", random() % 25);
      const auto cents = static_cast<std::int64_t>(random());
      latest[account] = std::format(R"({{"account":"{}","cents":{}}})", account, cents);
      input += latest[account] + '\n';
      auto& [records, sum] = sums[account];
      totals[account] = std::format(R"({{"account":"{}","count":{},"sum":{{"cents":{}}}}})",
                                    account, ++records, sum += cents);
    }
    dir.write("input.ndjson", input);
  }

  /// Each has a state directory of its own, as on another host.
  ChildProcess start(const std::string& url, int tasks, int batch_records) {
    return ChildProcess{{COUNTING_JOB, url, prefix, dir / "input.ndjson", std::to_string(tasks),
                         std::to_string(batch_records), "--json", "--state-dir",
                         dir / std::to_string(++starts)}};
  }
  ProcessResult finish(int tasks = 2) { return start(server.url(), tasks, 70).wait(); }

  ProcessResult run_example(const std::string& file) {
    return run_process({EXACT_COUNTS, server.url(), prefix + "-totals", file, "--json",
                        "--state-dir", dir.path()});
  }

  /// Runs `steps` on the input, in this process.
  Report run(const std::function<void(TopologyBuilder&, const Stream&)>& steps) {
    TopologyBuilder builder;
    steps(builder,
          Stream::from<FileSpout>(builder, "records", {.parallelism = 2},
                                  FileOptions{.paths = {dir.write("input.ndjson", input)}}));
    return freshet::run(builder.build("test"), {.state_dir = dir.path(), .handle_signals = false});
  }
  [[nodiscard]] EsStateFactory state(const std::string& index) const {
    return {EsConfig{server.url()}, index, {.progress_index = prefix + "-progress"}};
  }

  Documents stored_totals() {
    Documents documents = server.documents(prefix + "-totals");
    for (auto& [id, text] : documents)
      text = JsonObject{Json::parse(text)}.remove("freshet").text();
    return documents;
  }
  void expect_the_model() {
    EXPECT_EQ(stored_totals(), totals);
    EXPECT_EQ(server.documents(prefix + "-latest"), latest);
  }

  SearchServer server;
  TempDir dir;
  std::string prefix = server.unique_name();
  std::mt19937 random{7};  // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed): repeatable
  int starts = 0;
  std::string input;
  std::map<std::string, std::pair<int, std::int64_t>> sums;
  Documents totals;
  Documents latest;
};

class EsStatesAtParallelism : public EsStates, public ::testing::WithParamInterface<int> {};

TEST_P(EsStatesAtParallelism, FaultsAndKillsLeaveTheModelsResult) {
  add_records(700);
  random.seed(static_cast<unsigned>(GetParam()));
  FaultProxy proxy{
      server.url(),
      [bulk = random_faults(random()), dice = random](const HttpRequest& request) mutable -> Fault {
        if (request.is_bulk()) return bulk(request);
        const bool repeated =
            request.path().contains("/_doc/") || request.path().ends_with("/_mget");
        if (repeated && dice() % 6 == 0) return fault::DropReply{};
        return fault::Pass{};
      }};
  int kills = 0;
  for (int life = 0; life < 6; ++life) {
    const std::size_t last = proxy.bulk_requests().size() + 1 + (random() % 25);
    ChildProcess job = start(proxy.url(), GetParam(), 30 + static_cast<int>(random() % 30));
    ASSERT_TRUE(eventually([&] { return proxy.bulk_requests().size() >= last || !job.running(); }));
    job.signal(SIGKILL);
    const ProcessResult result = job.wait();
    if (result.status == 0) break;
    ASSERT_EQ(result.status, 128 + SIGKILL) << result.err;
    ++kills;
  }
  const ProcessResult result = start(proxy.url(), GetParam(), 200).wait();
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_GE(kills, 3);
  proxy.release();
  expect_the_model();
}

INSTANTIATE_TEST_SUITE_P(Tasks, EsStatesAtParallelism, ::testing::Values(1, 2, 5));

TEST_F(EsStates, AnOldProcessThatWakesAfterATakeoverChangesNothing) {
  for (const std::string paused_at : {"-totals/_mget", "-totals/_bulk", "-latest/_bulk"}) {
    add_records(200);
    std::atomic<bool> holding = true;
    FaultProxy proxy{server.url(), [&](const HttpRequest& request) -> Fault {
                       std::string path{request.path()};
                       if (const auto type = path.find("/_doc/"); type != std::string::npos) {
                         path.erase(type, 5);  // Elasticsearch 6 names a type.
                       }
                       if (holding && path.ends_with(paused_at)) return fault::Hold{};
                       return fault::Pass{};
                     }};
    ChildProcess old = start(proxy.url(), 2, 50);
    ASSERT_TRUE(eventually([&] { return proxy.fault_count() > 0; })) << old.err();
    old.signal(SIGSTOP);
    ASSERT_EQ(finish(5).status, 0);
    holding = false;
    proxy.release();
    old.signal(SIGCONT);
    const ProcessResult result = old.wait();
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("another process has taken over"));
    expect_the_model();
  }
}

TEST_F(EsStates, ASecondRunChangesNothingAndAThirdAddsWhatWasAppended) {
  add_records(150);
  ASSERT_EQ(finish().status, 0);
  const Documents stamped = server.documents(prefix + "-totals");
  EXPECT_EQ(Json::parse(finish(1).out)["read"].as_integer(), 0);
  EXPECT_EQ(server.documents(prefix + "-totals"), stamped);
  add_records(20);
  EXPECT_EQ(Json::parse(finish(5).out)["read"].as_integer(), 20);
  expect_the_model();
}

TEST_F(EsStates, AnEditedFileOrLostProgressStopsTheRun) {
  add_records(50);
  ASSERT_EQ(finish().status, 0);
  dir.write("input.ndjson", input.substr(input.find('\n') + 1));
  EXPECT_THAT(finish().err, HasSubstr("has changed within the records that were counted"));
  dir.write("input.ndjson", input);
  server.must("DELETE", "/" + prefix + "-progress");
  EXPECT_THAT(finish().err, HasSubstr("progress has been lost"));
  EXPECT_EQ(stored_totals(), totals);
}

TEST_F(EsStates, TheStreamStartsOverOnlyOnceAllItsIndicesAreDeleted) {
  add_records(50);
  ASSERT_EQ(finish().status, 0);
  server.must("DELETE", "/" + prefix + "-latest");
  EXPECT_THAT(finish().err, HasSubstr("delete those too"));
  server.must("DELETE", "/" + prefix + "-totals");
  EXPECT_EQ(finish().status, 0);
  expect_the_model();
}

TEST_F(EsStates, TheExampleCountsEachFileOnceInWhateverTurnsTheyAreGiven) {
  const std::string more = dir.write("more.ndjson", R"({"account":"a2","cents":5})");
  for (const std::string& file : {std::string{PAYMENTS}, more, std::string{PAYMENTS}}) {
    EXPECT_EQ(run_example(file).status, 0);
  }
  EXPECT_EQ(server.count(prefix + "-totals"), 2);
  EXPECT_THAT(stored_totals(),
              ElementsAre(Pair("a1", R"({"account":"a1","count":3,"sum":{"cents":1250}})"),
                          Pair("a2", R"({"account":"a2","count":2,"sum":{"cents":80}})")));
  EXPECT_THAT(run_example("-").err, HasSubstr("input that can be read again"));
}

TEST_F(EsStates, KeysOfAnyTypeShareAnIndexAndThoseThatCannotBeIdsAreDeadLetters) {
  const std::string file = dir.write("keys.ndjson", std::format(R"({{"account":"2025-01-01"}}
{{"account":7,"cents":0.5}}
{{"account":"7","cents":1.5}}
{{"account":true}}
{{"account":""}}
{{"account":"{}"}}
not JSON
)",
                                                                std::string(513, 'x')));
  const ProcessResult result = run_example(file);
  EXPECT_EQ(Json::parse(result.out)["dead_letters"].as_integer(), 3) << result.err;
  EXPECT_THAT(
      stored_totals(),
      ElementsAre(Pair("2025-01-01", R"({"account":"2025-01-01","count":1,"sum":{"cents":0}})"),
                  Pair("7", R"({"account":7,"count":2,"sum":{"cents":2.0}})"),
                  Pair("true", R"({"account":true,"count":1,"sum":{"cents":0}})")));
}

TEST_F(EsStates, WhatTheServerRefusesBecomesDeadLettersAndTheRestIsCommitted) {
  const std::string mapping = R"({"properties":{"k":{"type":"long"}}})";
  const std::string counts = server.create_index(mapping);
  const std::string copies = server.create_index(mapping);
  input = "{\"k\":1}\n{\"k\":\"x\"}\n{\"k\":1}\n{\"k\":\"x\"}\n";
  Report report = run([&](TopologyBuilder&, const Stream& stream) {
    stream.members_of("source", {"k"})
        .group_by({"k"})
        .persistent_aggregate(state(counts), {count()});
  });
  EXPECT_EQ(report.total("dead_letters"), 2) << report.error;
  EXPECT_THAT(server.documents(counts), ElementsAre(Pair("1", HasSubstr(R"("count":2)"))));
  EXPECT_THAT(read_file(report.dead_letter_file), HasSubstr("input.ndjson:4"));

  report = run([&](TopologyBuilder&, const Stream& stream) {
    stream.partition_persist(state(copies), {"source"}, EsUpdater{});
  });
  EXPECT_EQ(report.total("dead_letters"), 2) << report.error;
  EXPECT_EQ(server.count(copies), 2);
}

TEST_F(EsStates, TheUpdaterAppliesEveryKindOfActionInOrderOnlyIfAllowedToGoUnfenced) {
  const std::string index = server.unique_name();
  input = R"({"id":"a","action":"index","source":{"x":1}}
{"id":"a","action":"upsert","source":{"y":2}}
{"id":"a","action":"index","source":{"x":3}}
{"id":"a","action":"update","source":{"z":4}}
{"id":"b","action":"index","source":{"x":1}}
{"id":"b","action":"delete"}
)";
  const auto persist = [&](bool allowed) {
    return run([&](TopologyBuilder&, const Stream& stream) {
      const Fields fields{"id", "action", "source"};
      const EsStateOptions options{.progress_index = prefix + "-progress",
                                   .allow_unfenced_writes = allowed};
      stream.members_of("source", fields)
          .partition_persist(EsStateFactory{EsConfig{server.url()}, index, options}, fields,
                             EsUpdater{});
    });
  };
  const Report refused = persist(false);
  EXPECT_EQ(refused.exit_status(), 2);
  EXPECT_THAT(refused.error, HasSubstr("allow_unfenced_writes"));
  const Report report = persist(true);
  EXPECT_EQ(report.exit_status(), 0) << report.error;
  EXPECT_THAT(server.documents(index), ElementsAre(Pair("a", R"({"x":3,"z":4})")));
}

TEST_F(EsStates, TheUpdaterRefusesAGroupingThatLetsItsTasksRaceForADocument) {
  const std::string index = server.unique_name();
  input = R"({"id":"a","k":1,"source":{"x":1}}
{"id":"a","k":2,"source":{"x":2}}
)";
  const auto persist = [&](std::size_t tasks) {
    return run([&](TopologyBuilder&, const Stream& stream) {
      stream.members_of("source", {"id", "k", "source"})
          .parallelism(tasks)
          .group_by({"k"})
          .partition_persist(state(index), {"id", "source"}, EsUpdater{});
    });
  };
  EXPECT_THAT([&] { persist(2); },
              ::testing::ThrowsMessage<ConfigError>(HasSubstr("remove group_by")));
  EXPECT_EQ(persist(1).exit_status(), 0);
  EXPECT_THAT(server.documents(index), ElementsAre(Pair("a", R"({"x":2})")));
}

TEST_F(EsStates, AQueryReadsWhatTheCommitHasStored) {
  input = "{\"k\":\"a/é\"}\n{\"k\":\"a/é\"}\n";
  std::string last;
  run([&](TopologyBuilder& builder, const Stream& stream) {
    const PersistedState counts = stream.members_of("source", {"k"})
                                      .group_by({"k"})
                                      .persistent_aggregate(state(prefix + "-totals"), {count()});
    builder.bolt("keep", [&](const Tuple& tuple) { last = tuple["stored"].to_string(); })
        .from(counts.new_values().state_query(counts, {"k"}, "stored").ref());
  });
  EXPECT_EQ(last, R"({"k":"a/é","count":2})");
}

TEST_F(EsStates, AnOutageInACommitIsShownAndEndsWithTheDrainsDeadline) {
  FaultProxy proxy{server.url(), [](const HttpRequest& request) -> Fault {
                     if (request.is_bulk()) return fault::bad_gateway();
                     return fault::Pass{};
                   }};
  TopologyBuilder builder;
  Stream::from<FileSpout>(builder, "records", {}, FileOptions{.paths = {PAYMENTS}})
      .persistent_aggregate(
          EsStateFactory{
              EsConfig{proxy.url()}, prefix + "-totals", {.progress_index = prefix + "-progress"}},
          {count()});
  std::stop_source stop;
  const Report report =
      freshet::run(builder.build(), {.state_dir = dir.path(),
                                     .stop = stop.get_token(),
                                     .handle_signals = false,
                                     .drain_deadline = std::chrono::milliseconds{50},
                                     .on_progress = [&](const Report& now) {
                                       if (now.components.back().waiting.contains("502"))
                                         stop.request_stop();
                                     }});
  EXPECT_EQ(report.exit_status(), 1);
  EXPECT_EQ(report.total("acked"), 0);
}

}  // namespace
}  // namespace freshet::testing
