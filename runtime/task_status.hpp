#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include <freshet/runtime/report.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet::runtime {

/// A value that one thread sets as cheaply as a plain variable, and any thread may look at.
template <class Type>
class Shown {
 public:
  void set(Type value) { value_.store(value, std::memory_order_relaxed); }
  [[nodiscard]] Type get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<Type> value_{};
};

/// How long a spout's records took from being read to being acked.
struct AckTimes {
  /// In seconds. One more bucket holds what took longer.
  static constexpr std::array bounds{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                     0.5,   1.0,    2.5,   5.0,  10.0,  30.0, 60.0};

  void add(Clock::duration time, std::uint64_t records);

  std::array<std::uint64_t, bounds.size() + 1> buckets{};
  double seconds = 0;
};

/// What one task tells the report and the observer. Its task writes it, and any thread reads it.
/// It shares no cache line, since `running` is written for each tuple.
class alignas(64) TaskStatus {
 public:
  /// What changes at most once a round, and is read as a whole.
  struct Details {
    std::string waiting;
    // Of a spout.
    std::string failure;  ///< Why it replays, until a record is acked again.
    std::size_t failed_in = 0;
    std::string checkpoint;
    Clock::time_point checkpoint_moved;
    AckTimes ack_times;
  };

  Counter& counter(std::string_view name);
  Gauge& gauge(std::string_view name);
  void set_waiting(std::string reason);
  void set_failure(std::string_view failure, std::size_t component);
  void set_checkpoint(std::string_view position);
  /// Also ends any failure.
  void set_ack_times(const AckTimes& times);

  [[nodiscard]] std::string waiting() const;
  [[nodiscard]] Details details() const;
  [[nodiscard]] std::map<std::string, std::uint64_t> counters() const;
  [[nodiscard]] std::map<std::string, double> gauges() const;
  void add_to(Report::Component& component) const;

  Shown<bool> running;  ///< A call to its operator is under way.
  /// A bolt takes no more tuples, or a spout's unacked records fill its buffer.
  Shown<bool> full;
  // As of the end of the last round.
  Shown<std::uint64_t> finished;         ///< Tuples or records that it is through with.
  Shown<std::uint64_t> pending;          ///< Those that it is not.
  Shown<double> held_seconds;            ///< Of a bolt: `pending`, integrated over time.
  Shown<Clock::time_point> oldest_read;  ///< Of a spout: when the first pending record came.

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Counter, std::less<>> counters_;
  std::map<std::string, Gauge, std::less<>> gauges_;
  Details details_;
};

/// The same of a chain's thread.
struct alignas(64) ChainStatus {
  /// Odd while the thread is working, and different after each round. It is 0 before the start and
  /// after the end.
  Shown<std::uint64_t> pulse;
  Shown<bool> out_of_credit;
};

}  // namespace freshet::runtime
