#include <freshet/tests/simulation/simulation.hpp>

#include <algorithm>
#include <deque>
#include <fstream>
#include <iostream>
#include <stdexcept>

#include <freshet/runtime/run.hpp>
#include <freshet/tests/simulation/assembly.hpp>
#include <freshet/tests/simulation/expectation.hpp>
#include <freshet/tests/simulation/machine/network.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::simulation {
namespace {

using namespace std::chrono_literals;
using enum Tally::Kind;

/// A job that takes longer hangs, or spins.
constexpr auto longest_job = 10min;
constexpr std::uint64_t most_steps = 5'000'000;

/// Runs a job on its hosts, starts a process again that has not finished it, and injects faults.
class Simulation {
 public:
  Simulation(std::uint64_t seed, Tally& tally, bool trace)
      : random_{seed},
        tally_{tally},
        trace_{trace},
        job_{random_},
        grace_{job_.kind >= Job::Kind::versioned ? 2s : random_.pick({30ms, 200ms})},
        // Versions and fences hold however late a request lands, so those jobs wait for none.
        topology_{
            assemble(surroundings_, server_, job_.kind >= Job::Kind::versioned ? 0ms : grace_)},
        options_{random_options()},
        hosts_(job_.workers) {}

  Outcome run() {
    log::set_level(trace_ ? log::Level::info : log::Level::off);
    log::redirect([this](std::string_view line) {
      line = line.substr(line.find(' ', line.find(' ') + 1) + 1);  // past the real time
      note(line.substr(0, line.size() - 1));
    });
    if (trace_) std::cout << job_.describe() << describe_plan(topology_, options_.cluster, {});
    tally_.add(seeds);
    tally_.add(clusters, job_.workers > 1 ? 1 : 0);
    tally_.add(streams, job_.kind == Job::Kind::transactional ? 1 : 0);
    tally_.add(records, job_.records.size());

    for (std::size_t host = 0; host < job_.workers; ++host) start_soon(host);
    run_with_faults();
    if (fault_.empty()) check("at the end");
    tally_.add(dead_letters, letters().size());
    return {.fault = fault_, .digest = scheduler_.digest()};
  }

 private:
  struct Host {
    Process* process = nullptr;  ///< While one runs.
    std::stop_source stop;
    bool retired = false;  ///< It has finished, or was replaced, so nothing is started on it again.
  };

  RunOptions random_options() {
    RunOptions options{
        .cluster = {.silence_limit = random_.pick({400ms, 1000ms})},
        .handle_signals = false,
        .drain_deadline = random_.pick({200ms, 3000ms}),
        .message_timeout = random_.pick({400ms, 1500ms}),
        .source_buffer_bytes = random_.pick({1'000UZ, 4'000UZ, RunOptions{}.source_buffer_bytes}),
        .task_buffer_bytes = random_.pick({1UZ, 3'000UZ, 60'000UZ})};
    // On the slowest machine, a replay alone would keep links silent for longer, again and again.
    options.cluster.silence_limit =
        std::max(options.cluster.silence_limit,
                 std::chrono::ceil<std::chrono::milliseconds>(scheduler_.longest_tick() * 5000));
    // A record that throws is only found guilty beside others, so there has to be room for those.
    if (std::ranges::contains(job_.records, Job::Flaw::throws, &Job::Record::flaw)) {
      options.source_buffer_bytes = RunOptions{}.source_buffer_bytes;
    }
    for (std::size_t host = 0; host < job_.workers; ++host) {
      options.cluster.workers.push_back(Network::address_of(host));
    }
    return options;
  }

  /// Faults are spaced by steps, not by time, so that most fall where much is going on.
  void run_with_faults() {
    const std::size_t spacing = random_.pick({100UZ, 400UZ, 1500UZ}) * job_.workers;
    std::size_t faults = random_.below(8);
    // It goes on after the last process has ended, until the last request has landed.
    for (std::uint64_t step = 0; fault_.empty() && scheduler_.step(); ++step) {
      if (faults > 0 && random_.one_in(spacing) && inject_fault()) --faults;
      if (step > most_steps) fail("the job spins");
      if (scheduler_.now() > Scheduler::start + longest_job) fail("the job hangs");
    }
    if (std::ranges::any_of(hosts_, &Host::process)) fail("the job is deadlocked");
  }

  void start_soon(std::size_t host) {
    scheduler_.after(random_.up_to(random_.pick({1ms, 100ms, 700ms})), [this, host] {
      if (hosts_[host].retired) return;
      hosts_[host].stop = {};
      hosts_[host].process = &processes_.emplace_back(host);
      scheduler_.spawn(*hosts_[host].process, [this, host] { work(host); });
    });
  }

