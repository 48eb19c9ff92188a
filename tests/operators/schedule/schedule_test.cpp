#include <atomic>
#include <format>
#include <future>
#include <mutex>
#include <sstream>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/operators/schedule/scheduled_spout.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/tests/support/eventually.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using std::chrono::sys_seconds;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;
using Texts = std::vector<std::string>;

sys_seconds utc(const std::string& text) {
  sys_seconds time;
  std::istringstream{text} >> std::chrono::parse("%F %R", time);
  return time;
}

/// In UTC.
Texts times(const Cron& cron, const std::string& after, int count) {
  Texts found;
  for (sys_seconds time = utc(after); count-- > 0;) {
    found.push_back(std::format("{:%F %R}", time = cron.after(time)));
  }
  return found;
}

TEST(CronTimes, ReadsListsRangesStepsAndNames) {
  EXPECT_THAT(
      times(Cron{"5,50/5 9-17/8 * JAN-feb Sat-sun"}, "2026-02-28 17:50", 4),
      ElementsAre("2026-02-28 17:55", "2027-01-02 09:05", "2027-01-02 09:50", "2027-01-02 09:55"));
  EXPECT_THAT(times(Cron{" 0\t0 * * 7 "}, "2026-03-01 00:00", 1), ElementsAre("2026-03-08 00:00"));
  EXPECT_THAT(times(Cron{"@monthly", "Asia/Kolkata"}, "2026-03-01 00:00", 1),
              ElementsAre("2026-03-31 18:30"));
  EXPECT_THAT(times(Cron{"0 0 29 2 *", "America/New_York"}, "2096-03-01 00:00", 1),
              ElementsAre("2104-02-29 05:00"));
}

TEST(CronTimes, TakesEitherDayFieldUnlessOneStartsWithAStar) {
  EXPECT_THAT(times(Cron{"0 0 10 * fri"}, "2026-03-01 00:00", 3),
              ElementsAre("2026-03-06 00:00", "2026-03-10 00:00", "2026-03-13 00:00"));
  EXPECT_THAT(times(Cron{"0 0 */2 * fri"}, "2026-03-01 00:00", 2),
              ElementsAre("2026-03-13 00:00", "2026-03-27 00:00"));
}

TEST(CronTimes, AFixedHourRunsOnceOnTheDaysThatClocksChange) {
  const Cron cron{"15,30 2 * * *", "Europe/Berlin"};
  EXPECT_THAT(times(cron, "2026-03-28 01:15", 3),
              ElementsAre("2026-03-28 01:30", "2026-03-29 01:00", "2026-03-30 00:15"));
  EXPECT_THAT(times(cron, "2026-10-24 12:00", 3),
              ElementsAre("2026-10-25 00:15", "2026-10-25 00:30", "2026-10-26 01:15"));
  EXPECT_THAT(times(Cron{"@daily", "America/Santiago"}, "2024-09-07 12:00", 2),
              ElementsAre("2024-09-08 04:00", "2024-09-09 03:00"));
  EXPECT_THAT(times(Cron{"0 2,3 * * *", "Europe/Berlin"}, "2026-03-28 12:00", 2),
              ElementsAre("2026-03-29 01:00", "2026-03-30 00:00"));
}

TEST(CronTimes, EveryHourGoesByRealTime) {
  const Cron cron{"30 * * * *", "Europe/Berlin"};
  for (sys_seconds time = utc("2026-01-01 00:30"); time < utc("2027-01-01 00:00"); time += 1h) {
    ASSERT_EQ(cron.after(time), time + 1h);
  }
}

TEST(CronTimes, RefusesWhatIsWrongOrNeverComes) {
  for (const auto& [text, reason] :
       std::map<std::string, std::string>{{"* * * * * *", "needs five"},
                                          {"60 * * * *", "0 to 59"},
                                          {"*/0 * * * *", "no step"},
                                          {"1,,2 * * * *", "minute"},
                                          {"* * 0 * *", "1 to 31"},
                                          {"* 22-2 * * *", "backwards"},
                                          {"*-5 * * * *", "minute"},
                                          {"* * * * mo", "day of the week"},
                                          {"0 0 30 2 *", "never"}}) {
    EXPECT_THAT([&] { Cron{text}; }, ThrowsMessage<ConfigError>(HasSubstr(reason))) << text;
  }
}

