// What the status server says of running topologies.

#include <format>
#include <latch>
#include <thread>

#include <freshet/runtime/status/status_server.hpp>
#include <freshet/tests/runtime/cluster/cluster_fixture.hpp>
#include <freshet/tests/status/status_client.hpp>
#include <freshet/tests/support/child_process.hpp>

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

void dawdle(const Tuple& input, Emitter& out) {
  std::this_thread::sleep_for(2ms);
  pass_on(input, out);
}

class Figures : public ClusterTest {
 protected:
  Figures() {
    source.ends = false;
    options.status = server;
    options.source_buffer_bytes = 16 * 1024;
    options.task_buffer_bytes = 4 * 1024;
  }

  [[nodiscard]] Json await_bottleneck(std::string_view name) const {
    return await_status(url, [&](JsonView status) {
      return status["bottleneck"].as_text() == name && status["job.now.acked"].as_double() > 0 &&
             status["job.now.back_pressure"].as_double() > 0.5;
    });
  }
  [[nodiscard]] Json await_acks(std::int64_t count) const {
    return await_status(
        url, [&](JsonView status) { return status["job.totals.acked"].as_integer() == count; });
  }
  /// After promtool has found no fault with them.
  [[nodiscard]] std::string metrics() const {
    std::string text = get(url, "/metrics").body;
    const ProcessResult verdict = run_process({"promtool", "check", "metrics"}, text);
    EXPECT_EQ(verdict.status, 0) << verdict.err << text;
    return text;
  }

  std::shared_ptr<StatusServer> server =
      std::make_shared<StatusServer>(StatusOptions{.address = "0"});
  std::string url = server->url();
};

class SlowBolt : public Figures, public ::testing::WithParamInterface<bool> {};
INSTANTIATE_TEST_SUITE_P(OwnThread, SlowBolt, ::testing::Bool());

TEST_P(SlowBolt, IsTheBottleneckAndHoldsUpOnlyWhatIsAboveIt) {
  source.count = INT64_MAX;
  builder.bolt("before", {"n"}, pass_on).from("numbers");
  BoltSpec& slow = builder.bolt("slow", {"n"}, dawdle).from("before");
  if (GetParam()) slow.own_thread();
  builder.bolt("after", [](const Tuple&) {}).from("slow");
  start(0);

  const Json status = await_bottleneck("slow");
  EXPECT_EQ(status["state"].as_text(), "flowing");
  EXPECT_THAT(status["reason"].as_text(), HasSubstr("slow is busy"));
  EXPECT_GT(component_in(status, "slow")["latency_seconds"].as_double(), 0.001);
  EXPECT_GT(status["job.now.latency_seconds"].as_double(), 0.002);
  EXPECT_LT(component_in(status, "slow")["back_pressure"].as_double(), 0.5);
  EXPECT_EQ(component_in(status, "after")["back_pressure"].as_double(), 0);
  EXPECT_EQ(get(url, "/readyz").status, 200);
  EXPECT_THAT(metrics(),
              HasSubstr(R"(freshet_job_bottleneck{topology="test",component="slow"} 1)"));
}

TEST_F(Figures, ABoltThatHoldsTuplesIsTheBottleneckThoughItsThreadIsIdle) {
  source.count = INT64_MAX;
  bolt("window",
       {.prepare = [](HookBolt& self) { self.context->every(200ms, [&] { self.ack_held(); }); },
        .execute = [](HookBolt& self, const Tuple&) { self.hold(); }})
      .from("numbers");
  start(0);

  const Json status = await_bottleneck("window");
  EXPECT_THAT(status["reason"].as_text(), HasSubstr("window holds the most tuples"));
  EXPECT_GT(component_in(status, "window")["latency_seconds"].as_double(), 0.02);
}

