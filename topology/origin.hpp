#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <string>

namespace freshet {

/// Names a record for good: a replay, a restart and a rerun give the same key. Zero means none.
struct RecordKey {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  explicit operator bool() const { return (high | low) != 0; }
  friend auto operator<=>(const RecordKey&, const RecordKey&) = default;
  /// One that nothing else has.
  static RecordKey random();
  /// 32 hexadecimal digits.
  [[nodiscard]] std::string hex() const;
};

/// Tells apart, and orders, the tuples that one record was split into.
///
/// It is the path of emits from the record to the tuple, in a prefix code that keeps their order.
/// A path too long for its 58 bits is hashed, which keeps tuples apart but not in order.
class Ordinal {
 public:
  /// The ordinal of the `nth` tuple, from 0, emitted for the tuple that has this one.
  [[nodiscard]] Ordinal child(std::uint64_t nth) const {
    if (nth == 0 && length() < capacity) return Ordinal{bits_ + 1};
    return append(nth);
  }

  /// Zero for a record that was never split, and for its first part.
  [[nodiscard]] std::uint64_t path() const { return bits_ >> length_bits; }

  friend auto operator<=>(Ordinal, Ordinal) = default;

  Ordinal() = default;

 private:
  static constexpr unsigned length_bits = 6;
  static constexpr unsigned capacity = 64 - length_bits;

  explicit Ordinal(std::uint64_t bits) : bits_{bits} {}
  [[nodiscard]] unsigned length() const { return bits_ & ((1U << length_bits) - 1); }
  [[nodiscard]] Ordinal append(std::uint64_t nth) const;

  std::uint64_t bits_ = 0;  // the path from the top bit down, then its length
};

/// A tuple's place in its source, kept through anchoring. A tuple with several anchors has the
/// place of the last one given.
struct Origin {
  static constexpr std::uint32_t no_source = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t source = no_source;  ///< The spout's task; `no_source` for an unanchored tuple.
  std::uint32_t epoch = 0;           ///< Rises each time the source rewinds.
  std::uint64_t sequence = 0;        ///< The record's number in this run of that task, from 0.
  Ordinal ordinal;
  RecordKey key;

  /// Appends an id that is this tuple's alone, and the same in every replay. Needs a `key`.
  void append_id(std::string& out) const;
};

}  // namespace freshet
