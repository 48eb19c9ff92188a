#include <atomic>
#include <format>
#include <random>

#include <freshet/tests/topology/transactional/fixture.hpp>

namespace freshet::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> seeded_records(std::uint32_t seed, std::size_t count = 32) {
  std::mt19937 random{seed};
  std::vector<std::string> records;
  while (records.size() < count) {
    records.push_back(std::format(R"({{"k":"k{}","v":{}}})", random() % 6, random()));
  }
  return records;
}

Documents model_of(const std::vector<std::string>& records) {
  std::map<std::string, std::pair<int, std::int64_t>> totals;
  for (const std::string& text : records) {
    const JsonView record = JsonView::trusted(text);
    auto& [count, sum] = totals[record["k"].as_text()];
    ++count;
    sum += record["v"].as_integer();
  }
  Documents documents;
  for (const auto& [key, total] : totals) {
    documents[key] =
        std::format(R"({{"k":"{}","count":{},"sum":{{"v":{}}}}})", key, total.first, total.second);
  }
  return documents;
}

/// What befalls a run at one of its steps. It is handed a job that could take over.
using Mishap = std::function<void(World&, Job& successor)>;

void crash(World& /*world*/, Job& /*successor*/) { throw FatalError{"crash"}; }
void outage(World& /*world*/, Job& /*successor*/) { throw Unavailable{"outage"}; }
void pause_for_a_takeover(World& world, Job& successor) { successor.run(world); }

struct Safeguards {
  bool compares_versions = true;
  bool records_extents = true;
};

/// Tries `mishap` at each step in turn, and then finishes the job with other batches and another
/// parallelism. Returns the steps after which the result was not the model's.
std::vector<int> failing_steps(const Mishap& mishap, std::uint32_t seed, Safeguards guards = {}) {
  const std::vector<std::string> records = seeded_records(seed);
  std::vector<int> failing;
  for (int chosen = 0;; ++chosen) {
    World world{.compares_versions = guards.compares_versions,
                .records_extents = guards.records_extents};
    Job successor{.records = records, .parallelism = 1 + ((seed + 1) % 3), .batch_records = 4};
    std::atomic<int> steps = 0;
    Job first{.records = records, .parallelism = 1 + (seed % 3), .step = [&](std::string_view) {
                if (steps++ == chosen) mishap(world, successor);
              }};
    first.run(world);
    if (steps <= chosen) {
      EXPECT_GT(chosen, 30);
      return failing;
    }
    if (successor.run(world).exit_status() != 0 || documents_in(world) != model_of(records)) {
      failing.push_back(chosen);
    }
  }
}

class CommitProtocol : public ::testing::Test {
 protected:
  void SetUp() override { log::set_level(log::Level::off); }
  void TearDown() override { log::set_level(log::Level::info); }

  /// Leaves the first batch recorded, and one of its keys written.
  void crash_within_the_first_commit() {
    Job crashing = job;
    crashing.step = [puts = 0](std::string_view step) mutable {
      if (step == "put" && ++puts == 2) throw FatalError{"crash"};
    };
    ASSERT_THAT(crashing.run(world).error, HasSubstr("crash"));
    ASSERT_EQ(world.documents.size(), 1);
  }

  World world;
  Job job{.records = seeded_records(9)};
};

TEST_F(CommitProtocol, ACrashAtAnyStepLeavesTheResultExact) {
  for (const std::uint32_t seed : {0U, 1U, 2U}) EXPECT_THAT(failing_steps(crash, seed), IsEmpty());
}

TEST_F(CommitProtocol, AnOutageOrALostReplyAtAnyStepLeavesTheResultExact) {
  EXPECT_THAT(failing_steps(outage, 1), IsEmpty());
}

TEST_F(CommitProtocol, AProcessThatWakesAtAnyStepAfterATakeoverChangesNothing) {
  for (const std::uint32_t seed : {0U, 1U}) {
    EXPECT_THAT(failing_steps(pause_for_a_takeover, seed), IsEmpty());
  }
}

TEST_F(CommitProtocol, WithoutTheFenceAWakingProcessUndoesCounts) {
  EXPECT_FALSE(failing_steps(pause_for_a_takeover, 0, {.compares_versions = false}).empty());
}

TEST_F(CommitProtocol, WithoutTheRecordedExtentACrashCannotBeRecovered) {
  EXPECT_FALSE(failing_steps(crash, 0, {.records_extents = false}).empty());
}

TEST_F(CommitProtocol, OneRunOutlastsRandomOutages) {
  job.records = seeded_records(3, 200);
  job.parallelism = 3;
  std::atomic<std::uint64_t> steps = 0;
  job.step = [&](std::string_view) {
    if (Value{steps++}.hash() % 40 == 0) throw Unavailable{"outage"};
  };
  const Report report = job.run(world);
  EXPECT_EQ(report.error, "");
  EXPECT_GT(report.total("rewinds"), 0);
  EXPECT_EQ(report.total("read"), 200);
  EXPECT_EQ(documents_in(world), model_of(job.records));
}

