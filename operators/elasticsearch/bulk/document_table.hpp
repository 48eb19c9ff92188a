#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace freshet::elasticsearch {

/// A hash of a document's index and id, wide enough to stand for them.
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
///
/// The slots outgrow the processor's cache, so a byte of each key is kept apart: a new key is
/// known to be new without waiting for any slot.
template <class Entry>
class DocumentTable {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }

  void prefetch(const DocumentKey& key) const { __builtin_prefetch(&slots_[home(key)], 1); }

  Entry* find(const DocumentKey& key) {
    const std::size_t at = probe(key);
    return used(at) ? &slots_[at].entry : nullptr;
  }

  /// Adds an entry if there is none.
  Entry& operator[](const DocumentKey& key) {
    if (size_ * 2 >= mask_) keep_if([](const Entry&) { return true; });
    const std::size_t at = probe(key);
    if (!used(at)) {
      fill(at, {.key = key, .entry = {}});
      ++size_;
    }
    return slots_[at].entry;
  }

  /// `key` must be there.
  void erase(const DocumentKey& key) {
    std::size_t hole = probe(key);
    for (std::size_t at = (hole + 1) & mask_; used(at); at = (at + 1) & mask_) {
      if (((at - home(slots_[at].key)) & mask_) < ((at - hole) & mask_)) continue;
      fill(hole, std::move(slots_[at]));
      hole = at;
    }
    tags_[hole] = Tag::unused;
    --size_;
  }

  /// Drops the other entries, and leaves room for as many again as it keeps.
  template <class Predicate>
  void keep_if(Predicate wanted) {
    std::vector<Slot> kept;
    for (std::size_t at = 0; at < slots_.size(); ++at) {
      if (used(at) && wanted(slots_[at].entry)) kept.push_back(std::move(slots_[at]));
    }
    size_ = kept.size();
    slots_ = std::vector<Slot>(std::max(std::bit_ceil(size_ * 4), fewest_slots));
    mask_ = slots_.size() - 1;
    tags_.assign(slots_.size(), Tag::unused);
    for (Slot& slot : kept) {
      const std::size_t at = probe(slot.key);
      fill(at, std::move(slot));
    }
  }

 private:
  struct Slot {
    DocumentKey key;
    Entry entry;
  };
  enum class Tag : std::uint8_t { unused };

  static constexpr std::size_t fewest_slots = 16;

  [[nodiscard]] std::size_t home(const DocumentKey& key) const { return key.high & mask_; }

  static Tag tag_of(const DocumentKey& key) { return static_cast<Tag>(key.low | 1U); }
  [[nodiscard]] bool used(std::size_t at) const { return tags_[at] != Tag::unused; }
  void fill(std::size_t at, Slot slot) {
    tags_[at] = tag_of(slot.key);
    slots_[at] = std::move(slot);
  }

  /// The slot that has `key`, or else the free one where it belongs.
  [[nodiscard]] std::size_t probe(const DocumentKey& key) const {
    std::size_t at = home(key);
    while (used(at) && (tags_[at] != tag_of(key) || slots_[at].key != key)) at = (at + 1) & mask_;
    return at;
  }

  std::vector<Slot> slots_{fewest_slots};
  std::vector<Tag> tags_ = std::vector<Tag>(fewest_slots);
  std::size_t mask_ = fewest_slots - 1;
  std::size_t size_ = 0;
};

}  // namespace freshet::elasticsearch
