#pragma once

#include <memory>

#include <freshet/runtime/worker.hpp>

namespace freshet::runtime {

/// The thread that samples a worker for its status server and for those of its peers. A run that
/// has neither gets no thread.
class Observer {
 public:
  explicit Observer(Worker& worker);
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  ~Observer();

  /// Takes a last sample, and shows how the run ended.
  void finish(const Report& report);

 private:
  class Thread;
  std::unique_ptr<Thread> thread_;
};

}  // namespace freshet::runtime
