#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/topology/checkpoint.hpp>
#include <freshet/topology/grouping.hpp>
#include <freshet/topology/task_context.hpp>
#include <freshet/topology/tuple.hpp>

namespace freshet {

/// One attempt to commit one batch of a stream.
struct Transaction {
  /// Stays for as long as the stream's progress does. Under another, `txid` starts again.
  std::string stream;
  /// From 1. An id always stands for the same records, and is committed everywhere before the next.
  std::uint64_t txid = 0;
  /// Higher for each later attempt at any batch, also across processes: a fencing token.
  std::uint64_t attempt = 0;
  /// The batch's place among all the records that the stream has ever had, from 0.
  std::uint64_t first_record = 0;
  std::uint64_t end_record = 0;
};

/// One task's part of what a stream stores. It is called from that task's thread only.
///
/// A batch can be committed more than once, and must then leave the same state. Calls may block,
/// provided that they end on the context's `abort_token`. An exception has the batch replayed,
/// except that `FatalError` and `BadRecord` end the run.
class State {
 public:
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  virtual ~State() = default;

  /// Called for every batch, also for one that has no tuples for this task.
  virtual void begin_commit(const Transaction& /*transaction*/) {}
  /// The batch's updates must be durable when this returns.
  virtual void commit(const Transaction& /*transaction*/) {}
  /// Called last, however the run ends.
  virtual void cleanup() {}
};

/// Documents by key, with compare-and-set, in a store that all tasks share. That is all that
/// `persistent_aggregate` needs to count exactly, and `state_query` to read.
class MapState : public State {
 public:
  struct Entry {
    Json document;
    std::string version;  ///< Not empty, and never the same after a write.
  };

  struct Put {
    std::string_view key;
    Json document;
    std::string version;  ///< The one that was read, or empty if the key had no document.
  };

  struct Outcome {
    enum class Kind : std::uint8_t {
      written,
      conflict,  ///< The key has another version by now. It is read again.
      refused,   ///< The store will never take this document.
    };

    Kind kind = Kind::written;
    std::string reason;  ///< For `refused`.
  };

  /// Throws `BadRecord` for a key that the store cannot hold.
  virtual void check_key(std::string_view /*key*/) const {}
  /// One answer for each key, in order. It sees every write that was confirmed.
  virtual std::vector<std::optional<Entry>> get(std::span<const std::string_view> keys) = 0;
  /// One answer for each, in order. What is `written` is durable.
  virtual std::vector<Outcome> put(std::span<const Put> puts) = 0;
};

/// What a stream does with a state.
struct StateUse {
  enum class Kind : std::uint8_t { persist, aggregate, query };

  Kind kind = Kind::persist;
  const Schema* input = nullptr;  ///< Of the tuples that the state is given.
  Fields key;                     ///< What they are grouped or looked up by, if anything.
};

/// Makes a state for each task. Each task, and the stream's coordinator, has a copy of its own.
class StateFactory {
 public:
  virtual ~StateFactory() = default;

  /// Names the store, the same on every host and without secrets. A stream's progress is kept
  /// under the names of its states, so with other ones it starts from the beginning.
  [[nodiscard]] virtual std::string name() const = 0;
  virtual std::unique_ptr<State> make_state(TaskContext& context, const StateUse& use) = 0;

  /// How `partition_persist` shares tuples out among tasks where there is no `group_by`.
  [[nodiscard]] virtual Grouping grouping() const { return {}; }
  /// Called when the topology is built. Throws `ConfigError` for a use that cannot work.
  virtual void check(const StateUse& /*use*/) const {}
  /// Text that changes when the store is made anew. It is empty if that cannot be told, and there
  /// is none while the store does not exist. Asked once for each batch; may throw `Unavailable`.
  virtual std::optional<std::string> identity(TaskContext& /*context*/) { return ""; }
  /// Where the stream's progress belongs, if this state has a place for it.
  virtual std::shared_ptr<CheckpointStore> progress_store(TaskContext& /*context*/) { return {}; }

 protected:
  StateFactory() = default;
  StateFactory(const StateFactory&) = default;
  StateFactory& operator=(const StateFactory&) = default;
};

/// Where a step of a stream puts its results. Values are copied before `emit` returns.
class Collector {
 public:
  Collector() = default;
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  virtual ~Collector() = default;

  virtual void emit(Values values) = 0;
};

/// What an updater emits goes to `new_values`.
class StateCollector : public Collector {
 public:
  [[nodiscard]] virtual const Transaction& transaction() const = 0;
  /// Makes a dead letter of the record that `tuple`, one of this batch's, came from.
  virtual void reject(const Tuple& tuple, std::string_view reason) = 0;
};

/// Applies a batch to a state of type `Target`. Each task has its own copy.
template <std::derived_from<State> Target>
class StateUpdater {
 public:
  using StateType = Target;

  virtual ~StateUpdater() = default;

  /// Called between `begin_commit` and `commit` if the task has tuples, with all of them, in the
  /// order of their source.
  virtual void update_state(Target& state, std::span<const Tuple> tuples, StateCollector& out) = 0;

 protected:
  StateUpdater() = default;
  StateUpdater(const StateUpdater&) = default;
  StateUpdater& operator=(const StateUpdater&) = default;
};

}  // namespace freshet
