#pragma once

#include <algorithm>
#include <chrono>

#include <freshet/topology/task_context.hpp>

namespace freshet::runtime {

/// Ends a round of work after about a millisecond, so that acks, timers and partly filled batches
/// get their turn. It reads the clock after every step while steps are slow, and seldom otherwise.
class Pacer {
 public:
  void start(Clock::time_point now) {
    read_at_ = now;
    end_ = now + std::chrono::milliseconds{1};
    until_read_ = stride_ = 1;
  }

  /// Call after each step.
  bool spent() { return --until_read_ == 0 && read_clock(); }

 private:
  bool read_clock() {
    const Clock::time_point now = Clock::now();
    const bool quick = now - read_at_ < std::chrono::microseconds{50};
    until_read_ = stride_ = quick ? std::min(stride_ * 2, 64U) : 1;
    read_at_ = now;
    return now >= end_;
  }

  unsigned until_read_ = 1;
  unsigned stride_ = 1;
  Clock::time_point read_at_;
  Clock::time_point end_;
};

}  // namespace freshet::runtime
