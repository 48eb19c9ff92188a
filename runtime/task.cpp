#include <freshet/runtime/task.hpp>

namespace freshet::runtime {

Task::Task(Executor& executor, TaskId id)
    : executor_{executor},
      id_{id},
      component_{executor.plan().component_of(id)},
      info_{.topology = executor.plan().topology().name,
            .component = component_.name,
            .index = executor.plan().tasks()[id].index,
            .parallelism = component_.parallelism,
            .state_dir = executor.worker().options().state_dir},
      status_{executor.worker().status(id)},
      router_{executor, id} {}

void Task::fire_timers(Clock::time_point now) {
  guard([&] {
    while (!executor_.aborted() && timers_.fire_one(now, Clock::now)) called_back();
  });
}

void Task::abort(const std::exception_ptr& error) {
  executor_.abort(executor_.plan().name_of(id_), error);
}

void Task::mark_ended() {
  ended_ = true;
  timers_.clear();
  show_waiting({});
}

Poster Task::make_poster() {
  const std::size_t chain = executor_.plan().tasks()[id_].chain;
  return [this, mailbox = executor_.worker().mailbox(chain)](Callback posted) {
    mailbox->post([this, callback = std::move(posted)] mutable {
      if (ended_ || executor_.aborted()) return;
      guard(callback);
      called_back();
    });
  };
}

void Task::show_waiting(std::string reason) {
  if (!waiting_ && reason.empty()) return;
  waiting_ = !reason.empty();
  status_.set_waiting(std::move(reason));
}

}  // namespace freshet::runtime
