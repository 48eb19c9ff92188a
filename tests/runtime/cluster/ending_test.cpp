#include <freshet/runtime/cluster/ending.hpp>

#include <algorithm>
#include <random>
#include <vector>

#include <gtest/gtest.h>

namespace freshet::runtime {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t workers = 3;

/// The real `Ending` of each worker, with statuses that lag, and workers that are killed at random.
class Job {
 public:
  explicit Job(unsigned seed) : random_{seed} {
    for (std::size_t worker = 0; worker < workers; ++worker) restart(worker);
  }

  void leave_record(std::size_t worker, const wire::JobEnd& record) {
    hosts_[worker].disk = record;
    restart(worker);
  }

  /// The dead letters that each worker reports as it exits.
  std::vector<std::uint64_t> run(int kills) {
    for (int tick = 0; tick < 100'000 && results_.size() < workers; ++tick) {
      now_ += 20ms;
      const std::size_t worker = random_() % workers;
      if (!hosts_[worker].ending) continue;
      if (random_() % 12 == 0 && kills-- > 0) restart(worker);
      step(worker);
    }
    return results_;
  }

 private:
  struct Host {
    std::optional<Ending> ending;  // none once it has exited
    Progress progress;
    std::vector<std::optional<wire::Status>> heard;
    std::optional<wire::JobEnd> disk;
  };

  void cut(std::size_t worker) {
    hosts_[worker].heard.assign(workers, std::nullopt);
    for (Host& host : hosts_) {
      if (!host.heard.empty()) host.heard[worker].reset();
    }
  }

  void restart(std::size_t worker) {
    cut(worker);
    hosts_[worker].progress = {};
    hosts_[worker].ending.emplace(worker, workers, hosts_[worker].disk);
  }

  void step(std::size_t worker) {
    Host& host = hosts_[worker];
    Ending& ending = *host.ending;
    Progress& tasks = host.progress;
    if (tasks.started && random_() % 3 == 0)
      was_ready_[worker] = tasks.ready = tasks.input_ended = true;
    if (tasks.started && ending.closing() && random_() % 3 == 0) {
      EXPECT_TRUE(std::ranges::all_of(was_ready_, std::identity{})) << "tasks ended too early";
      tasks.ended = true;
    }
    const auto own_report = [] {
      wire::Report report;
      report.set_earlier_dead_letters(1);
      return report;
    };
    ending.step(tasks, own_report, host.heard, now_);
    host.disk = ending.record();
    tasks.started = tasks.started || ending.may_start(host.heard);
    for (std::size_t peer = 0; peer < workers; ++peer) {
      if (peer != worker && random_() % 2 == 0)
        hosts_[peer].heard[worker] = ending.status_for(peer);
    }
    if (!ending.result()) return;
    results_.push_back(ending.result()->earlier_dead_letters());
    host.ending.reset();
    cut(worker);
  }

  std::mt19937 random_;
  Clock::time_point now_;
  std::vector<Host> hosts_{workers};
  std::vector<bool> was_ready_ = std::vector<bool>(workers);
  std::vector<std::uint64_t> results_;
};

TEST(Ending, AllWorkersEndWithTheSameOutcomeWhoeverIsKilled) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    ASSERT_EQ(Job{seed}.run(static_cast<int>(seed % 7)),
              std::vector<std::uint64_t>(workers, workers))
        << "seed " << seed;
  }
}

TEST(Ending, ARecordLeftFromAnEarlierJobDoesNotKeepAWorkerOutOfTheNext) {
  wire::JobEnd earlier;
  earlier.set_phase(wire::DECIDED);
  earlier.mutable_outcome()->set_earlier_dead_letters(99);
  Job job{1};
  job.leave_record(2, earlier);
  EXPECT_EQ(job.run(0), std::vector<std::uint64_t>(workers, workers));
}

}  // namespace
}  // namespace freshet::runtime
