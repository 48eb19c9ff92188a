#include <freshet/runtime/status/diagnosis.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <ranges>
#include <utility>

namespace freshet::runtime {
namespace {

using State = Diagnosis::State;

/// A shorter wait is a retry that will probably succeed.
constexpr double seconds_to_stall = 3;
/// A thread that can take no more for this share of the time limits the job.
constexpr double saturated = 0.8;
constexpr double held_back = 0.5;

double percent(double share) { return std::min(share, 1.0) * 100; }

std::string name_of(const Job& job, const Job::Task& task) {
  const Job::Component& component = job.components[task.component];
  return component.tasks.size() == 1 ? component.name
                                     : std::format("task {} of {}", task.index, component.name);
}

std::optional<std::string> missing_link(const Job& job) {
  for (std::size_t at = 0; at < job.workers.size(); ++at) {
    // This worker's own links come first, since it is sure of those.
    const std::size_t worker = (job.own_worker + at) % job.workers.size();
    if (job.workers[worker].samples.empty()) continue;
    for (const wire::LinkSample& link : job.workers[worker].samples.back().links()) {
      if (link.up()) continue;
      return std::format("worker {} has no link to worker {} at {}", worker, link.peer(),
                         job.workers[link.peer()].address);
    }
  }
  return std::nullopt;
}

/// The wait that is furthest down the graph, since that holds up all above it.
std::optional<Diagnosis> find_wait(const Job& job, State state, double least_seconds) {
  for (const Job::Task& task : job.tasks | std::views::reverse) {
    const wire::TaskSample& sample = task.sample;
    if (sample.waiting().empty() || sample.stalled_seconds() < least_seconds) continue;
    // While data flows, a source that waits for more input limits nothing.
    if (state == State::flowing && job.components[sample.waiting_on()].is_spout) continue;
    const char* const verb = sample.waiting_on() == task.component ? "is waiting" : "is replaying";
    return Diagnosis{
        .state = state,
        .bottleneck = sample.waiting_on(),
        .reason = std::format("{} {}: {}", name_of(job, task), verb, sample.waiting())};
  }
  return std::nullopt;
}

/// The bolt task that holds the most tuples, if any does.
const Job::Task* greatest_holder(const Job& job) {
  const auto held = [&](const Job::Task& task) {
    return job.components[task.component].is_spout ? 0 : task.sample.pending();
  };
  const Job::Task& task = *std::ranges::max_element(job.tasks, {}, held);
  return held(task) > 0 ? &task : nullptr;
}

std::optional<Diagnosis> find_silent_stall(const Job& job) {
  for (const Job::Task& task : job.tasks) {
    if (task.sample.oldest_seconds() < job.patience_seconds || task.recent.acked > 0) continue;
    Diagnosis stall{.state = State::stalled,
                    .reason = std::format("a record of {} has had no ack for {:.0f} s",
                                          name_of(job, task), task.sample.oldest_seconds())};
    if (const Job::Task* const holder = greatest_holder(job)) stall.bottleneck = holder->component;
    return stall;
  }
  return std::nullopt;
}

/// The task with the greatest part in a thread that has no time to spare. Time in which a thread is
/// held up from below does not count, so the threads above a slow one are not suspected.
std::optional<Diagnosis> find_saturation(const Job& job) {
  std::map<std::size_t, double> thread_loads;
  for (const Job::Task& task : job.tasks) thread_loads[task.chain] += task.recent.load();
  const auto suspicion = [&](const Job::Task& task) {
    return std::pair{thread_loads[task.chain], task.recent.load()};
  };
  const Job::Task& task = *std::ranges::max_element(job.tasks, {}, suspicion);
  const double thread_load = thread_loads[task.chain];
  if (thread_load < saturated) return std::nullopt;

  const Flow& flow = task.recent;
  std::string reason =
      std::format("{} is busy {:.0f}% of the time", name_of(job, task), percent(flow.busy));
  if (flow.full > flow.busy) {
    reason = std::format("{} is full {:.0f}% of the time, while its own requests are under way",
                         name_of(job, task), percent(flow.full));
  } else if (flow.load() < saturated) {
    reason += std::format(", on a shared thread that is {:.0f}% in use", percent(thread_load));
  }
  return Diagnosis{.state = State::flowing, .bottleneck = task.component, .reason = reason};
}

std::optional<Diagnosis> find_holder(const Job& job) {
  const double back_pressure = job.back_pressure(&Job::Task::recent);
  const Job::Task* const holder = greatest_holder(job);
  if (back_pressure < held_back || holder == nullptr) return std::nullopt;
  return Diagnosis{
      .state = State::flowing,
      .bottleneck = holder->component,
      .reason = std::format("{} holds the most tuples, and a source is held up {:.0f}% of the time",
                            name_of(job, *holder), percent(back_pressure))};
}

Diagnosis diagnose_work(const Job& job) {
  if (auto link = missing_link(job)) return {.state = State::stalled, .reason = std::move(*link)};
  const bool moves = std::ranges::any_of(job.tasks, [](const Job::Task& task) {
    return task.recent.records > 0 || task.recent.acked > 0;
  });
  const bool slowed = job.back_pressure(&Job::Task::recent) >= held_back;
  const Diagnosis untroubled =
      moves ? Diagnosis{.state = State::flowing,
                        .reason = slowed ? "a source is held up, but no single task is saturated"
                                         : "every component keeps up with the input"}
            : Diagnosis{.state = State::idle, .reason = "there is no new input"};
  return find_wait(job, State::stalled, seconds_to_stall)
      .or_else([&] { return find_silent_stall(job); })
      .or_else([&] { return find_wait(job, State::flowing, 0); })
      .or_else([&] { return find_saturation(job); })
      .or_else([&] { return find_holder(job); })
      .value_or(untroubled);
}

}  // namespace

std::string_view Diagnosis::state_name() const {
  constexpr std::array<std::string_view, 8> names{"starting", "flowing",  "idle",    "stalled",
                                                  "stopping", "finished", "stopped", "failed"};
  return names.at(std::to_underlying(state));
}

Diagnosis diagnose(const Job& job) {
  if (job.outcome == Report::Outcome::finished) {
    return {.state = State::finished, .reason = "the input has ended, and all of it is done with"};
  }
  if (job.outcome == Report::Outcome::stopped) {
    return {.state = State::stopped, .reason = "all that was read is done with"};
  }
  if (job.outcome != Report::Outcome::running) return {.state = State::failed, .reason = job.error};

  if (job.own_sample().stage() == wire::WorkerSample::WORKING) return diagnose_work(job);
  Diagnosis usual{.state = State::stopping, .reason = "finishing what was read"};
  if (job.own_sample().stage() == wire::WorkerSample::STARTING) {
    usual = {.reason = missing_link(job).value_or("preparing the operators")};
  }
  return find_wait(job, usual.state, 0).value_or(usual);
}

}  // namespace freshet::runtime
