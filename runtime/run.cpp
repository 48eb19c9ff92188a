#include <freshet/runtime/run.hpp>

#include <format>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <pthread.h>

#include <freshet/runtime/cluster/addresses.hpp>
#include <freshet/runtime/cluster/network.hpp>
#include <freshet/runtime/executor.hpp>
#include <freshet/runtime/signals.hpp>
#include <freshet/runtime/status/observer.hpp>
#include <freshet/runtime/watch.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {
namespace {

using namespace std::chrono_literals;
using runtime::Worker;

/// How long operators get to return once the run is given up.
constexpr auto abort_deadline = 5s;
/// Lets the peers leave an earlier job too.
constexpr auto restart_pause = 1s;

void give_up(Worker& worker, std::string reason) {
  for (const Report::Component& component : worker.report(false).components) {
    if (!component.waiting.empty()) {
      reason += std::format("; {} was waiting: {}", component.name, component.waiting);
    }
  }
  worker.record_error({}, std::make_exception_ptr(FatalError{reason}));
  worker.abort();
}

/// Watches over the run until its threads have ended. False if some never did.
bool supervise(Worker& worker, const runtime::StopSignals* signals, runtime::Network* network) {
  const RunOptions& options = worker.options();
  runtime::Watch watch{worker};
  Clock::time_point give_up_at = Clock::time_point::max();
  Clock::time_point leave_at = Clock::time_point::max();
  Clock::time_point progress_at = Clock::now() + 200ms;

  // A worker whose own tasks are done still has its part in ending the job.
  while (!worker.await_threads(100ms) || (network != nullptr && !network->await_end(100ms))) {
    const Clock::time_point now = Clock::now();
    const unsigned signalled = signals != nullptr ? signals->count() : 0;
    if (signalled > 0 && !worker.progress().stopping) {
      log::info("stopping: finishing what was read; a second signal gives up");
      worker.stop();
    }
    if (worker.draining()) give_up_at = std::min(give_up_at, now + options.drain_deadline);
    if (signalled > 1) give_up(worker, "given up on a second signal");
    if (now >= give_up_at) {
      give_up(worker, std::format("what was read could not be finished within {:g} s of the stop",
                                  std::chrono::duration<double>{options.drain_deadline}.count()));
    }
    if (worker.aborted()) leave_at = std::min(leave_at, now + abort_deadline);
    if (now >= leave_at && !worker.await_threads({})) return false;
    watch.look(now);
    if (options.on_progress && now >= progress_at) {
      progress_at = now + 150ms;
      options.on_progress(worker.report(false));
    }
  }
  return true;
}

void run_chain(const std::shared_ptr<Worker>& worker, std::size_t chain) {
  const runtime::Plan& plan = worker->plan();
  constexpr std::size_t longest_thread_name = 15;
  const std::string name = plan.name_of(plan.chains()[chain].front());
  pthread_setname_np(pthread_self(), name.substr(0, longest_thread_name).c_str());
  runtime::Executor{*worker, chain}.run();
  worker->chain_status(chain).pulse.set(0);
  worker->thread_ended();
}

Report run_worker(const std::shared_ptr<Worker>& worker) {
  std::optional<runtime::StopSignals> signals;
  if (worker->options().handle_signals) signals.emplace();
  const std::stop_callback on_stop{worker->options().stop, [&] { worker->stop(); }};

  runtime::Observer observer{*worker};
  std::optional<runtime::Network> network;
  if (worker->has_peers()) network.emplace(*worker);

  std::vector<std::jthread> threads;
  try {
    for (const std::size_t chain : worker->chains()) {
      threads.emplace_back(run_chain, worker, chain);
    }
    if (!supervise(*worker, signals ? &*signals : nullptr, network ? &*network : nullptr)) {
      log::error("an operator has not returned; its thread is left behind");
      for (std::jthread& thread : threads) thread.detach();
    }
  } catch (...) {
    worker->record_error({}, std::current_exception());
    worker->abort();
  }
  threads.clear();
  Report report = network ? network->finish() : worker->report(true);
  observer.finish(report);
  return report;
}

}  // namespace

Report run(const Topology& topology, const RunOptions& options) {
  try {
    runtime::check_addresses(options.cluster);
    while (true) {
      const auto worker = std::make_shared<Worker>(topology, options);
      Report report = run_worker(worker);
      const runtime::Progress own = worker->progress();
      if (report.outcome != Report::Outcome::stopped || own.stopping || own.started) return report;
      // To exit with status 0 here would leave a service down that was meant to run.
      log::info("an interrupted stop of this job is now complete; starting anew");
      std::this_thread::sleep_for(restart_pause);
    }
  } catch (const ConfigError& error) {
    return {.outcome = Report::Outcome::misconfigured, .error = error.what()};
  } catch (const std::exception& error) {
    return {.outcome = Report::Outcome::failed, .error = error.what()};
  }
}

}  // namespace freshet
