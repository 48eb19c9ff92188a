#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include <freshet/operators/kafka/handles.hpp>
#include <freshet/topology/checkpoint.hpp>

namespace freshet::kafka {

/// A partition is read up to an offset before any other is read again.
struct Turn {
  Partition partition;
  std::int64_t end = 0;
};

/// The order in which a stream has read its partitions, as far as it is not committed. A turn is
/// saved before its records are emitted, so a restart can give them in the same order again.
class Turns {
 public:
  /// Takes over what an earlier run left under `key`.
  Turns(std::shared_ptr<CheckpointStore> store, std::string key);

  [[nodiscard]] const std::deque<Turn>& all() const { return turns_; }
  void add(Turn turn) { turns_.push_back(std::move(turn)); }
  /// Forgets the turns that lie before `position`, which is committed.
  void drop_before(const Offsets& position);
  /// Forgets them all unless they lead from `position` to within `ends`. Those that do not are of a
  /// stream that was deleted, or of a topic that was made anew.
  void keep_if_between(const Offsets& position, const Offsets& ends);
  /// Throws `Unavailable` to be called again.
  void save();

 private:
  std::shared_ptr<CheckpointStore> store_;
  std::string key_;
  Offsets base_;  // where the first turns start
  std::deque<Turn> turns_;
};

std::string position_text(const Offsets& offsets);
/// Throws `FatalError` for text that `position_text` did not make.
Offsets parse_position(std::string_view text);

}  // namespace freshet::kafka
