#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

namespace freshet {

using Clock = std::chrono::steady_clock;
using Callback = std::move_only_function<void()>;

/// Hands a callback to a task's thread, from any thread. After the task ended it does nothing.
using Poster = std::function<void(Callback)>;

enum class TimerId : std::uint64_t { none };

/// A number that one task adds to, and any thread may read.
class Counter {
 public:
  void add(std::uint64_t amount = 1) { value_.store(value() + amount, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

/// A level that one task sets, and any thread may read.
class Gauge {
 public:
  void set(double level) { value_.store(level, std::memory_order_relaxed); }
  [[nodiscard]] double value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<double> value_{0};
};

/// Which task this is.
struct TaskInfo {
  std::string topology;
  std::string component;
  std::size_t index = 0;  ///< Among the component's tasks.
  std::size_t parallelism = 1;
  std::filesystem::path state_dir;  ///< May not exist yet.
};

/// What the runtime offers a task. It outlives the spout or bolt, and is used on the task's thread
/// only. Timers and posted callbacks run on that thread too, between tuples; an exception out of
/// one ends the run.
class TaskContext {
 public:
  TaskContext() = default;
  TaskContext(const TaskContext&) = delete;
  TaskContext& operator=(const TaskContext&) = delete;
  virtual ~TaskContext() = default;

  [[nodiscard]] virtual const TaskInfo& task() const = 0;

  /// Use this in place of the real clock, so that the harness can drive the operator.
  [[nodiscard]] virtual Clock::time_point now() const = 0;
  virtual TimerId after(Clock::duration delay, Callback callback) = 0;
  /// Repeats, with `period` between the end of one call and the start of the next.
  virtual TimerId every(Clock::duration period, Callback callback) = 0;
  /// Does nothing for a timer that has fired.
  virtual void cancel(TimerId timer) = 0;
  [[nodiscard]] virtual Poster poster() = 0;

  /// Counters of one name are summed over the tasks in the run's report.
  [[nodiscard]] virtual Counter& counter(std::string_view name) = 0;
  /// For the status server. A source that can tell how far behind it is sets `lag_records`,
  /// `lag_bytes` or `lag_seconds`.
  [[nodiscard]] virtual Gauge& gauge(std::string_view name) = 0;

  /// Says what the task is waiting for, or with empty text that it no longer is. The reason is
  /// logged while it lasts, and tuples that the task holds do not time out meanwhile.
  virtual void set_waiting(std::string reason) = 0;

  /// Set when the run is given up: after a fatal error, or past the deadline of a drain. A call
  /// that blocks should end then.
  [[nodiscard]] virtual std::stop_token abort_token() const = 0;
};

}  // namespace freshet
