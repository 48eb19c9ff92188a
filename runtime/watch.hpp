#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <freshet/runtime/worker.hpp>

namespace freshet::runtime {

/// Logs why a run is not moving: what tasks say that they wait for, and calls that do not return.
class Watch {
 public:
  explicit Watch(Worker& worker);

  void look(Clock::time_point now);

 private:
  struct Spell {
    Clock::time_point since;
    Clock::time_point log_at;
    bool active = false;
    bool logged = false;

    /// Whether a line is due for something that has gone on at least for `threshold`.
    bool due(Clock::time_point now, Clock::duration threshold);
    [[nodiscard]] std::int64_t seconds(Clock::time_point now) const;
  };

  void look_at_task(TaskId task, Clock::time_point now);
  void look_at_chain(std::size_t chain, Clock::time_point now);

  Worker& worker_;
  std::vector<Spell> waits_;
  std::vector<Spell> calls_;
  std::vector<std::uint64_t> pulses_;
};

}  // namespace freshet::runtime
