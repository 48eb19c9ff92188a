#pragma once

#include <chrono>
#include <functional>

#include <freshet/topology/backoff.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/sleep.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet {

/// Repeats `step` while it throws `Unavailable`, until the run is given up or `enough` says so. It
/// blocks, so it is for a task's start, where no replay would repeat the step.
inline void wait_out(TaskContext& context, const std::function<void()>& step,
                     const std::function<bool()>& enough = {}) {
  Backoff backoff{std::chrono::milliseconds{50}, std::chrono::seconds{2}};
  while (true) {
    try {
      step();
      return context.set_waiting({});
    } catch (const Unavailable& error) {
      context.set_waiting(error.what());
      if (!sleep_for(backoff.next(), context.abort_token()) || (enough && enough())) throw;
    }
  }
}

}  // namespace freshet
