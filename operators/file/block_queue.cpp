#include <freshet/operators/file/block_queue.hpp>

#include <utility>

#include <freshet/operators/file/bytes/sources.hpp>

namespace freshet::file {
namespace {
constexpr std::size_t most_blocks = 8;
constexpr std::size_t most_bytes = std::size_t{3} << 20U;
}  // namespace

void BlockQueue::push(std::unique_ptr<Block> block, const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  bytes_ += block->bytes();
  blocks_.push_back(std::move(block));
  wake_taker(lock);
  if (!room_.wait(lock, stop,
                  [&] { return blocks_.size() < most_blocks && bytes_ < most_bytes; })) {
    throw Interrupted{};
  }
}

void BlockQueue::finish(std::exception_ptr failure) {
  std::unique_lock lock{mutex_};
  finished_ = true;
  failure_ = std::move(failure);
  wake_taker(lock);
}

BlockQueue::Taken BlockQueue::take() {
  const std::scoped_lock lock{mutex_};
  if (blocks_.empty()) {
    if (failure_) std::rethrow_exception(failure_);
    taker_asleep_ = !finished_;
    return {.finished = finished_};
  }
  Taken taken{.block = std::move(blocks_.front())};
  blocks_.pop_front();
  bytes_ -= taken.block->bytes();
  // Waking the reader for several blocks at a time saves switches between threads.
  if (blocks_.size() <= most_blocks / 2) room_.notify_one();
  return taken;
}

void BlockQueue::wake_taker(std::unique_lock<std::mutex>& lock) {
  if (!std::exchange(taker_asleep_, false)) return;
  lock.unlock();
  wake_();
  lock.lock();
}

}  // namespace freshet::file
