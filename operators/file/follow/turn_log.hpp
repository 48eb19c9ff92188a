#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>

#include <freshet/topology/origin.hpp>

namespace freshet::file {

/// Notes each change from one file to another before it happens, so that a restart can give the
/// records of several growing files in the same order again.
class TurnLog {
 public:
  struct Turn {
    std::uint64_t start = 0;  ///< How many records, of all files, come before it.
    RecordKey seed;           ///< Names the file.
  };

  /// Reads what earlier runs left in `file`.
  explicit TurnLog(std::filesystem::path file);

  /// The turn that record number `record` belongs to, and all later ones. The last has no known
  /// end.
  [[nodiscard]] std::deque<Turn> from(std::uint64_t record) const;
  /// Durable when it returns. Turns that would come later are dropped.
  void note(const Turn& turn);

 private:
  std::filesystem::path file_;
  std::deque<Turn> turns_;
  bool appendable_ = false;
};

}  // namespace freshet::file
