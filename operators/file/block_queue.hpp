#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>

#include <freshet/operators/file/block.hpp>

namespace freshet::file {

/// Carries blocks from the thread that reads to the task that emits, which never waits.
class BlockQueue {
 public:
  struct Taken {
    std::unique_ptr<Block>
        block;  ///< If null and not `finished`, `wake` is called when that changes.
    bool finished = false;
  };

  explicit BlockQueue(std::function<void()> wake) : wake_{std::move(wake)} {}

  /// Waits, after adding `block`, until there is room for another. Throws `Interrupted` on a stop.
  void push(std::unique_ptr<Block> block, const std::stop_token& stop);
  /// No more will come. `take` throws a `failure` once the blocks before it are taken.
  void finish(std::exception_ptr failure);

  Taken take();

 private:
  void wake_taker(std::unique_lock<std::mutex>& lock);

  std::function<void()> wake_;
  std::mutex mutex_;
  std::condition_variable_any room_;
  std::deque<std::unique_ptr<Block>> blocks_;
  std::size_t bytes_ = 0;
  bool taker_asleep_ = false;
  bool finished_ = false;
  std::exception_ptr failure_;
};

}  // namespace freshet::file
