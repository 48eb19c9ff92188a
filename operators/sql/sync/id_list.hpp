#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace freshet::sql {

/// Any number of ids in bounded memory: all but the first few wait in a temporary file. They are
/// all added before any is taken. Throws `FatalError` if the file cannot be used.
class IdList {
 public:
  /// An id that is among the first few is not added again.
  void add(std::string_view id);
  /// Removes and gives the next ids, in the order in which they were added.
  std::vector<std::string> take(std::size_t most);
  /// Takes all, and adds them to `other`.
  void move_to(IdList& other);

  [[nodiscard]] std::uint64_t size() const { return first_.size() + in_file_; }
  [[nodiscard]] bool empty() const { return size() == 0; }

 private:
  struct Close {
    void operator()(std::FILE* file) const;
  };

  void write(std::string_view id);
  std::string read();

  std::deque<std::string> first_;
  std::unordered_set<std::string_view> known_;  // views into `first_`
  std::size_t bytes_ = 0;
  std::unique_ptr<std::FILE, Close> file_;
  std::uint64_t in_file_ = 0;
  bool reading_ = false;
};

}  // namespace freshet::sql
