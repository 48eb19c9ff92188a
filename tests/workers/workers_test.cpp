// Three real processes on three hosts, through every fault that a deployment meets.

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <format>
#include <fstream>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <thread>

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <freshet/tests/support/raw_json.hpp>
#include <freshet/tests/support/search_server.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/tests/workers/hosts.hpp>

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using Documents = std::map<std::string, std::string>;

constexpr std::array<std::size_t, Hosts::count> all_workers{0, 1, 2};
constexpr int killed = 128 + SIGKILL;
constexpr int done_with_dead_letters = 3;

class ThreeHosts : public ::testing::Test {
 protected:
  /// The program and its own arguments.
  [[nodiscard]] virtual std::vector<std::string> command(std::size_t worker) const = 0;

  void TearDown() override {
    for (const std::size_t index : all_workers) {
      if (HasFailure() && workers_.at(index)) {
        ADD_FAILURE() << "worker " << index << " logged:\n" << worker(index).err();
      }
    }
  }

  void start(std::size_t index) {
    std::vector<std::string> words = command(index);
    const std::string addresses =
        std::format("{},{},{}", hosts->address(0), hosts->address(1), hosts->address(2));
    words.insert(words.end(), {"--workers", addresses, "--worker", std::to_string(index),
                               "--state-dir", state_dir(index), "--json"});
    workers_.at(index) = std::make_unique<ChildProcess>(hosts->start(
        index, words, {.environment = {{"FRESHET_CLUSTER_KEY", std::string(32, 'k')}}}));
  }
  void start_all() {
    for (const std::size_t index : all_workers) start(index);
  }
  void kill(std::size_t index) {
    worker(index).signal(SIGKILL);
    ASSERT_EQ(worker(index).wait().status, killed);
  }
  void expect_all_end_with(int status) {
    for (const std::size_t index : all_workers) {
      EXPECT_EQ(worker(index).wait().status, status) << "of worker " << index;
    }
  }

  ChildProcess& worker(std::size_t index) { return *workers_.at(index); }
  [[nodiscard]] std::filesystem::path state_dir(std::size_t index) const {
    return folder / std::format("{}-{}", prefix, index);
  }

  /// Does `fault`, and waits until `witness` says that it has lost `victim`.
  bool misses(std::size_t witness, std::size_t victim, const std::function<void()>& fault) {
    const std::size_t before = worker(witness).err().size();
    fault();
    const std::string line = std::format("lost worker {} at {}", victim, hosts->address(victim));
    return eventually([&] { return worker(witness).err().substr(before).contains(line); });
  }

  /// From the worker's latest report.
  std::uint64_t counter(std::size_t index, const std::string& component, const std::string& name) {
    std::string out = worker(index).out();
    if (!out.contains('\n')) return 0;
    out.resize(out.rfind('\n'));
    const std::string report = out.substr(out.rfind('\n') + 1);
    const auto counters = json_members(json_at(report, {"components", component}));
    return counters.contains(name) ? std::stoull(std::string{counters.at(name)}) : 0;
  }

  /// Waits until some more of the spout's records are done, wherever it runs.
  bool flows(const std::string& spout) {
    const auto acked = [&] {
      return counter(0, spout, "acked") + counter(1, spout, "acked") + counter(2, spout, "acked");
    };
    return eventually([&, goal = acked() + 100] { return acked() >= goal; });
  }

  SearchServer server;
  std::string prefix = server.unique_name();
  TempDir folder;
  std::unique_ptr<Hosts> hosts = make_hosts(
      static_cast<std::uint16_t>(std::stoi(server.url().substr(server.url().rfind(':') + 1))));

 private:
  std::array<std::unique_ptr<ChildProcess>, Hosts::count> workers_;
};

class OwnBinary : public ThreeHosts {
 protected:
  [[nodiscard]] std::vector<std::string> command(std::size_t worker) const override {
    return {ORDERS_JOB, "index", std::to_string(records), folder.path(), hosts->server_url(worker),
            prefix};
  }

  bool all_flow() { return flows("orders") && flows("payments"); }

  void start_held() {
    folder.write("hold", "");
    start_all();
    ASSERT_TRUE(all_flow());
  }

  void expect_exact_end() {
    std::filesystem::remove(folder / "hold");
    expect_all_end_with(done_with_dead_letters);
    expect_input_applied_in_order();
  }

