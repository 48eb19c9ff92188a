#pragma once

#include <functional>
#include <optional>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/operators/elasticsearch/pump/pump.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet::elasticsearch {

/// Runs a pump on a task: it sends the requests, and brings results and the time back to the task's
/// thread. It must last until the task has ended.
class PumpDriver {
 public:
  /// `wake` is called after each result, and when a time has come. It should end with `drive`.
  PumpDriver(Pump& pump, EsTransport& transport, TaskContext& context, std::function<void()> wake);
  PumpDriver(const PumpDriver&) = delete;
  PumpDriver& operator=(const PumpDriver&) = delete;
  ~PumpDriver() = default;

  /// Sends whatever can leave now.
  void drive(Clock::time_point now);
  /// Has `wake` called at `due` or before. After each call of that, ask again.
  void wake_by(std::optional<Clock::time_point> due, Clock::time_point now);

 private:
  Pump& pump_;
  EsTransport& transport_;
  TaskContext& context_;
  Poster post_;
  std::function<void()> wake_;
  TimerId timer_ = TimerId::none;
  std::optional<Clock::time_point> timer_due_;
};

}  // namespace freshet::elasticsearch
