#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include <freshet/runtime/record.hpp>

namespace freshet::runtime {

/// Records in rising order of sequence, added at the back and released from the front.
class RecordLog {
 public:
  [[gnu::always_inline]] Record& append(Values values, const Origin& origin) {
    const std::size_t size = Record::size_for(values, origin);
    if (!open_.fits(size)) start_chunk(size);
    last_sequence_ = origin.sequence;
    return Record::write(open_.extend(size), size, values, origin);
  }

  /// The first record from `sequence` on, if any. Quick when asked in rising order.
  [[nodiscard]] const Record* find(std::uint64_t sequence);
  /// Frees memory that holds only records below `sequence`.
  void release_below(std::uint64_t sequence);
  [[nodiscard]] std::size_t bytes() const { return closed_bytes_ + open_.size(); }

 private:
  struct Chunk {
    Block block;
    std::uint64_t last_sequence;
  };

  void start_chunk(std::size_t record_size);

  std::deque<Chunk> closed_;
  std::size_t closed_bytes_ = 0;
  Block open_;
  std::uint64_t last_sequence_ = 0;
  std::vector<Block> spare_;

  // Where `find` ended last.
  const std::byte* found_chunk_ = nullptr;
  const Record* found_ = nullptr;
};

}  // namespace freshet::runtime
