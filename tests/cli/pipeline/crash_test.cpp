// Pipelines that are killed, paused and badly served, against a model in memory.

#include <atomic>
#include <cstdint>
#include <random>

#include <freshet/tests/cli/pipeline/pipeline_test.hpp>

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

constexpr int rule_count = 60;

class PipelineCrashTest : public PipelineTest, public ::testing::WithParamInterface<int> {
 protected:
  PipelineCrashTest() {
    parallelism = GetParam();
    url = proxy.url();
  }

  int pick(int least, int most) { return std::uniform_int_distribution{least, most}(random); }
  std::string pick_user() { return std::format("zoë/{}", pick(0, 19)); }

  /// Kills the process as it sends its `nth` request with records, which still lands.
  void kill_at_request(int nth) {
    const auto seen = std::make_shared<std::atomic<int>>(0);
    proxy.set_script([seen, nth, faults = faults()](const HttpRequest& request) -> Fault {
      if (!request.is_bulk()) return faults(request);
      const int number = ++*seen;
      if (number < nth) return faults(request);
      return number == nth ? Fault{fault::DropReply{}} : Fault{fault::Close{}};
    });
    ChildProcess process = start();
    ASSERT_TRUE(eventually([&] { return *seen >= nth || !process.running(); }));
    process.signal(SIGKILL);
    const ProcessResult result = process.wait();
    ASSERT_THAT(result, ::testing::AnyOf(EndsWithStatus(128 + SIGKILL), EndsWithStatus(0)));
    kills += result.status == 0 ? 0 : 1;
  }

  /// Also loses the replies to some lookups and searches.
  FaultScript faults() {
    return [bulk = random_faults(random(), {.rate = 0.1}),
            asked = 0](const HttpRequest& request) mutable -> Fault {
      const bool asks = request.target.contains("_mget") || request.target.contains("search");
      return asks && ++asked % 7 == 0 ? fault::DropReply{} : bulk(request);
    };
  }

  void crash_then_finish() {
    for (int round = 0; round < 3; ++round) kill_at_request(pick(1, 3 * parallelism));
    EXPECT_GT(kills, 0);
    proxy.set_script(faults());
    ASSERT_THAT(run_once(), EndsWithStatus(0));

    proxy.set_script({});
    const std::string writes = writes_so_far();
    const ProcessResult again = run_once();
    EXPECT_THAT(again, EndsWithStatus(0));
    EXPECT_EQ(count(again, "read"), 0U);
    EXPECT_EQ(writes_so_far(), writes);
  }

  /// Returns what `totals` must give.
  Documents write_payments() {
    std::map<std::string, std::pair<int, std::int64_t>> sums;
    std::string input;
    for (int record = 0; record < 1500; ++record) {
      const std::string user = pick_user();
      const std::int64_t amount = std::int64_t{pick(-1000, 2'000'000'000)} * 1'000'003;
      input += std::format(R"({{"user":"{}","n":{}}})"
                           "\n",
                           user, amount);
      ++sums[user].first;
      sums[user].second += amount;
    }
    folder.write("in.ndjson", input);
    write_pipeline(into_totals);
    Documents model;
    for (const auto& [user, sum] : sums) model[user] = std::format("{} {}", sum.first, sum.second);
    return model;
  }

  std::mt19937_64 random{static_cast<std::uint64_t>(GetParam())};
  FaultProxy proxy{server.url()};
  int kills = 0;
};

TEST_P(PipelineCrashTest, EnrichedDocumentsEqualTheInputAppliedInOrder) {
  // A request that waited for an index or a mapping could land after the short grace period.
  index = server.create_index(R"({"dynamic":false})");
  add_rules(rule_count);
  std::map<std::string, std::string> known;
  for (int user = 0; user < 20; user += 4) {
    const std::string id = std::format("zoë/{}", user);
    add_user(id, known[id] = std::format(R"({{"credit":{}.10}})", user));
  }
  std::string input;
  Documents model;
  for (int record = 0; record < 400; ++record) {
    const std::string id = record == 0 ? "all" : std::format("café/{}", pick(0, 120));
    const std::string user = pick_user();
    const int level = record == 0 ? rule_count : pick(0, 3);
    const std::string members =
        std::format(R"("id":"{}","user":"{}","level":{},"price":{}.50)", id, user, level, record);
    input += std::format("{{{}}}\n", members);
    std::string matches;
    for (int rule = 0; rule < level; ++rule) {
      matches += std::format(R"({}"r{:02}")", rule == 0 ? "" : ",", rule);
    }
    model[id] = std::format(R"({{{},"who":{},"rules":[{}]}})", members,
                            known.contains(user) ? known[user] : "null", matches);
  }
  folder.write("in.ndjson", input);
  write_pipeline(std::string{with_user} + R"(  - {type: percolate, index: '${RULES}', into: rules}
sink: {type: index, index: '${INDEX}', id_field: id, batch_size: 12, grace_period: 1s}
)");
  crash_then_finish();
  Documents found = server.documents(index);
  EXPECT_EQ(found.size(), model.size());
  for (const auto& [id, document] : model) ASSERT_EQ(found[id], document);
}

TEST_P(PipelineCrashTest, TotalsCountEachRecordOnce) {
  const Documents model = write_payments();
  crash_then_finish();
  EXPECT_EQ(totals(), model);
}

TEST_P(PipelineCrashTest, APausedProcessThatWakesAfterATakeoverChangesNothing) {
  const Documents model = write_payments();
  std::atomic<int> writes = 0;
  const int nth = pick(parallelism + 1, 4 * parallelism);
  proxy.set_script([&](const HttpRequest& request) -> Fault {
    if (request.is_bulk() && ++writes >= nth) return fault::Hold{};
    return fault::Pass{};
  });
  ChildProcess old = start();
  ASSERT_TRUE(eventually([&] { return writes >= nth; }));
  old.signal(SIGSTOP);
  proxy.set_script({});

  options.environment["XDG_STATE_HOME"] = (folder / "another-host").string();
  url = server.url();
  parallelism = 3;
  write_pipeline(into_totals);
  ASSERT_THAT(run_once(), EndsWithStatus(0));
  EXPECT_EQ(totals(), model);

  proxy.release();
  old.signal(SIGCONT);
  const ProcessResult woken = old.wait();
  EXPECT_THAT(woken, EndsWithStatus(1));
  EXPECT_THAT(woken.err, HasSubstr("another"));
  EXPECT_EQ(totals(), model);
}

INSTANTIATE_TEST_SUITE_P(Parallelism, PipelineCrashTest, ::testing::Values(1, 2, 5),
                         ::testing::PrintToStringParamName{});

}  // namespace
}  // namespace freshet::testing
