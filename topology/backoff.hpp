#pragma once

#include <algorithm>
#include <chrono>

namespace freshet {

/// Pauses that double, up to a limit.
class Backoff {
 public:
  using Duration = std::chrono::steady_clock::duration;

  constexpr Backoff(Duration first, Duration longest)
      : first_{first}, longest_{longest}, next_{first} {}

  constexpr Duration next() {
    const Duration pause = next_;
    next_ = std::min(next_ * 2, longest_);
    return pause;
  }
  constexpr void reset() { next_ = first_; }

 private:
  Duration first_;
  Duration longest_;
  Duration next_;
};

}  // namespace freshet
