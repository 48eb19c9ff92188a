#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace freshet::elasticsearch {

/// A hash of a document's index and id, wide enough to stand for them. `low` is never zero.
struct DocumentKey {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  friend bool operator==(const DocumentKey&, const DocumentKey&) = default;

  /// A key for the pair of this document and `detail`.
  [[nodiscard]] DocumentKey with(std::uint32_t detail) const {
    return {.high = high + (detail * 0x9e3779b97f4a7c15U), .low = low};
  }
};

/// A hash table with linear probing, which allocates only to grow. Adding and erasing move entries.
template <class Entry>
class DocumentTable {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }

  void prefetch(const DocumentKey& key) const { __builtin_prefetch(&slots_[home(key)], 1); }

  Entry* find(const DocumentKey& key) {
    Slot& slot = slots_[probe(key)];
    return slot.used() ? &slot.entry : nullptr;
  }

  /// Adds an entry if there is none.
  Entry& operator[](const DocumentKey& key) {
    if (size_ * 2 >= mask_) keep_if([](const Entry&) { return true; });
    Slot& slot = slots_[probe(key)];
    if (!slot.used()) {
      slot.key = key;
      ++size_;
    }
    return slot.entry;
  }

  /// `key` must be there.
  void erase(const DocumentKey& key) {
    std::size_t hole = probe(key);
    for (std::size_t at = (hole + 1) & mask_; slots_[at].used(); at = (at + 1) & mask_) {
      if (((at - home(slots_[at].key)) & mask_) < ((at - hole) & mask_)) continue;
      slots_[hole] = std::move(slots_[at]);
      hole = at;
    }
    slots_[hole] = {};
    --size_;
  }

  /// Drops the other entries, and leaves room for as many again as it keeps.
  template <class Predicate>
  void keep_if(Predicate wanted) {
    std::vector<Slot> kept = std::move(slots_);
    std::erase_if(kept, [&](const Slot& slot) { return !slot.used() || !wanted(slot.entry); });
    size_ = kept.size();
    slots_ = std::vector<Slot>(std::max(std::bit_ceil(size_ * 4), fewest_slots));
    mask_ = slots_.size() - 1;
    for (Slot& slot : kept) slots_[probe(slot.key)] = std::move(slot);
  }

 private:
  struct Slot {
    DocumentKey key;
    Entry entry;

    [[nodiscard]] bool used() const { return key.low != 0; }
  };

  static constexpr std::size_t fewest_slots = 16;

  [[nodiscard]] std::size_t home(const DocumentKey& key) const { return key.high & mask_; }

  /// The slot that has `key`, or else the free one where it belongs.
  [[nodiscard]] std::size_t probe(const DocumentKey& key) const {
    std::size_t at = home(key);
    while (slots_[at].used() && slots_[at].key != key) at = (at + 1) & mask_;
    return at;
  }

  std::vector<Slot> slots_{fewest_slots};
  std::size_t mask_ = fewest_slots - 1;
  std::size_t size_ = 0;
};

}  // namespace freshet::elasticsearch
