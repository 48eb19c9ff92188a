#include <freshet/runtime/watch.hpp>

#include <chrono>
#include <utility>

#include <freshet/topology/log.hpp>

namespace freshet::runtime {

using namespace std::chrono_literals;

bool Watch::Spell::due(Clock::time_point now, Clock::duration threshold) {
  if (!active) *this = {.since = now, .log_at = now + threshold, .active = true};
  if (now < log_at) return false;
  log_at = now + 15s;
  logged = true;
  return true;
}

std::int64_t Watch::Spell::seconds(Clock::time_point now) const { return (now - since) / 1s; }

Watch::Watch(Worker& worker)
    : worker_{worker},
      waits_(worker.plan().tasks().size()),
      calls_(worker.plan().chains().size()),
      pulses_(worker.plan().chains().size()) {}

void Watch::look(Clock::time_point now) {
  for (TaskId task = 0; task < waits_.size(); ++task) look_at_task(task, now);
  for (const std::size_t chain : worker_.chains()) look_at_chain(chain, now);
}

void Watch::look_at_task(TaskId task, Clock::time_point now) {
  Spell& wait = waits_[task];
  const std::string reason = worker_.status(task).waiting();
  if (reason.empty()) {
    if (wait.logged && !worker_.aborted()) {
      log::info("{} goes on after {} s", worker_.plan().name_of(task), wait.seconds(now));
    }
    wait = {};
  } else if (wait.due(now, 1s)) {
    log::warn("{} has waited {} s: {}", worker_.plan().name_of(task), wait.seconds(now), reason);
  }
}

void Watch::look_at_chain(std::size_t chain, Clock::time_point now) {
  const std::uint64_t pulse = worker_.chain_status(chain).pulse.get();
  Spell& call = calls_[chain];
  if (std::exchange(pulses_[chain], pulse) != pulse || pulse % 2 == 0) {
    call = {};
  } else if (call.due(now, 15s)) {
    Fields names;
    for (const TaskId task : worker_.plan().chains()[chain]) {
      names.push_back(worker_.plan().name_of(task));
    }
    log::warn("a call to one of {} has not returned for {} s", names.to_string(),
              call.seconds(now));
  }
}

}  // namespace freshet::runtime
