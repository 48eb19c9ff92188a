#include <freshet/runtime/status/job.hpp>

#include <algorithm>
#include <chrono>
#include <functional>
#include <numeric>
#include <utility>

#include <freshet/runtime/status/shown_text.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::runtime {
namespace {

constexpr std::chrono::seconds longest_silence{4};

std::uint64_t timed_acks(const wire::TaskSample& sample) {
  return std::reduce(sample.ack_buckets().begin(), sample.ack_buckets().end());
}

}  // namespace

std::uint64_t counter_of(const wire::TaskSample& sample, std::string_view name) {
  const auto found = std::ranges::find(sample.counters(), name, &wire::TaskSample::Counter::name);
  return found != sample.counters().end() ? found->value() : 0;
}

Flow Flow::between(const wire::TaskSample& before, const wire::TaskSample& after, double seconds) {
  const auto rate = [&](auto figure) {
    return rate_between(std::invoke(figure, before), std::invoke(figure, after), seconds);
  };
  const auto rate_of = [&](std::string_view counter) {
    return rate([&](const wire::TaskSample& sample) { return counter_of(sample, counter); });
  };
  const bool is_spout = !after.ack_buckets().empty();
  Flow flow{.records = rate_of(is_spout ? "read" : "executed"),
            .acked = is_spout ? rate_of("acked") : 0,
            .failures = rate_of("failed"),
            .dead_letters = rate_of("dead_letters"),
            .busy = rate(&wire::TaskSample::busy_seconds),
            .full = rate(&wire::TaskSample::full_seconds),
            .blocked = rate(&wire::TaskSample::blocked_seconds)};
  // Little's law: the mean time in a bolt is the mean number of tuples in it over their rate.
  flow.timed_seconds = is_spout ? rate(&wire::TaskSample::ack_seconds)
                                : flow.busy + rate(&wire::TaskSample::held_seconds);
  flow.timed_records = is_spout ? rate(timed_acks) : flow.records;
  return flow;
}

Flow& Flow::operator+=(const Flow& other) {
  for (double Flow::* const figure :
       {&Flow::records, &Flow::acked, &Flow::failures, &Flow::dead_letters, &Flow::busy,
        &Flow::full, &Flow::blocked, &Flow::timed_seconds, &Flow::timed_records}) {
    this->*figure += other.*figure;
  }
  return *this;
}

std::optional<double> Flow::latency() const {
  return timed_records > 0 ? std::optional{timed_seconds / timed_records} : std::nullopt;
}

Job::Job(const Plan& plan, const RunOptions& options)
    : name{log::printable(plan.topology().name)},
      dead_letter_file{log::printable(options.dead_letter_file.string())},
      own_worker{options.cluster.worker},
      patience_seconds{2 * std::chrono::duration<double>{options.message_timeout}.count()},
      workers(plan.workers()) {
  for (const Topology::Component& declared : plan.topology().components) {
    Component& component = components.emplace_back(
        log::printable(declared.name), declared.is_spout(), shown_text(declared.target));
    for (const Topology::Edge& edge : declared.edges) {
      const Schema& schema = plan.topology().components[edge.from].outputs.schema(edge.stream);
      component.inputs.push_back({.from = edge.from, .stream = log::printable(schema.stream)});
    }
  }
  for (TaskId id = 0; id < plan.tasks().size(); ++id) {
    const Plan::Task& task = plan.tasks()[id];
    tasks.push_back({.component = task.component,
                     .index = task.index,
                     .chain = task.chain,
                     .worker = plan.worker_of(id)});
    components[task.component].tasks.push_back(id);
  }
  for (std::size_t at = 0; at < options.cluster.workers.size(); ++at) {
    workers[at].address = options.cluster.workers[at];
  }
}

bool Job::take(std::size_t worker, wire::WorkerSample sample, Clock::time_point now) {
  const auto fits = [&](const wire::TaskSample& task) {
    return task.task() < tasks.size() && tasks[task.task()].worker == worker &&
           task.waiting_on() < components.size();
  };
  const auto is_peer = [&](const wire::LinkSample& link) { return link.peer() < workers.size(); };
  if (worker >= workers.size() || !std::ranges::all_of(sample.tasks(), fits) ||
      !std::ranges::all_of(sample.links(), is_peer)) {
    return false;
  }

  workers[worker].heard = now;
  std::deque<wire::WorkerSample>& samples = workers[worker].samples;
  const auto is_of_another_life = [&](const wire::WorkerSample& last) {
    return last.seconds() > sample.seconds() || last.tasks_size() != sample.tasks_size() ||
           last.links_size() != sample.links_size();
  };
  if (!samples.empty() && is_of_another_life(samples.back())) samples.clear();
  if (samples.size() > window) samples.pop_front();
  const wire::WorkerSample& newest = samples.emplace_back(std::move(sample));

  for (int at = 0; at < newest.tasks_size(); ++at) {
    const auto flow_since = [&](const wire::WorkerSample& then) {
      return Flow::between(then.tasks(at), newest.tasks(at), newest.seconds() - then.seconds());
    };
    Task& task = tasks[newest.tasks(at).task()];
    task.sample = newest.tasks(at);
    task.recent = flow_since(samples.front());
    task.latest = flow_since(samples[std::max<std::size_t>(samples.size(), 2) - 2]);
  }
  return true;
}

void Job::forget_silent_workers(Clock::time_point now) {
  for (Worker& worker : workers) {
    if (now - worker.heard > longest_silence) worker.samples.clear();
  }
  for (Task& task : tasks) {
    if (!workers[task.worker].samples.empty()) continue;
    task.recent = task.latest = {};
    task.sample.clear_waiting();
    task.sample.clear_oldest_seconds();
  }
}

const wire::WorkerSample& Job::own_sample() const {
  const std::deque<wire::WorkerSample>& samples = workers[own_worker].samples;
  return samples.empty() ? wire::WorkerSample::default_instance() : samples.back();
}

std::uint64_t Job::total(std::string_view counter) const {
  std::uint64_t sum = 0;
  for (const Task& task : tasks) sum += counter_of(task.sample, counter);
  return sum;
}

Flow Job::flow_of(const Component& component, Flow Task::* span) const {
  Flow sum;
  for (const TaskId task : component.tasks) sum += tasks[task].*span;
  return sum;
}

Flow Job::flow(Flow Task::* span) const {
  Flow sum;
  for (const Component& component : components) {
    const Flow own = flow_of(component, span);
    sum +=
        component.is_spout ? own : Flow{.failures = own.failures, .dead_letters = own.dead_letters};
  }
  return sum;
}

double Job::back_pressure(Flow Task::* span) const {
  double highest = 0;
  for (const Task& task : tasks) {
    if (components[task.component].is_spout) highest = std::max(highest, (task.*span).blocked);
  }
  return highest;
}

}  // namespace freshet::runtime
