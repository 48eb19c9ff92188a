#include <thread>

#include <freshet/runtime/cluster/end_record.hpp>
#include <freshet/runtime/describe_plan.hpp>

#include "cluster_fixture.hpp"

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Property;
using ::testing::ThrowsMessage;

using Workers = ClusterTest;

TEST_F(Workers, PlanSpreadsTasksKeepsChainsAndHonoursPins) {
  builder.bolt("parse", {"n"}, pass_on).from("numbers");
  builder.bolt("count", {"n"}, pass_on).parallelism(3).fields_grouping("parse", {"n"});
  builder.bolt("format", {"n"}, pass_on).parallelism(3).from("count");
  builder.bolt("st\"ore", seen.sink()).worker(2).from("format");
  const ClusterOptions cluster{.workers = {"a:1", "b:1", "[::1]:1"}};
  EXPECT_THAT(describe_plan(builder.build("job"), cluster, PlanFormat::text), HasSubstr(R"(
worker 0 at a:1
  thread numbers -> parse
  thread count[2] -> format[2]
worker 1 at b:1
  thread count[0] -> format[0]
worker 2 at [::1]:1
  thread count[1] -> format[1]
  thread st"ore
)"));
  EXPECT_THAT(
      describe_plan(builder.build("job"), cluster, PlanFormat::graphviz),
      AllOf(HasSubstr(R"(label="st\"ore")"), HasSubstr(R"(t1 -> t2 [label="fields [n]"])")));
  EXPECT_THAT(
      [&] { return describe_plan(builder.build(), {.workers = {"a:1", "b:1"}}, PlanFormat::text); },
      ThrowsMessage<ConfigError>(HasSubstr("pinned to worker 2")));
}

TEST_F(Workers, MistakesInTheListEndTheRunAtOnce) {
  const auto error_for = [&](std::vector<std::string> workers, std::string key = {}) {
    options.cluster = {.workers = std::move(workers), .key = std::move(key)};
    const Report report = run();
    EXPECT_EQ(report.exit_status(), 2);
    return report.error;
  };
  EXPECT_THAT(error_for({"a", "b:1"}), HasSubstr("is not HOST:PORT"));
  EXPECT_THAT(error_for({"a:99999", "b:1"}), HasSubstr("is not HOST:PORT"));
  EXPECT_THAT(error_for({"localhost:1", "127.0.0.1:1"}), HasSubstr("twice"));
  EXPECT_THAT(error_for({"127.0.0.1:1", "0.0.0.0:2"}), HasSubstr("the workers need a key"));
  EXPECT_THAT(error_for({"127.0.0.1:1", "127.0.0.1:2"}, "short"), HasSubstr("freshet keygen"));
}

TEST_F(Workers, RunOneTopologyWithNoReplayAndAgreeOnTheReport) {
  use_workers(3);
  source.count = 30'000;
  source.padding = 100;
  builder
      .bolt("check", {"n"},
            [](const Tuple& input, Emitter& out) {
              if (input[0].as_integer() == 77) throw BadRecord{"unlucky"};
              pass_on(input, out);
            })
      .parallelism(3)
      .shuffle_grouping("numbers");
  builder.bolt("sink", seen.sink()).parallelism(2).local_or_shuffle_grouping("check");
  for (int job = 1; job <= 2; ++job) {
    const std::vector<Report> reports = run_all();
    EXPECT_THAT(reports, Each(Property(&Report::exit_status, 3)));
    EXPECT_EQ(reports[0].total("executed"), 59'999);
    EXPECT_EQ(reports[0].total("rewinds"), 0);
    EXPECT_THAT(dead_numbers(reports[0]), ElementsAre(77));
    EXPECT_EQ(reports[1].remote_dead_letter_files.at(ports[0].address()),
              reports[0].dead_letter_file);
    EXPECT_EQ(seen.all().size(), job * 29'999);
  }
}

TEST_F(Workers, CarryATupleFarLargerThanAMessageWithoutAKeyOnLoopback) {
  use_workers(2);
  options.cluster.key.clear();
  source.count = 3;
  source.padding = (std::size_t{9} << 20U) + 1;
  builder.bolt("sink", [&](const Tuple& in) { seen.add(std::ranges::count(in[1].as_text(), 'p')); })
      .worker(1)
      .from("numbers");
  EXPECT_THAT(run_all(), Each(Field(&Report::error, "")));
  EXPECT_EQ(seen.all(), Numbers(3, (9 << 20) + 1));
}

TEST_F(Workers, AFailureOnOneEndsAllWithItsCause) {
  use_workers(3);
  source.count = 100;
  builder.bolt("sink", [](const Tuple&) { throw ConfigError{"no such table"}; })
      .worker(2)
      .from("numbers");
  EXPECT_THAT(run_all(), Each(AllOf(Property(&Report::exit_status, 2),
                                    Field(&Report::error, "on worker 2: sink: no such table"))));
}

TEST_F(Workers, AStoppedWorkerIsMissedByNameAndReplayedToWhenItReturns) {
  use_workers(2);
  source.count = 200'000;
  source.padding = 100;
  std::atomic<bool> hold_up = true;
  bolt("sink", {.execute =
                    [&](HookBolt& self, const Tuple& input) {
                      seen.add(input[0].as_integer());
                      if (input[0].as_integer() == 1000 && hold_up) self.context->set_full(true);
                    }})
      .worker(1)
      .from("numbers");
  const Life& first = start(0);
  Life& leaver = start(1);
  ASSERT_TRUE(eventually([&] { return seen.all().size() > 1000; }));
  leaver.stop.request_stop();
  EXPECT_EQ(leaver.report.get().outcome, Report::Outcome::stopped);
  ASSERT_TRUE(logs("lost worker 1 at " + ports[1].address()));
  EXPECT_LT(source.emitted, 60'000) << "the source runs on without its peer";

  hold_up = false;
  EXPECT_EQ(start(1).report.get().outcome, Report::Outcome::finished);
  EXPECT_EQ(first.report.get().outcome, Report::Outcome::finished);
  EXPECT_EQ(seen.distinct(), numbers(0, 200'000));
  EXPECT_EQ(source.acked.all(), numbers(0, 200'000));
}

TEST_F(Workers, ARestartedSourceIsNotTakenForItsEarlierLife) {
  use_workers(2);
  source.count = 10;
  source.ends = false;
  source.resumes = true;
  int failures = 3;  // so that the first life reaches a later epoch than a new one starts in
  builder
      .bolt("sink",
            [&](const Tuple& input) {
              if (failures-- > 0) throw Unavailable{"away"};
              seen.add(input[0].as_integer());
            })
      .worker(1)
      .from("numbers");
  const Life& stayer = start(1);
  Life& leaver = start(0);
  ASSERT_TRUE(eventually([&] { return source.acked.all().size() == 10; }));
  leaver.stop.request_stop();
  EXPECT_EQ(leaver.report.get().exit_status(), 0);

  source.count = 20;
  source.ends = true;
  EXPECT_EQ(start(0).report.get().total("read"), 10);
  EXPECT_EQ(stayer.report.get().outcome, Report::Outcome::finished);
  EXPECT_EQ(seen.distinct(), numbers(0, 20));
}

TEST_F(Workers, StoppingAllAtOnceFinishesWhatWasRead) {
  use_workers(2);
  source.count = 2000;
  source.ends = false;
  bolt("slow",
       {.execute = [](HookBolt& self, const Tuple&) { self.hold(); },
        .flush = [](HookBolt& self) { self.context->after(1500ms, [&] { self.ack_held(); }); }})
      .worker(1)
      .from("numbers");
  start(0);
  start(1);
  ASSERT_TRUE(eventually([&] { return source.emitted == 2000; }));
  for (Life& life : lives) life.stop.request_stop();
  for (const Life& life : lives) EXPECT_EQ(life.report.get().outcome, Report::Outcome::stopped);
  EXPECT_EQ(source.acked.all(), numbers(0, 2000));
}

TEST_F(Workers, AStopThatWasInterruptedDoesNotEndTheNextStart) {
  use_workers(2);
  source.count = 100;
  builder.bolt("sink", seen.sink()).worker(1).from("numbers");
  wire::JobEnd stopping;
  stopping.set_phase(wire::CLOSING);
  (*stopping.mutable_reports())[0].set_outcome(wire::Report::STOPPED);
  const runtime::Plan plan{builder.build("test"), 2};
  runtime::EndRecord{{.state_dir = dir / "0"}, plan_facts(plan, options.cluster.workers)}.write(
      stopping);

  EXPECT_THAT(run_all(), Each(Field(&Report::outcome, Report::Outcome::finished)));
  EXPECT_TRUE(logs("an interrupted stop of this job is now complete"));
  EXPECT_EQ(source.acked.all(), numbers(0, 100));
}

TEST_F(Workers, APeerThatRestartsWhileAThirdIsStillAwaitedIsLinkedAgain) {
  use_workers(3);
  source.count = 300;
  builder.bolt("sink", seen.sink()).parallelism(3).shuffle_grouping("numbers");
  const Life& stayer = start(1);
  Life& leaver = start(0);
  ASSERT_TRUE(logs("waiting for worker 2"));
  leaver.stop.request_stop();
  EXPECT_EQ(leaver.report.get().outcome, Report::Outcome::stopped);
  ASSERT_TRUE(logs("lost worker 0"));
  start(0);
  start(2);
  EXPECT_EQ(stayer.report.get().outcome, Report::Outcome::finished);
  EXPECT_EQ(seen.distinct(), numbers(0, 300));
}

TEST_F(Workers, AGreetingThatCannotBeDeliveredDoesNotKeepAWorkerFromEnding) {
  use_workers(2);
  Life& alone = start(1);
  ASSERT_TRUE(logs("waiting for worker 0"));
  alone.stop.request_stop();
  EXPECT_EQ(alone.report.get().outcome, Report::Outcome::stopped);
}

TEST_F(Workers, AnotherTopologyIsRefusedWithTheDifference) {
  use_workers(2);
  BoltSpec& sink = builder.bolt("sink", seen.sink()).from("numbers");
  start(0);
  sink.parallelism(2);
  start(1);
  for (const Life& life : lives) {
    EXPECT_EQ(life.report.get().exit_status(), 2);
    EXPECT_THAT(life.report.get().error,
                AllOf(HasSubstr("bolt sink x1"), HasSubstr("bolt sink x2")));
  }
}

TEST_F(Workers, APeerWithNoKeyOrAnotherGetsNoTupleInOrOut) {
  use_workers(2);
  source.count = 10;
  Source back{.count = 10};
  builder.spout<NumberSpout>("back", &back).worker(1);
  builder.bolt("here", seen.sink()).worker(0).from("back");
  builder.bolt("there", seen.sink()).worker(1).from("numbers");
  for (const std::size_t stranger : {0UZ, 1UZ}) {
    for (const char* key : {"", "another secret that is long enough"}) {
      RunOptions other = options;
      other.cluster.key = key;
      start(1 - stranger);
      start(stranger, builder.build("test"), other);
      EXPECT_EQ(lives.back().report.wait_for(1s), std::future_status::timeout);
      lives.clear();
    }
  }
  EXPECT_THAT(seen.all(), IsEmpty());
  EXPECT_THAT(run_all(), Each(Field(&Report::outcome, Report::Outcome::finished)));
  EXPECT_EQ(seen.all().size(), 20);
}

}  // namespace
}  // namespace freshet::testing
