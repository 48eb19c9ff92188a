#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <freshet/operators/sql/row.hpp>

namespace freshet::sql::syncing {

/// What one poll saw, so that the next one, which reads many of the same rows, can tell which are
/// new. It keeps a hash of each row, for a bounded number of them.
class Window {
 public:
  static std::uint64_t hash_of(Row row);

  void add(std::uint64_t hash);
  /// Ends the adding. Before that, the window knows nothing.
  void seal();

  /// Whether it has a row with that hash which was not claimed since `release`. Rows that look
  /// alike are counted, so that one more of them is noticed.
  bool claim(std::uint64_t hash);
  void release() { claimed_.assign(hashes_.size(), false); }

  /// Whether a row that cannot be claimed is sure to be new.
  [[nodiscard]] bool is_complete() const { return sealed_ && count_ == hashes_.size(); }
  /// Whether both saw the same rows, however many.
  [[nodiscard]] bool same_as(const Window& other) const {
    return sealed_ && other.sealed_ && count_ == other.count_ && sum_ == other.sum_;
  }

 private:
  std::vector<std::uint64_t> hashes_;
  std::vector<bool> claimed_;
  std::size_t count_ = 0;
  std::uint64_t sum_ = 0;
  bool sealed_ = false;
};

}  // namespace freshet::sql::syncing
