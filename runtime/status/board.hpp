#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>

#include <freshet/runtime/status/diagnosis.hpp>
#include <freshet/runtime/status/history.hpp>
#include <freshet/runtime/status/job.hpp>

namespace freshet::runtime {

/// Where a run's observer leaves its samples, and the status server reads them. Only those two take
/// its lock, so no request can hold up a task.
class Board {
 public:
  void begin(const Plan& plan, const RunOptions& options);
  void take(std::size_t worker, wire::WorkerSample sample, Clock::time_point now);
  void end(const Report& report);

  [[nodiscard]] Diagnosis diagnosis() const;
  // Each of these is written once for a sample, however often it is asked for.
  [[nodiscard]] std::string json();
  [[nodiscard]] std::string metrics();

 private:
  void refresh();

  mutable std::mutex mutex_;
  std::optional<Job> job_;
  History history_;
  Diagnosis diagnosis_{.reason = "no run has begun yet"};
  std::string json_;
  std::string metrics_;
};

}  // namespace freshet::runtime