/// A list of events that grows, a clock that the test sets, and a sink that it can stall.
class Scheduled : public ::testing::Test {
 protected:
  struct World {
    Texts events;
    Texts written;
    Texts runs;  ///< Their scheduled times.
    sys_seconds now = utc("2026-03-02 10:30");
    int looks_at_clock = 0;
    int acks = 0;
    int open_spouts = 0;
    bool stalled = false;
    bool forgetful = false;
    std::size_t breaks_at = std::numeric_limits<std::size_t>::max();
  };

  class Events final : public Spout {
   public:
    Events(Scheduled& test, sys_seconds scheduled) : test_{test}, scheduled_{scheduled} {}
    [[nodiscard]] SpoutDeclaration declare() const override { return {.fields = {"source"}}; }
    void open(SpoutContext& context) override {
      checkpoint_ = &context.checkpoint();
      row_ = std::stoul(checkpoint_->position().value_or("0"));
      if (test_.world().forgetful) checkpoint_->forget_when_finished();
      context.every(1ms, [this] { EXPECT_EQ(test_.world().open_spouts, 1); });
      test_.change([&](World& world) {
        world.runs.push_back(std::format("{:%d %R}", scheduled_));
        ++world.open_spouts;
      });
    }
    Next next(SpoutEmitter& out) override {
      const World world = test_.world();
      if (row_ == world.breaks_at) throw std::runtime_error{"the source broke"};
      if (row_ == world.events.size()) return Next::finished;
      out.emit({Json::parse(world.events[row_])}, row_);
      checkpoint_->mark(std::to_string(++row_));
      return Next::more;
    }
    void ack(Value /*message_id*/) override {
      test_.change([](World& world) { ++world.acks; });
    }
    void close() override {
      test_.change([](World& world) { --world.open_spouts; });
    }

   private:
    Scheduled& test_;
    sys_seconds scheduled_;
    Checkpoint* checkpoint_ = nullptr;
    std::size_t row_ = 0;
  };

  /// Holds its input for as long as it is stalled.
  class Writer final : public Bolt {
   public:
    explicit Writer(Scheduled* test) : test_{*test} {}
    void prepare(BoltContext& context) override {
      context.every(5ms, [this] {
        if (test_.world().stalled) return;
        for (auto& [text, receipt] : std::exchange(held_, {})) {
          test_.change([&](World& world) { world.written.push_back(text); });
          receipt.ack();
        }
      });
    }
    void execute(const Tuple& input, Emitter& out) override {
      held_.emplace_back(input[0].to_string(), out.hold());
    }

   private:
    Scheduled& test_;
    std::vector<std::pair<std::string, Receipt>> held_;
  };

  void TearDown() override { stop_.request_stop(); }

  void change(const std::function<void(World&)>& action) {
    const std::scoped_lock lock{mutex_};
    action(world_);
  }
  World world() {
    const std::scoped_lock lock{mutex_};
    return world_;
  }
  void set_time(const std::string& time) {
    change([&](World& world) { world.now = utc(time); });
  }
  void add(const Texts& events) {
    change([&](World& world) { world.events.append_range(events); });
  }

  void start() {
    options.clock = [this] {
      change([](World& world) { ++world.looks_at_clock; });
      return world().now;
    };
    TopologyBuilder builder;
    builder.spout<ScheduledSpout>("events", options, [this](sys_seconds scheduled) {
      return std::make_unique<Events>(*this, scheduled);
    });
    builder.bolt<Writer>("write", this).from("events");
    stop_ = {};
    report_ = std::async(std::launch::async, [this, topology = builder.build("scheduled")] {
      return run(topology,
                 {.state_dir = folder_.path(), .stop = stop_.get_token(), .handle_signals = false});
    });
  }
  Report end() { return report_.get(); }
  Report stop() {
    stop_.request_stop();
    return end();
  }
  /// Until it has seen the time, done what was due, and sleeps.
  void settle() {
    const int seen = world().looks_at_clock;
    ASSERT_TRUE(
        eventually([&] { return world().looks_at_clock > seen + 3 && world().open_spouts == 0; }));
  }

  ScheduleOptions options{.cron = Cron{"@hourly"}};

