#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include <freshet/topology/task_context.hpp>

namespace freshet {

/// Timers that are handed the time. Those due together fire in the order in which they were set.
class TimerQueue {
 public:
  TimerId add(Clock::time_point due, Callback callback,
              std::optional<Clock::duration> period = std::nullopt);
  void cancel(TimerId timer);

  [[nodiscard]] std::optional<Clock::time_point> next_due() const;
  /// Fires the first timer if it is due at `now`. `clock` is read to set a repeating one again.
  bool fire_one(Clock::time_point now, const std::function<Clock::time_point()>& clock);
  void clear();

 private:
  struct Timer {
    Callback callback;
    std::optional<Clock::duration> period;
  };

  std::map<std::pair<Clock::time_point, TimerId>, Timer> by_time_;
  std::map<TimerId, Clock::time_point> due_;  // includes the one that is firing
  std::uint64_t last_id_ = 0;
};

}  // namespace freshet