TEST_F(Figures, AJobWithNoInputIsReadyAndHasNoBottleneck) {
  builder.bolt("sink", seen.sink()).from("numbers");
  start(0);
  EXPECT_TRUE(await_state(url, "idle")["bottleneck"].is_null());
  EXPECT_EQ(get(url, "/readyz").body, "idle\n");
  await_status(url, [](JsonView status) { return status["history.acked"].elements().size() > 1; });
}

TEST_F(Figures, ABoltThatKeepsFailingStallsTheJobUntilItRecovers) {
  source.count = 3;
  std::atomic<bool> away = true;
  builder
      .bolt("store",
            [&](const Tuple&) {
              if (away) throw Unavailable{"postgres://ann:hunter2@db/shop is \x1b[31maway"};
            })
      .from("numbers");
  start(0);

  const Json status = await_state(url, "stalled");
  EXPECT_EQ(status["bottleneck"].as_text(), "store");
  EXPECT_THAT(status["reason"].as_text(), HasSubstr(R"(postgres://***@db/shop is \x1b[31maway)"));
  EXPECT_THAT(status["errors"].text(), HasSubstr("replaying from record 1"));
  EXPECT_THAT(status.text() + metrics(), Not(HasSubstr("hunter2")));
  EXPECT_EQ(get(url, "/readyz").status, 503);
  EXPECT_EQ(get(url, "/healthz").status, 200);

  away = false;
  EXPECT_TRUE(await_acks(3)["ready"].as_bool());
  lives.clear();
}

TEST_F(Figures, ACallThatDoesNotReturnStallsTheJob) {
  source.count = 1;
  std::latch release{1};
  builder.bolt("before", {"n"}, pass_on).from("numbers");
  builder.bolt("hung", [&](const Tuple&) { release.wait(); }).from("before");
  start(0);
  EXPECT_NO_THROW(EXPECT_EQ(await_state(url, "stalled")["reason"].as_text(),
                            "hung is waiting: a call to it has not returned"));
  release.count_down();
  lives.clear();
}

TEST_F(Figures, MetricsHoldOperatorsOwnFiguresAndKeepOddNamesAsText) {
  source.count = 10;
  source.resumes = true;
  const auto prepare = [](HookBolt& self) {
    self.context->gauge("queue_length").set(2.5);
    self.context->gauge("ratio").set(std::numeric_limits<double>::quiet_NaN());
    self.context->gauge("job_ready").set(7);
    self.context->counter("Odd \"name\"\n\xff").add(UINT64_MAX);
  };
  const auto execute = [](HookBolt& self, const Tuple&) { self.context->counter("refunds").add(); };
  bolt("a\"b\\c\n\x1b", {.prepare = prepare, .execute = execute}).parallelism(2).from("numbers");
  start(0);

  const Json status = await_status(url, [](JsonView now) {
    return component_in(now, "numbers")["tasks"].elements()[0]["checkpoint"].as_text() == "10";
  });
  const JsonView odd = component_in(status, R"(a"b\c\x0a\x1b)");
  EXPECT_EQ(odd["counters.refunds"].as_integer(), 10);
  EXPECT_EQ(odd["gauges.queue_length"].as_double(), 5);

  const std::string text = metrics();
  const std::string spout = R"({topology="test",component="numbers",task="0")";
  const std::string task = R"({topology="test",component="a\"b\\c\\x0a\\x1b",task="1")";
  for (const std::string& line :
       {"freshet_acked_total" + spout + "} 10\n",
        "freshet_source_latency_seconds_bucket" + spout + ",le=\"+Inf\"} 10\n",
        "freshet_refunds_total" + task + "} ", "freshet_queue_length" + task + "} 2.5\n",
        "freshet_ratio" + task + "} NaN\n",
        "freshet_task_other_level" + task + ",name=\"job_ready\"} 7\n",
        "freshet_task_other_events_total" + task +
            R"(,name="Odd \"name\"\\x0a\\xff"} 18446744073709551615)"}) {
    EXPECT_THAT(text, HasSubstr(line));
  }
}

