#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <freshet/topology/transactional/stream_plan.hpp>

namespace freshet::transactional {

/// A place between two records of a stream.
struct Point {
  std::uint64_t records = 0;  ///< How many came before it, over all runs.
  std::uint64_t hash = 0;     ///< Of those, in their order.
};

/// Where a spout can start reading again.
struct Resumption {
  std::optional<std::string> position;  ///< The spout's own; none at the beginning.
  Point at;
};

/// All that is stored of a stream apart from its states.
struct Progress {
  struct Store {
    std::string name;
    std::string definition;
    std::string identity;  ///< Empty until it is known.
  };

  std::string stream;
  std::uint64_t txid = 0;  ///< The last one that is committed.
  std::uint64_t attempt = 0;
  Resumption resumption;  ///< At or before `committed`.
  Point committed;
  std::optional<Point> pending;  ///< The end of the batch whose writes may have begun.
  std::vector<Store> stores;
  std::uint64_t dead_letters = 0;  ///< Since a run last finished, and so reported them.

  [[nodiscard]] Json to_json() const;
  static Progress from_json(JsonView json);
};

/// Loads and saves a stream's progress, and keeps it tied to the stores that it describes.
class ProgressKeeper {
 public:
  /// Takes the stream over. If all its stores were made anew, it starts from the beginning.
  ProgressKeeper(const StreamPlan& plan, TaskContext& context);

  [[nodiscard]] Progress& progress() { return progress_; }
  /// Saves it under a new `attempt`. Throws `Unavailable` to be called again, and `FatalError` if
  /// another process has taken over or a store has gone.
  void save();

 private:
  /// Learns the identities that are not known yet, and names the stores that no longer have theirs.
  Fields find_lost_stores();

  TaskContext& context_;
  std::vector<std::unique_ptr<StateFactory>> factories_;  // one for each of `progress_.stores`
  std::shared_ptr<CheckpointStore> store_;
  std::string key_;
  Progress progress_;
};

}  // namespace freshet::transactional
