#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include <freshet/topology/bolt.hpp>

namespace freshet::elasticsearch {

/// Counts each record's writes once, though a rewind has them written again.
class Tally {
 public:
  explicit Tally(const BoltContext& context) : context_{context} {}

  /// Adds one to `counter`, unless that record was counted in another epoch.
  void count(Counter& counter, const Origin& origin) {
    if (origin.source == Origin::no_source || claim(origin)) counter.add();
  }

 private:
  /// For the records of one source from `first` on: one more than the epoch that counted each.
  struct Window {
    std::uint64_t first = 0;
    std::vector<std::uint32_t> epochs;
  };

  bool claim(const Origin& origin) {
    if (window_ == nullptr || origin.source != source_) {
      source_ = origin.source;
      window_ = &windows_[source_];
    }
    if (origin.sequence >= window_->first + window_->epochs.size()) slide(origin.sequence);
    if (origin.sequence < window_->first) return false;
    std::uint32_t& epoch = window_->epochs[origin.sequence - window_->first];
    if (epoch == 0) epoch = origin.epoch + 1;
    return epoch == origin.epoch + 1;
  }
  void slide(std::uint64_t sequence);

  const BoltContext& context_;
  std::unordered_map<std::uint32_t, Window> windows_;
  std::uint32_t source_ = 0;
  Window* window_ = nullptr;  // of `source_`
};

}  // namespace freshet::elasticsearch