  void expect_input_applied_in_order() {
    Documents latest;
    std::map<std::string, std::pair<std::int64_t, std::int64_t>> totals;
    for (std::int64_t n = 0; n < records; ++n) {
      const std::string id = std::to_string((n / 32 * 8) + (n % 8));
      latest[id] = std::format(R"({{"n":{}}})", n);
      if (n % 13 == 0) latest.erase(id);
      auto& [count, sum] = totals[std::to_string(n % 37)];
      ++count;
      sum += n;
    }
    EXPECT_EQ(server.documents(prefix + "-orders"), latest);
    EXPECT_EQ(server.documents(prefix + "-payments"), latest);
    decltype(totals) stored;
    for (const auto& [account, source] : server.documents(prefix + "-totals")) {
      stored[account] = {std::stoll(std::string{json_at(source, {"count"})}),
                         std::stoll(std::string{json_at(source, {"sum", "n"})})};
    }
    EXPECT_EQ(stored, totals);
  }

  std::int64_t records = 16'000;
};

TEST_F(OwnBinary, GivesTheModelsResultAsOneProcess) {
  records = 2000;
  std::vector<std::string> words = command(0);
  words.insert(words.end(), {"--state-dir", state_dir(0)});
  const ProcessResult result = hosts->start(0, words, {}).wait();
  EXPECT_EQ(result.status, done_with_dead_letters) << result.err;
  expect_input_applied_in_order();
}

TEST_F(OwnBinary, IsExactWhenEachWorkerIsKilledInTurn) {
  ASSERT_NO_FATAL_FAILURE(start_held());
  for (const std::size_t victim : all_workers) {
    kill(victim);
    start(victim);
    ASSERT_TRUE(all_flow()) << "after the kill of worker " << victim;
  }
  expect_exact_end();
}

TEST_F(OwnBinary, IsExactWhenEachWorkerIsFrozenAndResumed) {
  ASSERT_NO_FATAL_FAILURE(start_held());
  for (const std::size_t victim : all_workers) {
    ASSERT_TRUE(misses((victim + 1) % 3, victim, [&] { worker(victim).signal(SIGSTOP); }));
    worker(victim).signal(SIGCONT);
    ASSERT_TRUE(all_flow()) << "after the freeze of worker " << victim;
  }
  expect_exact_end();
}

TEST_F(OwnBinary, IsExactWhenEachLinkIsCutAndRestored) {
  ASSERT_NO_FATAL_FAILURE(start_held());
  for (const std::size_t host : all_workers) {
    const std::size_t other = (host + 1) % 3;
    ASSERT_TRUE(misses(other, host, [&] { hosts->set_cut(host, other, true); }));
    hosts->set_cut(host, other, false);
    ASSERT_TRUE(all_flow()) << "after the cut between " << host << " and " << other;
  }
  expect_exact_end();
}

TEST_F(OwnBinary, SigtermEndsThatWorkerAloneAndLosesNothing) {
  ASSERT_NO_FATAL_FAILURE(start_held());
  for (const std::size_t victim : all_workers) {
    worker(victim).signal(SIGTERM);
    const ProcessResult result = worker(victim).wait();
    EXPECT_TRUE(result.out.contains(R"("outcome":"stopped")")) << result.err;
    start(victim);
    ASSERT_TRUE(all_flow()) << "after the stop of worker " << victim;
  }
  expect_exact_end();
}

/// The parameter is the seed. It also picks the victim, and whose record of the end sets it off.
class KillAtTheEnd : public OwnBinary, public ::testing::WithParamInterface<unsigned> {
 protected:
  [[nodiscard]] std::filesystem::path end_records(std::size_t index) const {
    return state_dir(index) / "job-ends";
  }

  void freeze(std::size_t index) {
    worker(index).signal(SIGSTOP);
    siginfo_t ignored{};
    ::waitid(P_PID, static_cast<id_t>(worker(index).pid()), &ignored, WSTOPPED | WEXITED | WNOWAIT);
  }
};

