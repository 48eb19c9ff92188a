#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include <freshet/operators/feed/failure.hpp>
#include <freshet/operators/file/block.hpp>
#include <freshet/operators/file/bytes/window.hpp>

namespace freshet::feed {

/// A reply's text as it arrives, and the block of records that point into it. A block is delivered
/// before each wait for more, so no item that has come is held back.
class Body {
 public:
  using Deliver = std::function<void(std::unique_ptr<file::Block>)>;

  Body(file::Window text, Deliver deliver) : text_{std::move(text)}, deliver_{std::move(deliver)} {}

  [[nodiscard]] std::string_view unread() const { return text_.unread(); }
  /// How many bytes are consumed.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  void consume(std::size_t size) {
    text_.consume(size);
    offset_ += size;
  }
  /// Adds to `unread()`, which may move. False at the end. Throws `Failure` for a reply that goes
  /// on and on without a record.
  bool refill() {
    flush();
    if (offset_ > last_record_ + most_without_record) {
      fail("the reply goes on for more than {} MiB without the end of an item",
           most_without_record >> 20U);
    }
    return text_.refill();
  }

  /// Takes records whose text is a part of `unread()`, or is kept by the block.
  [[nodiscard]] file::Block& block() {
    last_record_ = offset_ + unread().size();
    if (block_ && block_->full()) flush();
    if (!block_) {
      block_ = std::make_unique<file::Block>();
      block_start_ = offset_;
    }
    return *block_;
  }
  void flush() {
    if (!block_) return;
    block_->share(text_.buffer(), offset_ - block_start_);
    deliver_(std::exchange(block_, nullptr));
  }

 private:
  /// Of bytes that are passed over: an oversized item, space, or what stands beside the items.
  static constexpr std::uint64_t most_without_record = std::uint64_t{256} << 20U;

  file::Window text_;
  Deliver deliver_;
  std::uint64_t offset_ = 0;
  std::uint64_t last_record_ = 0;  // how much had been read then
  std::unique_ptr<file::Block> block_;
  std::uint64_t block_start_ = 0;
};

}  // namespace freshet::feed
