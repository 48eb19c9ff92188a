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

/// A hash table with linear probing, which allocates only to grow. Adding moves entries.
///
/// Only the small buckets are reached at random. Entries lie in about the order in which they come
/// and go, so a table of all the writes in flight is not slowed by outgrowing the cache.
template <class Entry>
class DocumentTable {
 public:
  [[nodiscard]] std::size_t size() const { return slots_.size() - unused_.size(); }

  void prefetch(const DocumentKey& key) const {
    __builtin_prefetch(&buckets_[hash_of(key) & mask_], 1);
  }

  Entry* find(const DocumentKey& key) {
    const Bucket bucket = buckets_[probe(key)];
    return bucket.used() ? &slots_[bucket.slot].entry : nullptr;
  }

  /// Adds an entry if there is none.
  Entry& operator[](const DocumentKey& key) {
    if (size() * 2 >= mask_) keep_if([](const Entry&) { return true; });
    Bucket& bucket = buckets_[probe(key)];
    if (bucket.used()) return slots_[bucket.slot].entry;
    if (unused_.empty()) {
      unused_.push_back(static_cast<std::uint32_t>(slots_.size()));
      slots_.emplace_back();
    }
    const std::uint32_t slot = unused_.back();
    unused_.pop_back();
    bucket = {.hash = hash_of(key), .slot = slot};
    return (slots_[slot] = {.key = key, .entry = {}}).entry;
  }

  /// `key` must be there.
  void erase(const DocumentKey& key) {
    std::size_t hole = probe(key);
    unused_.push_back(buckets_[hole].slot);
    for (std::size_t at = (hole + 1) & mask_; buckets_[at].used(); at = (at + 1) & mask_) {
      if (((at - buckets_[at].hash) & mask_) < ((at - hole) & mask_)) continue;
      buckets_[hole] = buckets_[at];
      hole = at;
    }
    buckets_[hole] = {};
  }

  /// Drops the other entries, and leaves room for as many again as it keeps.
  template <class Predicate>
  void keep_if(Predicate wanted) {
    std::vector<Bucket> kept = std::move(buckets_);
    std::erase_if(kept, [&](const Bucket& bucket) {
      if (!bucket.used()) return true;
      if (wanted(slots_[bucket.slot].entry)) return false;
      unused_.push_back(bucket.slot);
      return true;
    });
    buckets_ = std::vector<Bucket>(std::max(std::bit_ceil(kept.size() * 4), fewest_buckets));
    mask_ = buckets_.size() - 1;
    for (const Bucket bucket : kept) {
      std::size_t at = bucket.hash & mask_;
      while (buckets_[at].used()) at = (at + 1) & mask_;
      buckets_[at] = bucket;
    }
  }

 private:
  struct Bucket {
    std::uint32_t hash = 0;
    std::uint32_t slot = UINT32_MAX;

    [[nodiscard]] bool used() const { return slot != UINT32_MAX; }
  };

  struct Slot {
    DocumentKey key;
    Entry entry;
  };

  static constexpr std::size_t fewest_buckets = 16;

  static std::uint32_t hash_of(const DocumentKey& key) {
    return static_cast<std::uint32_t>(key.high);
  }

  /// The bucket that has `key`, or else the free one where it belongs.
  [[nodiscard]] std::size_t probe(const DocumentKey& key) const {
    std::size_t at = hash_of(key) & mask_;
    while (buckets_[at].used() &&
           (buckets_[at].hash != hash_of(key) || slots_[buckets_[at].slot].key != key)) {
      at = (at + 1) & mask_;
    }
    return at;
  }

  std::vector<Bucket> buckets_ = std::vector<Bucket>(fewest_buckets);
  std::size_t mask_ = fewest_buckets - 1;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> unused_;
};

}  // namespace freshet::elasticsearch
