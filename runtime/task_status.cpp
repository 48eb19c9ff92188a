#include <freshet/runtime/task_status.hpp>

#include <algorithm>
#include <utility>

namespace freshet::runtime {
namespace {

auto& entry_of(auto& figures, std::string_view name) {
  const auto found = figures.find(name);
  return found != figures.end() ? found->second : figures[std::string{name}];
}

template <class Number>
std::map<std::string, Number> values_of(const auto& figures) {
  std::map<std::string, Number> values;
  for (const auto& [name, figure] : figures) values[name] = figure.value();
  return values;
}

}  // namespace

void AckTimes::add(Clock::duration time, std::uint64_t records) {
  const double each = std::chrono::duration<double>{time}.count();
  const auto bucket = std::ranges::lower_bound(bounds, each) - bounds.begin();
  buckets[static_cast<std::size_t>(bucket)] += records;
  seconds += each * static_cast<double>(records);
}

Counter& TaskStatus::counter(std::string_view name) {
  const std::scoped_lock lock{mutex_};
  return entry_of(counters_, name);
}

Gauge& TaskStatus::gauge(std::string_view name) {
  const std::scoped_lock lock{mutex_};
  return entry_of(gauges_, name);
}

void TaskStatus::set_waiting(std::string reason) {
  const std::scoped_lock lock{mutex_};
  details_.waiting = std::move(reason);
}

void TaskStatus::set_failure(std::string_view failure, std::size_t component) {
  const std::scoped_lock lock{mutex_};
  details_.failure = failure;
  details_.failed_in = component;
}

void TaskStatus::set_checkpoint(std::string_view position) {
  const std::scoped_lock lock{mutex_};
  if (details_.checkpoint == position) return;
  details_.checkpoint = position;
  details_.checkpoint_moved = Clock::now();
}

void TaskStatus::set_ack_times(const AckTimes& times) {
  const std::scoped_lock lock{mutex_};
  details_.ack_times = times;
  details_.failure.clear();
}

std::string TaskStatus::waiting() const {
  const std::scoped_lock lock{mutex_};
  return details_.waiting;
}

TaskStatus::Details TaskStatus::details() const {
  const std::scoped_lock lock{mutex_};
  return details_;
}

std::map<std::string, std::uint64_t> TaskStatus::counters() const {
  const std::scoped_lock lock{mutex_};
  return values_of<std::uint64_t>(counters_);
}

std::map<std::string, double> TaskStatus::gauges() const {
  const std::scoped_lock lock{mutex_};
  return values_of<double>(gauges_);
}

void TaskStatus::add_to(Report::Component& component) const {
  const std::scoped_lock lock{mutex_};
  for (const auto& [name, counter] : counters_) component.counters[name] += counter.value();
  if (component.waiting.empty()) component.waiting = details_.waiting;
}

}  // namespace freshet::runtime