TEST_F(Figures, AFloodOfDeadLettersIsCountedAndAFewAreShown) {
  source.count = 2000;
  source.padding = 2000;
  options.source_buffer_bytes = RunOptions{}.source_buffer_bytes;
  builder.bolt("judge", [](const Tuple&) { throw BadRecord{"it is too long"}; }).from("numbers");
  builder.bolt("undertaker", [](const Tuple&) {}).from({"numbers", dead_letter_stream});
  start(0);

  const Json status = await_status(
      url, [](JsonView now) { return now["job.totals.dead_letters"].as_integer() == 2000; });
  const std::vector<JsonView> letters = status["dead_letters"].elements();
  ASSERT_EQ(letters.size(), 20);
  EXPECT_EQ(letters[0]["component"].as_text(), "judge");
  EXPECT_EQ(letters[0]["reason"].as_text(), "it is too long");
  EXPECT_THAT(letters[0]["original"].as_text(), ContainsRegex(R"(^\{"n":[0-9]+,.*p…$)"));
}

TEST_F(Figures, OneServerShowsOneRunAfterAnotherAndKeepsTheirErrors) {
  EXPECT_TRUE(await_state(url, "starting")["job"].is_null());
  EXPECT_THAT(metrics(), HasSubstr("freshet_job_ready"));
  source.count = 5;
  source.ends = true;
  std::atomic<bool> broken = true;
  builder
      .bolt("sink",
            [&](const Tuple&) {
              if (broken) throw FatalError{"it is broken"};
            })
      .from("numbers");

  run();
  EXPECT_EQ(await_state(url, "failed")["reason"].as_text(), "sink: it is broken");
  broken = false;
  run();
  const Json status = await_state(url, "finished");
  EXPECT_EQ(status["job.totals.acked"].as_integer(), 5);
  EXPECT_THAT(status["errors"].text(), HasSubstr("it is broken"));
}

TEST_F(Figures, OneWorkerShowsTheWholeJobButExportsOnlyItsOwnTasks) {
  source.count = INT64_MAX;
  use_workers(2);
  builder.bolt("slow", {"n"}, dawdle).worker(1).from("numbers");
  start(0);
  await_status(url, [&](JsonView status) {
    return status["reason"].as_text() ==
           "worker 0 has no link to worker 1 at " + ports[1].address();
  });
  EXPECT_EQ(get(url, "/readyz").body, "starting\n");

  RunOptions unwatched = options;
  unwatched.status = nullptr;
  start(1, builder.build("test"), unwatched);
  const Json status = await_bottleneck("slow");
  const std::vector<JsonView> workers = status["job.workers"].elements();
  EXPECT_GT(workers[0]["links"].elements()[0]["sent_bytes_per_second"].as_double(), 0);
  EXPECT_TRUE(workers[1]["links"].elements()[0]["up"].as_bool());
  const std::string text = metrics();
  EXPECT_THAT(text, HasSubstr(R"(freshet_link_up{topology="test",peer="1"} 1)"));
  EXPECT_THAT(text, Not(HasSubstr("freshet_executed_total")));
}

TEST_F(Figures, AUsersProgramTakesTheFlags) {
  builder.bolt("sink", seen.sink()).from("numbers");
  const ReservedPort port;
  const std::string address = "--status=" + port.address();
  const std::array words{"program", address.c_str(), "--status-host", "ingest.example"};
  options.status = nullptr;
  auto exit_status = std::async(
      [&] { return freshet::run(builder.build("test"), words.size(), words.data(), options); });
  EXPECT_TRUE(logs("the status page is at " + port.url()));
  EXPECT_NO_THROW(await_state(port.url(), "idle"));
  stop.request_stop();
  EXPECT_EQ(exit_status.get(), 0);

  const std::array wrong{"program", "--log-level", "loud"};
  EXPECT_EQ(freshet::run(builder.build("test"), wrong.size(), wrong.data(), options), 2);
  EXPECT_TRUE(logs("--log-level takes debug, info"));
}

}  // namespace
}  // namespace freshet::testing
