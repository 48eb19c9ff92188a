#pragma once

#include <cstddef>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <freshet/runtime/executor.hpp>
#include <freshet/runtime/router.hpp>
#include <freshet/topology/timer_queue.hpp>
#include <freshet/topology/wiring.hpp>

namespace freshet::runtime {

/// What spout and bolt tasks have in common, as their executor sees them.
class Task : public Wiring {
 public:
  Task(Executor& executor, TaskId id);

  [[nodiscard]] const Topology& topology() const final { return executor_.plan().topology(); }
  [[nodiscard]] TaskId task_id(std::size_t component, std::size_t index) const final {
    return executor_.plan().task_of(component, index);
  }
  [[nodiscard]] std::vector<TaskId> last_receivers(std::size_t stream) const final {
    return router_.last_receivers(stream);
  }
  // NOLINTNEXTLINE(misc-no-recursion): down the chain
  [[nodiscard]] bool is_held_up() const final { return router_.is_held_up(); }

  [[nodiscard]] TaskId id() const { return id_; }
  [[nodiscard]] Router& router() { return router_; }
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] bool is_waiting() const { return waiting_; }
  [[nodiscard]] std::optional<Clock::time_point> next_timer() const { return timers_.next_due(); }
  void fire_timers(Clock::time_point now);

  /// Constructs the operator, and prepares or opens it.
  virtual void start() = 0;
  /// Brings its `TaskStatus` up to date, at the end of a round.
  virtual void publish(Clock::time_point now) = 0;
  /// Ends the task if its input has ended and nothing is outstanding.
  virtual void try_to_end() = 0;
  /// Closes the operator if that has not happened, and destroys it.
  virtual void dismantle() = 0;

  /// Gives the run up because of `error`.
  void abort(const std::exception_ptr& error);
  /// Runs user code that has no tuple to fail. No exception passes from one operator to another.
  template <class Call>
  void guard(Call&& call) {
    const bool was_running = status_.running.get();
    status_.running.set(true);
    try {
      std::forward<Call>(call)();
    } catch (...) {
      abort(std::current_exception());
    }
    status_.running.set(was_running);
  }

 protected:
  /// Called after a timer or a posted callback has run.
  virtual void called_back() {}
  /// Stops timers and posts.
  void mark_ended();
  [[nodiscard]] Poster make_poster();
  void show_waiting(std::string reason);

  Executor& executor_;
  TaskId id_;
  const Topology::Component& component_;
  TaskInfo info_;
  TaskStatus& status_;
  Router router_;
  TimerQueue timers_;

 private:
  bool ended_ = false;
  bool waiting_ = false;
};

/// A task as its operator sees it too. `Context` is `SpoutContext` or `BoltContext`.
template <class Context>
class TaskWith : public Task, public Context {
 public:
  using Task::Task;

  [[nodiscard]] const TaskInfo& task() const final { return info_; }
  [[nodiscard]] Clock::time_point now() const final { return Clock::now(); }
  TimerId after(Clock::duration delay, Callback callback) final {
    return timers_.add(now() + delay, std::move(callback));
  }
  TimerId every(Clock::duration period, Callback callback) final {
    return timers_.add(now() + period, std::move(callback), period);
  }
  void cancel(TimerId timer) final { timers_.cancel(timer); }
  Poster poster() final { return make_poster(); }
  Counter& counter(std::string_view name) final { return status_.counter(name); }
  Gauge& gauge(std::string_view name) final { return status_.gauge(name); }
  void set_waiting(std::string reason) final { show_waiting(std::move(reason)); }
  [[nodiscard]] std::stop_token abort_token() const final {
    return executor_.worker().abort_token();
  }
};

}  // namespace freshet::runtime
