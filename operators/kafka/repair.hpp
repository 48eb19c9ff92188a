#pragma once

#include <cstdint>
#include <map>
#include <unordered_set>

#include <freshet/operators/kafka/consumer.hpp>
#include <freshet/operators/kafka/reading.hpp>
#include <freshet/operators/kafka/records.hpp>

namespace freshet::kafka {

/// Messages that this task may have written after their partition had gone to another member.
struct Doubt {
  std::int64_t first = 0;
  std::int64_t end = 0;
};
using Doubts = std::map<Partition, Doubt>;

/// Undoes what such late writes may have done, by writing every later change to their documents
/// again. That races with the new owner in turn, so it goes on in rounds: each starts once the
/// writes before it are confirmed, and the last finds nothing to write.
class Repair {
 public:
  Repair(const Setting& setting, Records& records, const Doubts& doubts);

  /// `acked_chunk` is the last chunk of `records` that is acked.
  Next next(SpoutEmitter& out, std::int64_t acked_chunk);
  void poll();

 private:
  using Ids = std::unordered_set<std::uint64_t>;  // by their hashes

  struct Progress {
    std::int64_t doubt_end = 0;
    std::int64_t next = 0;
    Ids suspects;
    Ids rewritten;
    bool at_end = false;
  };

  void start_round();
  void read(SpoutEmitter& out, Fetched& fetched);
  void end_round();

  Records& records_;
  bool ids_come_later_;  // so messages without an id may all be changes to one document
  Consumer consumer_;
  std::map<Partition, Progress> partitions_;
  bool in_round_ = false;
  std::int64_t awaited_chunk_;
};

}  // namespace freshet::kafka