 private:
  TempDir folder_;
  std::mutex mutex_;
  World world_;
  std::stop_source stop_;
  std::future<Report> report_;
};

TEST_F(Scheduled, EachRunWaitsForItsTimeAndReadsWhatIsNew) {
  add({"1", "2"});
  start();
  settle();
  EXPECT_THAT(world().runs, IsEmpty());
  set_time("2026-03-02 11:00");
  settle();
  add({"3"});
  set_time("2026-03-02 12:00");
  settle();
  EXPECT_EQ(stop().total("runs"), 2);
  EXPECT_THAT(world().runs, ElementsAre("02 11:00", "02 12:00"));
  EXPECT_THAT(world().written, ElementsAre("1", "2", "3"));
}

TEST_F(Scheduled, RunsNeverOverlapAndAnOverrunIsMadeUpOnce) {
  add({"1"});
  change([](World& world) { world.stalled = world.forgetful = true; });
  start();
  settle();
  set_time("2026-03-02 11:00");
  ASSERT_TRUE(eventually([&] { return world().open_spouts == 1; }));
  set_time("2026-03-02 15:10");
  EXPECT_FALSE(eventually([&] { return world().runs.size() > 1; }, 300ms));
  change([](World& world) { world.stalled = false; });
  settle();
  stop();
  EXPECT_THAT(world().runs, ElementsAre("02 11:00", "02 12:00"));
  EXPECT_THAT(world().written, ElementsAre("1", "1"));
}

TEST_F(Scheduled, AFailedRunGoesOnWithItsOwnWindowAndMissedOnesFollowOnce) {
  options.window = 1h;
  options.time_field = "t";
  const Texts events{R"({"t":"2026-03-02T10:05Z"})", R"({"t":"2026-03-02T09:59:59Z"})",
                     R"({"t":"2026-03-02T10:00Z"})", R"({"t":"2026-03-04T09:00Z"})"};
  add(events);
  change([](World& world) { world.breaks_at = 1; });
  start();
  settle();
  set_time("2026-03-02 11:00");
  EXPECT_THAT(end().error, HasSubstr("the source broke"));

  change([](World& world) { world.breaks_at = 99; });
  set_time("2026-03-05 08:10");
  start();
  settle();
  EXPECT_EQ(stop().total("skipped"), 1);
  EXPECT_THAT(world().runs, ElementsAre("02 11:00", "02 11:00", "02 12:00"));
  EXPECT_THAT(world().written, ElementsAre(events[0], events[2], events[3]));
}

TEST_F(Scheduled, AWindowOfADayReachesBackToTheLastRunWhenTheClocksGoBack) {
  options = {
      .cron = Cron{"0 4 * * *", "Europe/Berlin"}, .window = 24h, .time_field = "t", .once = true};
  set_time("2026-10-25 03:00");
  add({R"({"t":"2026-10-24 03:59:59"})", R"({"t":"2026-10-24 04:00:00"})"});
  start();
  EXPECT_EQ(end().total("skipped"), 1);
  EXPECT_THAT(world().written, ElementsAre(HasSubstr("04:00:00")));
}

TEST_F(Scheduled, OnceRunsAtOnceAndAccountsForEveryEvent) {
  options = {
      .cron = Cron{"@yearly", "Europe/Berlin"}, .window = 1h, .time_field = "t", .once = true};
  const Texts recent{R"({"t":"2026-03-02 10:30:00"})", R"({"t":"2026-03-02T04:30:00.5-05:00"})",
                     R"({"t":"2026-03-02"})",          R"({"t":1772443800})",
                     R"({"t":"1772443800000"})",       R"({"t":1772443800001000})"};
  add({R"({"t":"2026-03-02 10:29:59"})", R"({"t":"2026-03-01"})", R"({"t":1772443799999})"});
  add({"{}", R"({"t":"soon"})"});
  add(recent);
  start();
  const Report report = end();
  EXPECT_EQ(report.exit_status(), 3);
  EXPECT_EQ(world().written, recent);
  EXPECT_EQ(report.total("read"), 11);
  EXPECT_EQ(report.total("skipped"), 3);
  EXPECT_EQ(report.total("dead_letters"), 2);
  EXPECT_EQ(world().acks, 11);
}

}  // namespace
}  // namespace freshet::testing
