#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

#include <freshet/runtime/task_status.hpp>

namespace freshet::runtime {

/// Times a spout's records from read to ack. All that one round has read share a time.
class AckTimer {
 public:
  explicit AckTimer(TaskStatus& status) : status_{status} {}

  /// The records below `end` have been read, the new ones at `time`.
  void note_read(std::uint64_t end, Clock::time_point time) {
    if (end == (rounds_.empty() ? acked_ : rounds_.back().end)) return;
    if (rounds_.empty()) status_.oldest_read.set(time);
    rounds_.push_back({.end = end, .time = time});
  }

  void note_acked(std::uint64_t prefix, Clock::time_point now) {
    while (!rounds_.empty() && acked_ < prefix) {
      const Round& round = rounds_.front();
      const std::uint64_t end = std::min(round.end, prefix);
      times_.add(now - round.time, end - acked_);
      acked_ = end;
      if (end == round.end) rounds_.pop_front();
    }
    if (!rounds_.empty()) status_.oldest_read.set(rounds_.front().time);
    status_.set_ack_times(times_);
  }

 private:
  struct Round {
    std::uint64_t end;
    Clock::time_point time;
  };

  TaskStatus& status_;
  std::deque<Round> rounds_;
  std::uint64_t acked_ = 0;
  AckTimes times_;
};

}  // namespace freshet::runtime
