#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <freshet/topology/origin.hpp>
#include <freshet/topology/tuple.hpp>

namespace freshet {

class Emitter;

/// The duty to ack one input tuple, for a bolt that holds tuples past `execute`.
///
/// It is settled once, on the task's thread; later calls do nothing. One that is destroyed
/// unsettled fails its tuple, so a forgotten tuple is replayed instead of lost.
class Receipt {
 public:
  enum class Outcome : std::uint8_t { acked, failed, rejected, dropped };

  Receipt() = default;
  Receipt(Receipt&& other) noexcept
      : emitter_{std::exchange(other.emitter_, nullptr)},
        token_{other.token_},
        origin_{other.origin_},
        emitted_{other.emitted_} {}
  Receipt& operator=(Receipt&& other) noexcept {
    if (this == &other) return *this;
    settle(Outcome::dropped);
    emitter_ = std::exchange(other.emitter_, nullptr);
    token_ = other.token_;
    origin_ = other.origin_;
    emitted_ = other.emitted_;
    return *this;
  }
  Receipt(const Receipt&) = delete;
  Receipt& operator=(const Receipt&) = delete;
  ~Receipt() { settle(Outcome::dropped); }

  void ack() { settle(Outcome::acked); }
  /// Has the record replayed, as throwing `Unavailable` does.
  void fail(std::string_view reason) { settle(Outcome::failed, reason); }
  /// Makes the record a dead letter, as throwing `BadRecord` does. The letter holds the record as
  /// its spout emitted it, or `content` if the tuple is untracked and so has no such record.
  void reject(std::string_view reason, std::string_view content = {}) {
    settle(Outcome::rejected, reason, content);
  }

  /// Whether the source has rewound since. The tuple will come again, so drop what is held of it.
  [[nodiscard]] bool stale() const;
  [[nodiscard]] const Origin& origin() const { return origin_; }
  /// True until settled.
  explicit operator bool() const { return emitter_ != nullptr; }

 private:
  friend class Emitter;

  void settle(Outcome outcome, std::string_view reason = {},
              std::string_view content = {}) noexcept;

  Emitter* emitter_ = nullptr;
  void* token_ = nullptr;
  Origin origin_;
  std::uint64_t emitted_ = 0;
};

struct EmitOptions {
  std::string_view stream = default_stream;
  /// Failing the new tuple fails all of these. With none, it is anchored to the tuple in `execute`.
  std::span<Receipt> anchors;
  /// The receiver's index among its component's tasks, on a stream with a direct grouping.
  std::optional<std::size_t> task;
};

/// A bolt's output. It is used on the task's thread only, and lives as long as the bolt.
///
/// Values are copied or consumed before `emit` returns. A tuple emitted in `execute` is anchored to
/// the input. One emitted elsewhere without an anchor is untracked: it cannot be replayed, so any
/// failure makes it a dead letter.
class Emitter {
 public:
  Emitter() = default;
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  virtual ~Emitter() = default;

  void emit(Values values) { send(values); }
  void emit(Values values, const EmitOptions& options) { send(values, options); }
  void emit(Values values, Receipt& anchor) { send(values, {.anchors = {&anchor, 1}}); }

  /// In `execute`: returning no longer acks the input; the receipt does. If `execute` throws, the
  /// exception decides the tuple's fate all the same.
  [[nodiscard]] virtual Receipt hold() = 0;

  /// Makes a dead letter of a record that this bolt has acked but its source still withholds.
  /// `signal` is for the tuple by which that source asked for the commit, and stays unsettled.
  virtual void reject_withheld(const Receipt& signal, std::uint64_t sequence,
                               std::string_view reason) = 0;

 protected:
  // For the runtime and the harness, which know a held tuple by a token of their own.
  virtual void send(Values values) = 0;
  virtual void send(Values values, const EmitOptions& options) = 0;
  virtual void settle(const Receipt& receipt, Receipt::Outcome outcome, std::string_view reason,
                      std::string_view content) noexcept = 0;
  [[nodiscard]] virtual bool is_stale(const Receipt& receipt) const = 0;

  /// `emitted` counts the tuples anchored to this one so far.
  Receipt issue(void* token, const Origin& origin, std::uint64_t emitted) {
    Receipt receipt;
    receipt.emitter_ = this;
    receipt.token_ = token;
    receipt.origin_ = origin;
    receipt.emitted_ = emitted;
    return receipt;
  }
  static void* token_of(const Receipt& receipt) { return receipt.token_; }
  static std::uint64_t& emitted_for(Receipt& receipt) { return receipt.emitted_; }

 private:
  friend class Receipt;
};

inline bool Receipt::stale() const { return emitter_ != nullptr && emitter_->is_stale(*this); }

inline void Receipt::settle(Outcome outcome, std::string_view reason,
                            std::string_view content) noexcept {
  if (emitter_ != nullptr)
    std::exchange(emitter_, nullptr)->settle(*this, outcome, reason, content);
}

}  // namespace freshet