TEST_F(CommitProtocol, ASecondRunWritesNothingAndAThirdOnlyWhatIsNew) {
  job.run(world);
  const std::uint64_t writes = world.writes;
  EXPECT_EQ(job.run(world).total("read"), 0);
  EXPECT_EQ(world.writes, writes);
  job.records = seeded_records(9, 41);
  EXPECT_EQ(job.run(world).total("read"), 9);
  EXPECT_EQ(documents_in(world), model_of(job.records));
}

TEST_F(CommitProtocol, ASpoutIsAckedOnlyForWhatTheSavedProgressCovers) {
  std::vector<bool> covered;
  job.on_ack = [&](std::int64_t record) {
    covered.push_back(record < (*world.progress)["committed.records"].as_integer());
  };
  job.run(world);
  EXPECT_EQ(covered.size(), job.records.size());
  EXPECT_THAT(covered, Each(true));
}

TEST_F(CommitProtocol, ARecordedBatchThatReadsDifferentlyStopsTheRun) {
  crash_within_the_first_commit();
  job.records[0] = R"({"k":"other","v":1})";
  EXPECT_THAT(job.run(world).error, HasSubstr("the input has changed within the first"));
  job.records.resize(1);
  EXPECT_THAT(job.run(world).error, HasSubstr("the input ends before the first"));
  EXPECT_EQ(world.writes, 1);
}

TEST_F(CommitProtocol, CommittedRecordsPastTheLastMarkAreCheckedToo) {
  job.run(world);
  job.records.insert(job.records.end() - 1, R"({"k":"other","v":1})");
  EXPECT_THAT(job.run(world).error, HasSubstr("the input has changed within the first 32"));
}

TEST_F(CommitProtocol, ARecordedBatchIsFinishedThoughItNoLongerFitsTheBuffer) {
  job.records = seeded_records(4, 20'000);
  job.batch_records = 20'000;
  crash_within_the_first_commit();
  job.options.source_buffer_bytes = 1;
  job.records.resize(static_cast<std::size_t>((*world.progress)["pending.records"].as_integer()));
  EXPECT_EQ(job.run(world).error, "");
  EXPECT_EQ(documents_in(world), model_of(job.records));
}

TEST_F(CommitProtocol, ARecordThatWasADeadLetterOnlyInAnEarlierAttemptIsCounted) {
  job.records = {R"({"k":"a","v":1})", R"({"k":"a","v":2})", R"({"k":"b","v":4})"};
  const auto plain = job.steps;
  job.steps = [&](TopologyBuilder& builder, const Stream& stream, const MemoryFactory& state) {
    const auto flaky = [](const Tuple& tuple) {
      return tuple["v"].data() == "2" ? throw BadRecord{"not now"} : true;
    };
    plain(builder, stream.filter(flaky), state);
  };
  crash_within_the_first_commit();
  job.steps = plain;
  EXPECT_EQ(job.run(world).exit_status(), 0);
  EXPECT_EQ(documents_in(world), model_of(job.records));
}

TEST_F(CommitProtocol, LostProgressStopsTheRunInsteadOfCountingAgain) {
  job.run(world);
  world.progress.reset();
  EXPECT_THAT(job.run(world).error, HasSubstr("progress has been lost"));
  EXPECT_EQ(documents_in(world), model_of(job.records));
}

TEST_F(CommitProtocol, ProgressFromABackupStopsTheRunInsteadOfCountingAgain) {
  const std::vector<std::string> all = std::exchange(job.records, seeded_records(9, 10));
  job.run(world);
  const std::optional<Json> backup = world.progress;
  job.records = all;
  job.run(world);
  world.progress = backup;
  job.batch_records = 3;
  EXPECT_THAT(job.run(world).error, HasSubstr("progress is older than its state"));
  EXPECT_EQ(documents_in(world), model_of(all));
}

TEST_F(CommitProtocol, AStoreThatWasMadeAnewIsFilledFromTheBeginning) {
  job.run(world);
  world.documents.clear();
  world.identity = "second";
  EXPECT_EQ(job.run(world).error, "");
  EXPECT_EQ(documents_in(world), model_of(job.records));
}

TEST_F(CommitProtocol, AStoreThatIsMadeAnewDuringTheRunStopsIt) {
  job.step = [&](std::string_view step) {
    const std::scoped_lock lock{world.mutex};
    if (step == "commit") world.identity = "second";
  };
  EXPECT_THAT(job.run(world).error, HasSubstr("was deleted during the run"));
}

TEST_F(CommitProtocol, ADrainCommitsWhatWasRead) {
  job.records = seeded_records(5, 3000);
  job.batch_records = 1000;
  job.options.source_buffer_bytes = 20'000;
  std::stop_source stop;
  job.options.stop = stop.get_token();
  job.step = [&](std::string_view) { stop.request_stop(); };
  const Report report = job.run(world);
  EXPECT_EQ(report.error, "");
  job.records.resize(report.total("read"));
  EXPECT_EQ(documents_in(world), model_of(job.records));
}

TEST_F(CommitProtocol, DeadLettersAreDescribedByTheSpoutsOwnNumbersAfterARestart) {
  job.run(world);
  job.records = seeded_records(9, 50);
  job.records[47] = R"({"v":47})";
  job.run(world);
  EXPECT_THAT(job.dead_letters, ElementsAre(R"({"v":47})"));
}

}  // namespace
}  // namespace freshet::testing