  void work(std::size_t host) {
    note("starts");
    RunOptions options = options_;
    options.cluster.worker = host % job_.workers;
    options.state_dir = folder_ / std::to_string(host);
    options.dead_letter_file = letter_file(host);
    options.stop = hosts_[host].stop.get_token();
    const Report report = freshet::run(topology_, options);
    note(std::format("ends with status {}: {}", report.exit_status(),
                     report.outcome == Report::Outcome::stopped ? "stopped" : report.error));
    tally_.add(rewinds, report.total("rewinds"));
    hosts_[host].process = nullptr;

    if (report.outcome == Report::Outcome::finished) {
      hosts_[host].retired = true;
      return check("when a process had finished");
    }
    if (!report.error.empty()) tally_.add(failed_runs);
    if (!report.error.empty() && !is_due(report.error)) fail("a run failed: " + report.error);
    start_soon(host);
  }

  /// Whether the faults that are injected are a documented cause of `error`.
  [[nodiscard]] bool is_due(const std::string& error) const {
    return error.contains("could not be finished within") || error.contains("again and again") ||
           (hosts_.size() > job_.workers && error.contains("another process has taken over"));
  }

  /// False if the one that it has picked cannot happen just now.
  bool inject_fault() {
    const Tally::Kind fault = random_.pick({kills, kills, kills, stops, freezes, takeovers,
                                            cut_links, cut_links, isolations, outages});
    const std::size_t host = random_.below(hosts_.size());
    const Clock::duration time = random_.up_to(random_.pick({100ms, 1500ms}));
    Process* const process = hosts_[host].process;
    // A worker that dies after it has told its peers all would wait for a job that is over.
    if (process == nullptr || network_.has_left(*process)) return false;

    if (fault == cut_links && !network_.cut_a_connection()) return false;
    if (fault == isolations && job_.workers == 1) return false;
    if (fault == takeovers && !take_over(host)) return false;
    if (fault == isolations) network_.isolate(host, scheduler_.now() + time);
    if (fault == outages) server_.crash(time);
    if (fault == freezes || fault == takeovers) process->frozen_until = scheduler_.now() + time;
    if (fault == stops) stop(host);
    if (fault == kills) kill(host);
    tally_.add(fault);
    note(std::format("fault: {} (host {}, {})", Tally::names.at(std::to_underlying(fault)), host,
                     std::chrono::round<std::chrono::milliseconds>(time)));
    return true;
  }

  void kill(std::size_t host) {
    Process& process = *std::exchange(hosts_[host].process, nullptr);
    hosts_[host].stop = {};  // its callback has died too
    scheduler_.kill(process);
    network_.close_all_of(process);
    start_soon(host);
  }

  /// One worker, or all of them.
  void stop(std::size_t host) {
    hosts_[host].stop.request_stop();
    if (random_.one_in(2)) return;
    for (Host& other : hosts_) other.stop.request_stop();
  }

  /// Starts the job on a new host, while the process on the old one lives on.
  bool take_over(std::size_t host) {
    if (job_.kind != Job::Kind::transactional || job_.workers > 1) return false;
    hosts_[host].retired = true;
    hosts_.emplace_back();
    start_soon(hosts_.size() - 1);
    return true;
  }

  [[nodiscard]] std::filesystem::path letter_file(std::size_t host) const {
    return folder_ / std::format("letters{}", host);
  }

  std::set<std::size_t> letters() {
    std::set<std::size_t> all = surroundings_.streamed_letters;
    for (std::size_t host = 0; host < hosts_.size(); ++host) {
      std::set<std::size_t> own;
      std::ifstream file{letter_file(host)};
      for (std::string line; std::getline(file, line);) {
        const std::size_t record = std::stoul(DeadLetter::from_json(line).original);
        if (!own.insert(record).second) fail(std::format("record {} has two letters", record));
      }
      all.merge(own);
    }
    return all;
  }

  void check(std::string_view when) {
    const std::string difference = find_difference(job_, server_.model(), letters());
    if (!difference.empty()) fail(std::format("{} ({})", difference, when));
  }

  void fail(std::string fault) {
    if (fault_.empty()) fault_ = std::move(fault);
  }

  void note(std::string_view text) const {
    if (!trace_) return;
    const std::chrono::duration<double> time = scheduler_.now() - Scheduler::start;
    const Process* const process = scheduler_.process();
    std::cout << std::format("{:9.4f} {}{}\n", time.count(),
                             process != nullptr ? std::format("host {} ", process->host) : "",
                             text);
  }

  Random random_;
  Tally& tally_;
  bool trace_;
  Job job_;
  testing::TempDir folder_;
  std::deque<Process> processes_;
  Scheduler scheduler_{random_};
  Network network_{scheduler_};
  std::chrono::milliseconds grace_;
  FlakyServer server_{scheduler_, tally_, grace_};
  Surroundings surroundings_{job_, scheduler_, tally_, random_.pick({0UZ, 2UZ, 6UZ})};
  Topology topology_;
  RunOptions options_;
  std::deque<Host> hosts_;
  std::string fault_;
};

}  // namespace

Outcome simulate(std::uint64_t seed, Tally& tally, bool trace) {
  return Simulation{seed, tally, trace}.run();
}

}  // namespace freshet::simulation
