#pragma once

#include <chrono>
#include <memory>

#include <freshet/runtime/worker.hpp>

namespace freshet::runtime {

/// The thread that joins a worker to its peers. It carries the frames of tasks that are elsewhere,
/// has sources replay what a lost link may have dropped, and takes part in ending the job.
class Network {
 public:
  /// Starts to listen and to dial. Throws `ConfigError` or `FatalError`.
  explicit Network(Worker& worker);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  /// True once this worker can exit.
  bool await_end(std::chrono::milliseconds patience);
  /// Waits for that, and returns the job's report, or this worker's own if it leaves the job.
  Report finish();

 private:
  class Thread;
  std::unique_ptr<Thread> thread_;
};

}  // namespace freshet::runtime
