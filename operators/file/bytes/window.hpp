#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <span>
#include <string_view>

namespace freshet::file {

/// Thrown by a source that has no bytes for now, and will not wait. The read can be repeated.
struct Starved : std::exception {};

/// A blocking stream of bytes. Faults are thrown only after all the good bytes before them are
/// read.
class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// Waits for the first byte only. Zero means the end.
  virtual std::size_t read(std::span<char> into) = 0;
};

/// The part of a source that is read but not yet consumed, in one piece.
///
/// Bytes are never overwritten, so a view of them stays valid, on any thread, for whoever keeps
/// the `buffer()` that it was taken from.
class Window {
 public:
  /// The most that one `refill` adds.
  static constexpr std::size_t step = std::size_t{256} << 10U;

  explicit Window(std::unique_ptr<ByteSource> source) : source_{std::move(source)} {}

  [[nodiscard]] std::string_view unread() const { return unread_; }
  void consume(std::size_t size) { unread_.remove_prefix(size); }
  /// Reads once. False, from then on, at the end of the source.
  bool refill();
  /// As `refill`, for a look at the first text: a `FatalError` only makes it return false, and is
  /// left to a later `refill`, whose caller knows the place.
  bool look_ahead();
  /// Nothing follows `unread()`.
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] const std::shared_ptr<char>& buffer() const { return buffer_; }

 private:
  void move_to_new_buffer();
  void shrink();

  std::unique_ptr<ByteSource> source_;
  std::shared_ptr<char> buffer_;
  std::size_t capacity_ = 0;
  std::size_t filled_ = 0;
  std::string_view unread_;
  bool ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace freshet::file
