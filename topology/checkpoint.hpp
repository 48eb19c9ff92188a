#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <freshet/topology/json/json.hpp>

namespace freshet {

/// Where checkpoints last between runs. Tasks on different threads call it with different keys.
/// `save` may throw `Unavailable` and is then tried again; any other exception ends the run.
class CheckpointStore {
 public:
  CheckpointStore() = default;
  CheckpointStore(const CheckpointStore&) = delete;
  CheckpointStore& operator=(const CheckpointStore&) = delete;
  virtual ~CheckpointStore() = default;

  /// Also makes the caller the one writer of `key`.
  virtual std::optional<Json> load(const std::string& key) = 0;
  /// Durable, and whole or not at all, when it returns. `state` is an object.
  virtual void save(const std::string& key, JsonView state) = 0;
  virtual void erase(const std::string& key) = 0;
};

/// The default store: a file for each key, under `state_dir`. A key that another live process has
/// loaded is refused.
std::shared_ptr<CheckpointStore> file_checkpoints(const std::filesystem::path& state_dir);

/// How far a spout task has come. The spout marks positions as it emits, and one is stored only
/// after every record before it is acked.
///
///     void open(SpoutContext& context) override {
///       checkpoint_ = &context.checkpoint();
///       if (checkpoint_->position()) row_ = std::stoll(*checkpoint_->position());
///     }
///     Next next(SpoutEmitter& out) override {
///       ...emit some rows...
///       checkpoint_->mark(std::to_string(row_));
///     }
class Checkpoint {
 public:
  /// Loads `key`. `emitted` tells how many records the spout has emitted so far.
  Checkpoint(std::shared_ptr<CheckpointStore> store, std::string key,
             std::function<std::uint64_t()> emitted);

  /// For a transactional stream, which stores the position itself.
  static Checkpoint of_stream(std::optional<std::string> position,
                              std::function<std::uint64_t()> emitted);

  /// Whether records before the position would be counted twice if they came again. A spout that
  /// cannot go on from there must then throw `FatalError`, instead of starting over.
  [[nodiscard]] bool forbids_repeats() const { return store_ == nullptr; }
  /// The last position whose records are all acked; at first, where the previous run left off.
  [[nodiscard]] const std::optional<std::string>& position() const { return position_; }
  /// Says that a restart from `position`, which is any UTF-8 text, skips just what was emitted so
  /// far.
  void mark(std::string position);
  /// Has the checkpoint erased once the input has ended and is all acked, so that the next run
  /// starts from the beginning.
  void forget_when_finished() { forget_when_finished_ = true; }

  // The rest is called by the runtime.

  /// Records below `prefix` are acked, and `dead_letters` of this run's are dead letters.
  void advance(std::uint64_t prefix, std::uint64_t dead_letters);
  /// Stores the position if it has moved.
  void save();
  /// The input has ended, and is all acked.
  void finish();
  /// Made by the interrupted runs that this one completes.
  [[nodiscard]] std::uint64_t earlier_dead_letters() const { return earlier_dead_letters_; }

 private:
  struct Mark {
    std::uint64_t records;
    std::string position;
  };

  Checkpoint() = default;

  std::shared_ptr<CheckpointStore> store_;
  std::string key_;
  std::function<std::uint64_t()> emitted_;
  std::deque<Mark> marks_;
  std::optional<std::string> position_;
  std::uint64_t earlier_dead_letters_ = 0;
  std::uint64_t dead_letters_ = 0;
  bool unsaved_ = false;
  bool forget_when_finished_ = false;
};

}  // namespace freshet
