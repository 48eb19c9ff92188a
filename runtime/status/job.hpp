#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/proto/status.pb.h>
#include <freshet/runtime/plan.hpp>
#include <freshet/runtime/run.hpp>

namespace freshet::runtime {

/// Of a figure that only grows, unless its worker has restarted.
double rate_between(auto before, auto after, double seconds) {
  return after > before && seconds > 0 ? static_cast<double>(after - before) / seconds : 0;
}

/// What a task did between two samples, per second. Those of several tasks add up.
struct Flow {
  double records = 0;  ///< Read by a spout, or executed by a bolt.
  double acked = 0;
  double failures = 0;
  double dead_letters = 0;
  // Seconds per second, so for one task a share of the time.
  double busy = 0;
  double full = 0;
  double blocked = 0;
  // The time that records spent in it, and how many those were.
  double timed_seconds = 0;
  double timed_records = 0;

  static Flow between(const wire::TaskSample& before, const wire::TaskSample& after,
                      double seconds);
  Flow& operator+=(const Flow& other);

  /// The share of the time in which it could have taken no more.
  [[nodiscard]] double load() const { return busy + full; }
  /// The mean time from read to ack at a spout, and from arrival to release at a bolt.
  [[nodiscard]] std::optional<double> latency() const;
};

std::uint64_t counter_of(const wire::TaskSample& sample, std::string_view name);

/// A run as a status server knows it: its shape, and the last samples of each worker. It keeps
/// nothing of the topology alive, and all of its text can be shown.
struct Job {
  /// Rates are taken over this many samples, which come a second apart.
  static constexpr std::size_t window = 5;

  struct Input {
    std::size_t from;
    std::string stream;
  };

  struct Component {
    std::string name;
    bool is_spout = false;
    std::string target;
    std::vector<Input> inputs;
    std::vector<TaskId> tasks;
  };

  struct Task {
    std::size_t component;
    std::size_t index;
    std::size_t chain;
    std::size_t worker;
    wire::TaskSample sample;
    Flow recent;  ///< Over the window.
    Flow latest;  ///< Over its last second.
  };

  struct Worker {
    std::string address;
    /// The newest last. Empty while the worker is not heard from.
    std::deque<wire::WorkerSample> samples;
    Clock::time_point heard;
  };

  Job(const Plan& plan, const RunOptions& options);

  /// False for a sample that does not fit the plan.
  bool take(std::size_t worker, wire::WorkerSample sample, Clock::time_point now);
  /// Keeps the totals of a worker that has gone silent, but none of its rates or waits.
  void forget_silent_workers(Clock::time_point now);

  [[nodiscard]] const wire::WorkerSample& own_sample() const;
  [[nodiscard]] std::uint64_t total(std::string_view counter) const;
  [[nodiscard]] Flow flow_of(const Component& component, Flow Task::* span = &Task::recent) const;
  /// The flows of all spouts, with the failures and dead letters of the bolts.
  [[nodiscard]] Flow flow(Flow Task::* span) const;
  /// The highest share of the time that a spout task is held up.
  [[nodiscard]] double back_pressure(Flow Task::* span) const;

  std::string name;
  std::string dead_letter_file;
  std::size_t own_worker;
  double patience_seconds;  ///< How long a record may stay unacked without a reason.
  std::vector<Component> components;
  std::vector<Task> tasks;
  std::vector<Worker> workers;
  Report::Outcome outcome = Report::Outcome::running;
  std::string error;
};

}  // namespace freshet::runtime
