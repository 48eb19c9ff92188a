#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <freshet/proto/status.pb.h>
#include <freshet/runtime/worker.hpp>

namespace freshet::runtime {

/// Measures a worker from outside, as a sampling profiler does. The tasks only raise flags, so they
/// read no clock for it, and bolts that share a thread are still told apart.
class Sampler {
 public:
  explicit Sampler(Worker& worker);

  /// Counts the time since the last glance towards what each task is doing now.
  void glance(Clock::time_point now);
  /// To be called about once a second.
  [[nodiscard]] wire::WorkerSample sample(Clock::time_point now);

 private:
  struct Account {
    double busy_seconds = 0;
    double full_seconds = 0;
    double blocked_seconds = 0;

    std::uint64_t finished = 0;
    Clock::time_point finished_at;
    /// Changes whenever a call to the operator begins.
    std::uint64_t calls = 0;
    Clock::time_point called_at;
    std::optional<Clock::time_point> waiting_since;
  };

  [[nodiscard]] std::optional<TaskId> running_task(std::size_t chain) const;
  void sample_task(TaskId task, Clock::time_point now, wire::TaskSample& sample);
  void sample_wait(TaskId task, const TaskStatus::Details& details, Clock::time_point now,
                   wire::TaskSample& sample);
  void sample_links(wire::WorkerSample& sample) const;

  Worker& worker_;
  const Plan& plan_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point glanced_ = started_;
  std::vector<Account> accounts_;
};

}  // namespace freshet::runtime
