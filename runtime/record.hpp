#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/stored_values.hpp>

namespace freshet::runtime {

/// The start of one flat tuple, in a batch or a source's log. It is followed by the record's key if
/// it has one, then by its stored values. Everything is little-endian and aligned to 8 bytes.
struct Record {
  static constexpr std::size_t largest = (std::size_t{1} << 30U) + (std::size_t{1} << 20U);
  static constexpr std::uint16_t no_task = std::numeric_limits<std::uint16_t>::max();

  std::uint32_t size_and_keyed;  ///< The size in bytes, plus 1 if a key follows.
  std::uint16_t stream = 0;      ///< In a log only.
  std::uint16_t task = no_task;  ///< In a log only: a direct emit's receiver.
  std::uint64_t sequence;
  Ordinal ordinal;

  static std::size_t size_for(Values values, const Origin& origin) {
    const std::size_t size =
        sizeof(Record) + (origin.key ? sizeof(RecordKey) : 0) + stored_size(values);
    if (size > largest) throw BadRecord{"a tuple is larger than the limit of 1 GiB"};
    return size;
  }

  /// `size` is `size_for(values, origin)`.
  [[gnu::always_inline]] static Record& write(std::byte* memory, std::size_t size, Values values,
                                              const Origin& origin) {
    std::memset(memory + size - alignof(Record), 0, alignof(Record));  // the padding
    Record& record = *std::construct_at(
        reinterpret_cast<Record*>(memory),
        Record{.size_and_keyed = static_cast<std::uint32_t>(size + (origin.key ? 1 : 0)),
               .sequence = origin.sequence,
               .ordinal = origin.ordinal});
    if (origin.key) {
      std::construct_at(reinterpret_cast<RecordKey*>(&record + 1), origin.key.high, origin.key.low);
    }
    store_values(values, memory + record.slots_offset());
    return record;
  }

  static const Record& at(const std::byte* memory) {
    return *reinterpret_cast<const Record*>(memory);
  }

  [[nodiscard]] std::size_t size() const { return size_and_keyed & ~1U; }
  [[nodiscard]] bool keyed() const { return (size_and_keyed & 1U) != 0; }
  [[nodiscard]] std::size_t slots_offset() const {
    return sizeof(Record) + (keyed() ? sizeof(RecordKey) : 0);
  }
  [[nodiscard]] const Value* slots() const {
    return reinterpret_cast<const Value*>(bytes() + slots_offset());
  }
  [[nodiscard]] Value value(std::size_t position) const {
    return slots()[position].moved_by(std::bit_cast<std::uintptr_t>(slots()));
  }
  [[nodiscard]] Origin origin(std::uint32_t source, std::uint32_t epoch) const {
    const auto* const key = reinterpret_cast<const RecordKey*>(this + 1);
    return {.source = source,
            .epoch = epoch,
            .sequence = sequence,
            .ordinal = ordinal,
            .key = {.high = keyed() ? key->high : 0, .low = keyed() ? key->low : 0}};
  }

 private:
  [[nodiscard]] const std::byte* bytes() const { return reinterpret_cast<const std::byte*>(this); }
};

static_assert(sizeof(Record) == 24 && std::endian::native == std::endian::little);

/// Memory for records, which is not cleared first.
class Block {
 public:
  Block() = default;
  explicit Block(std::size_t capacity)
      : memory_{std::make_unique_for_overwrite<std::byte[]>(capacity)},  // NOLINT(*-c-arrays)
        capacity_{capacity} {}
  Block(Block&& other) noexcept { *this = std::move(other); }
  Block& operator=(Block&& other) noexcept {
    memory_ = std::move(other.memory_);
    capacity_ = std::exchange(other.capacity_, 0);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() = default;

  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] bool fits(std::size_t bytes) const { return size_ + bytes <= capacity_; }
  std::byte* extend(std::size_t bytes) { return data() + std::exchange(size_, size_ + bytes); }
  void clear() { size_ = 0; }

 private:
  std::unique_ptr<std::byte[]> memory_;  // NOLINT(*-c-arrays)
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
};

}  // namespace freshet::runtime
