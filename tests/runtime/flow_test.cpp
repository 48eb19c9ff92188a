#include <future>
#include <thread>

#include <freshet/tests/support/eventually.hpp>

#include "fixture.hpp"

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;

class Flow : public ChainedOrNot {
 protected:
  Flow() {
    source.count = 50'000;
    source.padding = 200;
  }

  /// Where the spout has come to rest.
  std::int64_t emitted_when_stalled() {
    std::int64_t before = 0;
    EXPECT_TRUE(eventually([&] {
      std::this_thread::sleep_for(300ms);
      return std::exchange(before, source.emitted) == source.emitted && before > 0;
    }));
    return before;
  }
  std::future<Report> start() {
    return std::async(std::launch::async, [this] { return run(); });
  }
};

INSTANTIATE_TEST_SUITE_P(OwnThread, Flow, ::testing::Bool());

TEST_P(Flow, AFullBoltStallsItsSourceAndNothingTimesOutMeanwhile) {
  options.task_buffer_bytes = std::size_t{256} * 1024;
  options.message_timeout = 50ms;
  std::promise<Callback> release;
  builder
      .bolt("pass", {"n", "padding"}, [](const Tuple& in, Emitter& out) { out.emit(in.values()); })
      .from("numbers");
  place(bolt("sink", {.execute =
                          [&](HookBolt& self, const Tuple& input) {
                            seen.add(input[0].as_integer());
                            if (input[0].as_integer() != 10) return;
                            self.hold();
                            self.context->set_full(true);
                            release.set_value([&self, post = self.context->poster()] {
                              post([&self] {
                                self.ack_held();
                                self.context->set_full(false);
                              });
                            });
                          }})
            .from("pass"));
  std::future<Report> report = start();
  Callback make_room = release.get_future().get();
  EXPECT_LT(emitted_when_stalled(), 3000);
  EXPECT_EQ(seen.all(), numbers(0, 11));
  make_room();
  EXPECT_EQ(report.get().total("rewinds"), 0);
  EXPECT_EQ(seen.all(), numbers(0, 50'000));
}

TEST_P(Flow, UnackedRecordsAreBoundedInBytes) {
  options.source_buffer_bytes = std::size_t{1} << 20U;
  options.drain_deadline = 100ms;
  options.message_timeout = 50ms;
  place(bolt("hoard", {.prepare = [](HookBolt& self) { self.context->set_waiting("for Godot"); },
                       .execute = [](HookBolt& self, const Tuple&) { self.hold(); }})
            .from("numbers"));
  std::future<Report> running = start();
  EXPECT_LT(emitted_when_stalled() * 200, 2 << 20);
  stop.request_stop();
  const Report report = running.get();
  EXPECT_EQ(report.exit_status(), 1);
  EXPECT_THAT(report.error, ::testing::HasSubstr("hoard was waiting: for Godot"));
  EXPECT_EQ(report.total("rewinds"), 0);
  EXPECT_EQ(source.failed.all(), numbers(0, source.emitted));
}

TEST_P(Flow, ABoltThatHoldsTuplesStillGetsTheInputThatReleasesThem) {
  options.task_buffer_bytes = 8192;
  place(bolt("join", {.execute =
                          [](HookBolt& self, const Tuple&) {
                            self.hold();
                            if (self.held.size() == 25'000) self.ack_held();
                          }})
            .from("numbers"));
  EXPECT_EQ(run().total("acked"), 50'000);
}

TEST_P(Flow, ASlowBoltIsNotTakenForALostTuple) {
  source.count = 6;
  options.message_timeout = 20ms;
  place(builder.bolt("slow", [](const Tuple&) { std::this_thread::sleep_for(60ms); })
            .from("numbers"));
  const Report report = run();
  EXPECT_EQ(report.total("acked"), 6);
  EXPECT_EQ(report.total("rewinds"), 0);
}

TEST_P(Flow, OneCallThatEmitsAGreatDealWaitsForCredit) {
  source.count = 1;
  options.task_buffer_bytes = std::size_t{64} * 1024;
  std::atomic<std::int64_t> sent = 0;
  std::int64_t largest_lead = 0;
  place(builder
            .bolt("explode", {"n"},
                  [&](const Tuple&, Emitter& out) {
                    for (; sent < 200'000; ++sent) out.emit({sent.load()});
                  })
            .from("numbers"));
  builder
      .bolt("sink",
            [&](const Tuple& input) {
              if (input[0].as_integer() == 0) std::this_thread::sleep_for(200ms);
              largest_lead = std::max(largest_lead, sent - input[0].as_integer());
            })
      .from("explode")
      .own_thread();
  EXPECT_EQ(run().components.back().counters.at("executed"), 200'000);
  EXPECT_LT(largest_lead, 5000);
}

TEST_P(Flow, ATupleLargerThanEveryBufferGetsThrough) {
  source.count = 4;
  source.padding = std::size_t{5} << 20U;
  options.source_buffer_bytes = options.task_buffer_bytes = 4096;
  place(builder.bolt("sink", [&](const Tuple& input) { seen.add(std::ssize(input[1].as_text())); })
            .from("numbers"));
  EXPECT_EQ(run().error, "");
  EXPECT_EQ(seen.all(), Numbers(4, 5 << 20));
}

TEST_P(Flow, AFewTuplesArriveAndAreAckedWhileTheInputStaysOpen) {
  source.count = 5;
  source.ends = false;
  builder.bolt("pass", {"n"}, pass_on).parallelism(2).shuffle_grouping("numbers");
  place(builder.bolt("sink", seen.sink()).parallelism(2).from("pass"));
  std::future<Report> report = start();
  EXPECT_TRUE(eventually([&] { return source.acked.all() == numbers(0, 5); }));
  stop.request_stop();
  EXPECT_EQ(report.get().outcome, Report::Outcome::stopped);
  EXPECT_EQ(seen.sorted(), numbers(0, 5));
}

TEST_F(RuntimeTest, AStalledBranchDoesNotStallAnUnrelatedSource) {
  source.count = 1'000'000;
  options.task_buffer_bytes = 8192;
  options.drain_deadline = 100ms;
  bolt("stuck", {.prepare = [](HookBolt& self) { self.context->set_full(true); }})
      .from("numbers")
      .own_thread();
  Source other{.count = 20'000};
  builder.spout<NumberSpout>("other", &other);
  builder
      .bolt("sink",
            [&](const Tuple& input) {
              if (input[0].as_integer() == 19'999) stop.request_stop();
            })
      .from("other")
      .own_thread();
  std::ignore = run();
  EXPECT_EQ(other.emitted, 20'000);
  EXPECT_LT(source.emitted, 1000);
}

}  // namespace
}  // namespace freshet::testing
