#pragma once

#include <concepts>
#include <utility>

#include <freshet/topology/task_context.hpp>

namespace freshet {

/// The base for the context of an operator that runs inside another one's task.
template <std::derived_from<TaskContext> Context>
class ForwardingContext : public Context {
 public:
  explicit ForwardingContext(TaskContext& outer) : outer_{outer} {}

  [[nodiscard]] const TaskInfo& task() const override { return outer_.task(); }
  [[nodiscard]] Clock::time_point now() const override { return outer_.now(); }
  TimerId after(Clock::duration delay, Callback callback) override {
    return outer_.after(delay, std::move(callback));
  }
  TimerId every(Clock::duration period, Callback callback) override {
    return outer_.every(period, std::move(callback));
  }
  void cancel(TimerId timer) override { outer_.cancel(timer); }
  [[nodiscard]] Poster poster() override { return outer_.poster(); }
  [[nodiscard]] Counter& counter(std::string_view name) override { return outer_.counter(name); }
  [[nodiscard]] Gauge& gauge(std::string_view name) override { return outer_.gauge(name); }
  void set_waiting(std::string reason) override { outer_.set_waiting(std::move(reason)); }
  [[nodiscard]] std::stop_token abort_token() const override { return outer_.abort_token(); }

 private:
  TaskContext& outer_;
};

}  // namespace freshet