TEST_P(KillAtTheEnd, AllWorkersStillEndWithTheSameStatus) {
  records = 500;
  const std::size_t victim = GetParam() % 3;
  const bool at_the_close = GetParam() < 3;
  std::mt19937 chance{GetParam()};
  start_all();

  // Polled finely, since the whole end takes some milliseconds.
  const auto deadline = std::chrono::steady_clock::now() + default_patience;
  while (!exists(end_records(at_the_close ? 0 : std::max(victim, 1UZ)))) {
    ASSERT_LT(std::chrono::steady_clock::now(), deadline);
    std::this_thread::sleep_for(100us);
  }
  std::this_thread::sleep_for(1us * (chance() % (at_the_close ? 20'000 : 1000)));
  freeze(victim);
  // A worker that has cleared its record is through, and to start it again would begin a new job.
  if (exists(end_records(victim)) && is_empty(end_records(victim))) {
    worker(victim).signal(SIGCONT);
  } else {
    kill(victim);
    start(victim);
  }
  expect_exact_end();
  for (const std::size_t index : all_workers) {
    EXPECT_TRUE(is_empty(end_records(index))) << "of worker " << index;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, KillAtTheEnd, ::testing::Range(0U, 6U));

/// Each of two flows is larger than a worker may grow.
class Flood : public ThreeHosts {
 protected:
  static constexpr std::uint64_t records = 200'000;
  static constexpr std::size_t memory_bound = std::size_t{160} << 20U;

  [[nodiscard]] std::vector<std::string> command(std::size_t worker) const override {
    return {ORDERS_JOB, "flood", std::to_string(records), folder.path(), hosts->server_url(worker),
            prefix};
  }

  void expect_all_done_in_bounded_memory() {
    expect_all_end_with(0);
    for (const char* spout : {"to-slow", "to-quick"})
      EXPECT_EQ(counter(0, spout, "acked"), records);
    for (const std::size_t index : all_workers) {
      EXPECT_LT(worker(index).peak_rss_bytes(), memory_bound) << "of worker " << index;
    }
  }
};

TEST_F(Flood, ASlowBoltStallsOnlyItsOwnSenders) {
  folder.write("slow", "");
  start_all();
  ASSERT_TRUE(eventually([&] { return counter(0, "to-quick", "acked") == records; }));
  EXPECT_LT(counter(0, "to-slow", "read"), records / 4);
  std::filesystem::remove(folder / "slow");
  expect_all_done_in_bounded_memory();
}

TEST_F(Flood, MemoryStaysBoundedWhileAPeerIsDown) {
  folder.write("hold", "");
  start_all();
  ASSERT_TRUE(flows("to-quick"));
  ASSERT_TRUE(misses(2, 1, [&] { kill(1); }));
  const std::uint64_t before = counter(0, "to-quick", "read");
  std::filesystem::remove(folder / "hold");
  ASSERT_TRUE(eventually([&] { return counter(0, "to-quick", "read") > before + 2000; }));
  EXPECT_FALSE(eventually([&] { return counter(0, "to-quick", "read") > records / 4; }, 2s));
  start(1);
  expect_all_done_in_bounded_memory();
}

/// `freshet run`, with the pipeline of the deployment example.
class Command : public ThreeHosts {
 protected:
  [[nodiscard]] std::vector<std::string> command(std::size_t worker) const override {
    std::vector<std::string> words{"env",
                                   "ES_URL=" + hosts->server_url(worker),
                                   "INPUT=" + input.string(),
                                   "INDEX=" + prefix,
                                   "CHECKPOINT_INDEX=" + prefix + "-checkpoints",
                                   FRESHET_COMMAND,
                                   "run",
                                   EXAMPLE_PIPELINE};
    if (once) words.emplace_back("--once");
    return words;
  }

  /// Each call rewrites half of the documents of the one before.
  void append_orders() {
    std::ofstream file{input, std::ios::app};
    for (int n = 0; n < 200; ++n) {
      const std::string id = std::to_string((rounds * 100) + n);
      latest[id] = std::format(R"({{"id":"{}","round":{}}})", id, rounds);
      file << latest[id] << '\n';
    }
    ++rounds;
  }

  bool catches_up() {
    return eventually(
        [&] { return server.count(prefix) > 0 && server.documents(prefix) == latest; });
  }

  std::filesystem::path input = folder / "orders.ndjson";
  bool once = false;
  int rounds = 0;
  Documents latest;
};

TEST_F(Command, FollowsAFileThroughAKillAndAStopAndThenCatchesUpOnce) {
  append_orders();
  start_all();
  ASSERT_TRUE(catches_up());
  kill(1);
  append_orders();
  start(1);
  ASSERT_TRUE(catches_up());
  for (const std::size_t index : all_workers) worker(index).signal(SIGTERM);
  expect_all_end_with(0);

  append_orders();
  once = true;
  start_all();
  expect_all_end_with(0);
  EXPECT_EQ(server.documents(prefix), latest);
  EXPECT_EQ(json_at(worker(0).out(), {"read"}), "200");
  EXPECT_EQ(json_at(worker(0).out(), {"indexed"}), "200");
}

}  // namespace
}  // namespace freshet::testing
