#include <freshet/topology/timer_queue.hpp>

#include <algorithm>

namespace freshet {

TimerId TimerQueue::add(Clock::time_point due, Callback callback,
                        std::optional<Clock::duration> period) {
  const auto timer = static_cast<TimerId>(++last_id_);
  by_time_.emplace(std::pair{due, timer}, Timer{.callback = std::move(callback), .period = period});
  due_.emplace(timer, due);
  return timer;
}

void TimerQueue::cancel(TimerId timer) {
  if (const auto entry = due_.extract(timer)) by_time_.erase({entry.mapped(), timer});
}

std::optional<Clock::time_point> TimerQueue::next_due() const {
  if (by_time_.empty()) return std::nullopt;
  return by_time_.begin()->first.first;
}

bool TimerQueue::fire_one(Clock::time_point now, const std::function<Clock::time_point()>& clock) {
  if (by_time_.empty() || by_time_.begin()->first.first > now) return false;
  auto entry = by_time_.extract(by_time_.begin());
  auto& [due, timer] = entry.key();
  entry.mapped().callback();

  const std::optional<Clock::duration> period = entry.mapped().period;
  if (period && due_.contains(timer)) {
    due_[timer] = due = clock() + std::max(*period, Clock::duration{1});
    by_time_.insert(std::move(entry));
  } else {
    due_.erase(timer);
  }
  return true;
}

void TimerQueue::clear() {
  by_time_.clear();
  due_.clear();
}

}  // namespace freshet
