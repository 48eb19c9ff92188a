#include <freshet/operators/file/bytes/window.hpp>

#include <algorithm>
#include <array>
#include <mutex>
#include <string>
#include <vector>

#include <freshet/topology/errors.hpp>

namespace freshet::file {
namespace {

/// Buffers of the usual size. Fresh memory would cost a page fault for every 4 KiB that is read.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  std::shared_ptr<char> take() {
    const std::shared_ptr<Buffer> lent{spare_or_new().release(),
                                       [pool = shared_from_this()](Buffer* buffer) {
                                         pool->give_back(std::unique_ptr<Buffer>{buffer});
                                       }};
    return {lent, lent->data()};
  }

 private:
  using Buffer = std::array<char, Window::step>;
  static constexpr std::size_t most_spares = 16;

  std::unique_ptr<Buffer> spare_or_new() {
    const std::scoped_lock lock{mutex_};
    if (spares_.empty()) return std::make_unique_for_overwrite<Buffer>();
    auto buffer = std::move(spares_.back());
    spares_.pop_back();
    return buffer;
  }

  void give_back(std::unique_ptr<Buffer> buffer) {
    const std::scoped_lock lock{mutex_};
    if (spares_.size() < most_spares) spares_.push_back(std::move(buffer));
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<Buffer>> spares_;
};

constexpr std::size_t least_room = Window::step / 8;
constexpr std::size_t most_room = std::size_t{256} << 20U;

bool fits_usual_buffer(std::string_view unread) { return unread.size() <= Window::step / 2; }

}  // namespace

bool Window::refill() {
  if (failure_) std::rethrow_exception(failure_);
  if (ended_) return false;
  if (capacity_ - filled_ < least_room || (capacity_ > step && fits_usual_buffer(unread_))) {
    move_to_new_buffer();
  }
  char* const end = buffer_.get() + filled_;
  std::size_t size = 0;
  try {
    size = source_->read({end, std::min(capacity_ - filled_, step)});
  } catch (const Starved&) {
    shrink();
    throw;
  }
  unread_ = {end - unread_.size(), end + size};
  filled_ += size;
  ended_ = size == 0;
  return !ended_;
}

bool Window::look_ahead() {
  try {
    return refill();
  } catch (const FatalError&) {
    failure_ = std::current_exception();
    return false;
  }
}

/// Many files may be waiting to grow, and should not hold a whole buffer each.
void Window::shrink() {
  if (!fits_usual_buffer(unread_)) return;
  const auto rest = std::make_shared<std::string>(unread_);
  buffer_ = {rest, rest->data()};
  capacity_ = filled_ = rest->size();
  unread_ = *rest;
}

void Window::move_to_new_buffer() {
  static const auto pool = std::make_shared<BufferPool>();
  std::shared_ptr<char> buffer;
  if (fits_usual_buffer(unread_)) {
    capacity_ = step;
    buffer = pool->take();
  } else {
    // Pages cost nothing until they are written, so a long record gets room in few, large steps.
    capacity_ = unread_.size() + std::min(unread_.size() * 7, most_room);
    const auto large = std::make_shared_for_overwrite<char[]>(capacity_);  // NOLINT(*-c-arrays)
    buffer = {large, large.get()};
  }
  filled_ = unread_.copy(buffer.get(), unread_.size());
  unread_ = {buffer.get(), filled_};
  buffer_ = std::move(buffer);
}

}  // namespace freshet::file
