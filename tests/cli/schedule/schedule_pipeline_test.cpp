#include <chrono>

#include <freshet/tests/cli/pipeline/pipeline_test.hpp>

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
namespace chrono = std::chrono;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;
using ::testing::Pair;
using ::testing::SizeIs;

class Schedules : public PipelineTest {
 protected:
  /// Daily, and twelve hours from now, so that no run falls due while a test lasts.
  void write_schedule(std::string_view sink,
                      std::string_view keys = "window: 1d\ntime_field: time") {
    write_pipeline(std::format("schedule: '{:%M %H} * * *'\n{}\n{}", now + 12h, keys, sink),
                   "path: '*.ndjson'");
  }

  [[nodiscard]] std::string event(int id, chrono::hours age) const {
    return std::format(R"({{"id":{},"user":"a","n":1,"time":"{:%FT%TZ}"}})"
                       "\n",
                       id, now - age);
  }

  /// Starts the command, and stops it once it waits for a run.
  ProcessResult run_until_it_waits() {
    ChildProcess process = start({});
    EXPECT_TRUE(eventually([&] { return process.err().contains("the next run is at"); }));
    process.signal(SIGTERM);
    return process.wait();
  }

  /// Has the stored schedule say that the process went down this long ago.
  void be_down_for(chrono::hours time) {
    for (auto [id, document] : server.documents(checkpoints)) {
      const std::size_t name = document.find("covered");
      if (name == std::string::npos) continue;
      const std::size_t digits = document.find_first_of("0123456789", name);
      document.replace(digits, 10, std::to_string((now - time).time_since_epoch().count()));
      server.must("PUT", std::format("/{}/_doc/{}", checkpoints, percent_encode(id)), document);
    }
  }

  chrono::sys_seconds now = chrono::floor<chrono::seconds>(chrono::system_clock::now());
};

TEST_F(Schedules, WaitsForItsTimeAndMakesUpMissedRunsOnce) {
  write_schedule(into_index);
  folder.write("a.ndjson", event(1, 100h) + event(2, 80h) + event(3, 1h));
  const ProcessResult waited = run_until_it_waits();
  ASSERT_THAT(waited, EndsWithStatus(0));
  EXPECT_EQ(count(waited, "read"), 0);

  be_down_for(72h);  // the first run that it missed was 60 hours ago
  options.environment["XDG_STATE_HOME"] = folder / "another host";
  const ProcessResult made_up = run_until_it_waits();
  EXPECT_EQ(json_at(made_up.out, {"components", "source", "runs"}), "1");
  EXPECT_EQ(count(made_up, "skipped"), 1);
  EXPECT_THAT(server.documents(index), ElementsAre(Key("2"), Key("3")));
  EXPECT_THAT(run_until_it_waits().err, Not(HasSubstr("starting")));
}

TEST_F(Schedules, AKilledRunGoesOnAndGivesOneDocumentForEachEvent) {
  constexpr int events = 20'000;
  write_schedule("sink: {type: index, index: '${INDEX}', batch_size: 500, grace_period: 0}");
  std::string lines;
  for (int id = 0; id < events; ++id) lines += event(id, id % 4 == 0 ? 30h : 2h);
  folder.write("a.ndjson", lines);
  {
    FaultProxy proxy{server.url(), hold_after(lines.size() / 2)};
    url = proxy.url();
    ChildProcess killed = start();
    ASSERT_TRUE(eventually([&] { return server.count(index) > 0; }));
    killed.signal(SIGKILL);
    killed.wait();
  }
  url = server.url();
  ASSERT_LT(sources().size(), events / 4 * 3);
  EXPECT_THAT(run_until_it_waits().err, HasSubstr("resuming the run of"));
  EXPECT_THAT(sources(), SizeIs(events / 4 * 3));
}

TEST_F(Schedules, AnAggregateCountsEachEventOnceOverManyRuns) {
  write_schedule(into_totals);
  std::string lines;
  for (int run = 1; run <= 3; ++run) {
    for (int id = 0; id < 200; ++id) lines += event(id, id % 2 == 0 ? 200h : 2h);
    folder.write("a.ndjson", lines);
    if (run > 1) be_down_for(24h);
    ASSERT_THAT(run == 2 ? run_until_it_waits() : run_once(), EndsWithStatus(0));
    EXPECT_THAT(totals(), ElementsAre(Pair("a", std::format("{0} {0}", run * 100))));
  }
}

TEST_F(Schedules, AMistakeIsShownAtItsLine) {
  for (const auto& [keys, advice] :
       Documents{{"timezone: Mars/Olympus", "Europe/Berlin"}, {"window: 1d", "go together"}}) {
    write_schedule(into_index, keys);
    const ProcessResult result = freshet({"check", "pipeline.yaml"});
    EXPECT_THAT(result, EndsWithStatus(2));
    EXPECT_THAT(result.err, AllOf(HasSubstr("pipeline.yaml:7: schedule: "), HasSubstr(advice)));
  }
  write_pipeline(std::format("window: 1d\n{}", into_index));
  EXPECT_THAT(run_once(), EndsWithStatus(2));
}

TEST_F(Schedules, TheExampleIndexesTheLastDayByDate) {
  options.environment["ES_URL"] = url;
  options.environment["EVENTS"] = folder.path();
  std::string pipeline = read_file(EXAMPLE "/pipeline.yaml");
  folder.write("pipeline.yaml",
               pipeline.insert(pipeline.find("  nodes"), "  checkpoint_index: ${CHECKPOINTS}\n"));
  folder.write("today.ndjson", run_process({EXAMPLE "/write-events"}).out);
  const ProcessResult result = run_once();
  ASSERT_THAT(result, EndsWithStatus(0));
  EXPECT_EQ(count(result, "skipped"), 1);
  EXPECT_EQ(server.count(index + "-*"), 2);
  const std::string time = text(lines_of(folder / "today.ndjson").front(), "time");
  std::string day = time.substr(0, 10);
  std::ranges::replace(day, '-', '.');
  EXPECT_THAT(server.must("GET", std::format("/{}-{}/_mapping", index, day)),
              HasSubstr(R"("kind":{"type":"keyword"})"));
  EXPECT_EQ(count(run_once(), "read"), 0);
}

}  // namespace
}  // namespace freshet::testing
