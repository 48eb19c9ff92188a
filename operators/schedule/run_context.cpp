#include <freshet/operators/schedule/run_context.hpp>

#include <utility>

namespace freshet::schedule {
namespace {

Callback while_alive(std::weak_ptr<const bool> alive, Callback callback) {
  return [alive = std::move(alive), callback = std::move(callback)]() mutable {
    if (!alive.expired()) callback();
  };
}

}  // namespace

RunContext::~RunContext() {
  for (const TimerId timer : repeating_) task_.cancel(timer);
}

TimerId RunContext::after(Clock::duration delay, Callback callback) {
  return task_.after(delay, while_alive(alive_, std::move(callback)));
}

TimerId RunContext::every(Clock::duration period, Callback callback) {
  return *repeating_.insert(task_.every(period, std::move(callback))).first;
}

void RunContext::cancel(TimerId timer) {
  repeating_.erase(timer);
  task_.cancel(timer);
}

Poster RunContext::poster() {
  return [post = task_.poster(), alive = std::weak_ptr{alive_}](Callback callback) {
    post(while_alive(alive, std::move(callback)));
  };
}

Checkpoint& RunContext::checkpoint() {
  used_checkpoint_ = true;
  return task_.checkpoint();
}

void RunContext::withhold_from(std::uint64_t /*sequence*/) {
  throw ConfigError{"a spout that commits in two phases cannot run on a schedule"};
}

}  // namespace freshet::schedule
