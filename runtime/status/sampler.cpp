#include <freshet/runtime/status/sampler.hpp>

#include <algorithm>
#include <chrono>
#include <ranges>
#include <utility>

#include <freshet/runtime/status/shown_text.hpp>

namespace freshet::runtime {
namespace {

constexpr std::chrono::seconds longest_call{5};

double seconds_of(Clock::duration time) {
  return std::max(std::chrono::duration<double>{time}.count(), 0.0);
}

void add_events(wire::WorkerSample& sample, std::vector<Journal::Entry> entries, bool letters) {
  for (Journal::Entry& entry : entries) {
    wire::Event& event = *sample.add_events();
    if (entry.level == log::Level::error) event.set_kind(wire::Event::ERROR);
    if (letters) event.set_kind(wire::Event::DEAD_LETTER);
    event.set_time(seconds_of(entry.time.time_since_epoch()));
    event.set_message(std::move(entry.message));
    event.set_component(std::move(entry.component));
    event.set_place(std::move(entry.place));
    event.set_original(std::move(entry.original));
  }
}

void add_figures(wire::TaskSample& sample, const TaskStatus& status) {
  for (const auto& [name, value] : status.counters()) {
    wire::TaskSample::Counter& counter = *sample.add_counters();
    counter.set_name(log::printable(name));
    counter.set_value(value);
  }
  for (const auto& [name, value] : status.gauges()) {
    wire::TaskSample::Gauge& gauge = *sample.add_gauges();
    gauge.set_name(log::printable(name));
    gauge.set_value(value);
  }
}

}  // namespace

Sampler::Sampler(Worker& worker)
    : worker_{worker},
      plan_{worker.plan()},
      accounts_(plan_.tasks().size(), {.finished_at = started_, .called_at = started_}) {}

std::optional<TaskId> Sampler::running_task(std::size_t chain) const {
  if (worker_.chain_status(chain).pulse.get() % 2 == 0) return std::nullopt;
  // A chained bolt runs within its sender's call. Work outside any call is the first task's.
  const std::vector<TaskId>& tasks = plan_.chains()[chain];
  for (const TaskId task : tasks | std::views::reverse) {
    if (worker_.status(task).running.get()) return task;
  }
  return tasks.front();
}

void Sampler::glance(Clock::time_point now) {
  const double elapsed = seconds_of(now - std::exchange(glanced_, now));
  for (const std::size_t chain : worker_.chains()) {
    if (worker_.chain_status(chain).pulse.get() == 0) continue;
    const std::optional<TaskId> running = running_task(chain);
    bool held_up = worker_.chain_status(chain).out_of_credit.get();
    for (const TaskId task : plan_.chains()[chain] | std::views::reverse) {
      Account& account = accounts_[task];
      const bool full = worker_.status(task).full.get();
      if (task == running) {
        account.busy_seconds += elapsed;
      } else if (full && !plan_.component_of(task).is_spout()) {
        account.full_seconds += elapsed;
      } else if (full || held_up) {
        account.blocked_seconds += elapsed;
      }
      held_up = held_up || full || task == running;
    }
  }
}

wire::WorkerSample Sampler::sample(Clock::time_point now) {
  wire::WorkerSample sample;
  sample.set_seconds(seconds_of(now - started_));
  if (worker_.progress().prepared) sample.set_stage(wire::WorkerSample::WORKING);
  if (worker_.draining()) sample.set_stage(wire::WorkerSample::STOPPING);
  for (const std::size_t chain : worker_.chains()) {
    for (const TaskId task : plan_.chains()[chain]) sample_task(task, now, *sample.add_tasks());
  }
  sample_links(sample);
  add_events(sample, worker_.journal().take_errors(), false);
  add_events(sample, worker_.journal().take_letters(), true);
  return sample;
}

void Sampler::sample_task(TaskId task, Clock::time_point now, wire::TaskSample& sample) {
  const TaskStatus& status = worker_.status(task);
  const TaskStatus::Details details = status.details();
  const Account& account = accounts_[task];
  sample.set_task(task);
  add_figures(sample, status);
  sample.set_busy_seconds(account.busy_seconds);
  sample.set_full_seconds(account.full_seconds);
  sample.set_blocked_seconds(account.blocked_seconds);
  sample.set_pending(status.pending.get());
  sample.set_held_seconds(status.held_seconds.get());
  if (plan_.component_of(task).is_spout()) {
    const AckTimes& times = details.ack_times;
    sample.mutable_ack_buckets()->Add(times.buckets.begin(), times.buckets.end());
    sample.set_ack_seconds(times.seconds);
    if (sample.pending() > 0) sample.set_oldest_seconds(seconds_of(now - status.oldest_read.get()));
  }
  if (!details.checkpoint.empty()) {
    sample.set_checkpoint(shown_text(details.checkpoint));
    sample.set_checkpoint_seconds(seconds_of(now - details.checkpoint_moved));
  }
  sample_wait(task, details, now, sample);
}

void Sampler::sample_wait(TaskId task, const TaskStatus::Details& details, Clock::time_point now,
                          wire::TaskSample& sample) {
  Account& account = accounts_[task];
  const std::uint64_t finished = worker_.status(task).finished.get();
  if (std::exchange(account.finished, finished) != finished) account.finished_at = now;

  const std::size_t chain = plan_.tasks()[task].chain;
  std::uint64_t calls = worker_.chain_status(chain).pulse.get();
  for (const wire::TaskSample::Counter& counter : sample.counters()) calls += counter.value();
  if (std::exchange(account.calls, calls) != calls || running_task(chain) != task) {
    account.called_at = now;
  }

  std::size_t waiting_on = plan_.tasks()[task].component;
  Clock::time_point since = now;
  if (!details.waiting.empty()) {
    sample.set_waiting(shown_text(details.waiting));
  } else if (now - account.called_at >= longest_call) {
    sample.set_waiting("a call to it has not returned");
    since = account.called_at;
  } else if (!details.failure.empty() && sample.pending() > 0) {
    sample.set_waiting(shown_text(details.failure));
    waiting_on = details.failed_in;
  } else {
    return account.waiting_since.reset();
  }
  since = *(account.waiting_since = account.waiting_since.value_or(since));
  sample.set_waiting_on(static_cast<std::uint32_t>(waiting_on));
  sample.set_waiting_seconds(seconds_of(now - since));
  sample.set_stalled_seconds(seconds_of(now - std::max(since, account.finished_at)));
}

void Sampler::sample_links(wire::WorkerSample& sample) const {
  for (std::uint32_t peer = 0; peer < plan_.workers(); ++peer) {
    if (peer == worker_.options().cluster.worker) continue;
    const PeerNews::Link& state = worker_.peer_news().link(peer);
    wire::LinkSample& link = *sample.add_links();
    link.set_peer(peer);
    link.set_up(state.up.get());
    link.set_bytes_sent(state.bytes_sent.value());
    link.set_bytes_received(state.bytes_received.value());
    link.set_losses(state.losses.value());
  }
}

}  // namespace freshet::runtime
