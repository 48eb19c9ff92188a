#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/topology/bolt.hpp>
#include <freshet/topology/checkpoint.hpp>
#include <freshet/topology/dead_letter.hpp>

namespace freshet {

/// Who replays a spout's records after a failure.
enum class Replay : std::uint8_t {
  /// The runtime keeps unacked records, and replays them in order from the first that is not done.
  in_order,
  /// The spout does, when told by `fail`, as in Storm. A replay may come after later records.
  by_spout,
  /// Nobody: records are untracked, `ack` and `fail` are never called, and any failure makes a
  /// dead letter.
  never,
};

struct SpoutDeclaration {
  Fields fields;  ///< Of the default stream.
  Streams streams;
  Replay replay = Replay::in_order;
};

struct SpoutEmitOptions {
  std::string_view stream = default_stream;
  /// Given back to `ack` or `fail`, unless null. Without a `key` it also names the record, within
  /// this task of this spout, so it must be the same after a restart and never be reused.
  Value message_id;
  RecordKey key;
  /// The receiver's index among its component's tasks, on a stream with a direct grouping.
  std::optional<std::size_t> task;
  /// The tuple is a message to bolts, such as "commit", and no record. It is tracked and takes a
  /// sequence number, but is not counted as read, and a rewind drops it instead of replaying it.
  bool signal = false;
};

/// A spout's output. Each emit or reject is one record, and takes the next sequence number.
class SpoutEmitter {
 public:
  SpoutEmitter() = default;
  SpoutEmitter(const SpoutEmitter&) = delete;
  SpoutEmitter& operator=(const SpoutEmitter&) = delete;
  virtual ~SpoutEmitter() = default;

  void emit(Values values) { send(values); }
  void emit(Values values, Value message_id) { send(values, {.message_id = message_id}); }
  void emit(Values values, const SpoutEmitOptions& options) { send(values, options); }

  /// For input that cannot even become a tuple. Set the letter's key, place, reason and original.
  virtual void reject(DeadLetter letter, Value message_id) = 0;
  void reject(DeadLetter letter) { reject(std::move(letter), {}); }

  [[nodiscard]] virtual std::uint64_t next_sequence() const = 0;

 protected:
  virtual void send(Values values) = 0;
  virtual void send(Values values, const SpoutEmitOptions& options) = 0;
};

class SpoutContext : public TaskContext {
 public:
  /// This task's checkpoint. The first call reads it from its store.
  [[nodiscard]] virtual Checkpoint& checkpoint() = 0;

  /// For a source that commits in a second phase. Records from `sequence` on are not acked, even
  /// once processed, so a rewind replays them. It only ever rises. Needs `Replay::in_order`.
  virtual void withhold_from(std::uint64_t sequence) = 0;
  /// `next` is not called while unacked records take this much memory.
  [[nodiscard]] virtual std::size_t buffer_bytes() const = 0;
};

/// When `Spout::next` wants to be called again.
enum class Next : std::uint8_t {
  more,    ///< At once.
  idle,    ///< After a pause, which grows from 1 to 50 ms while nothing is emitted.
  asleep,  ///< After one of the task's timers or posted callbacks, or an `ack` or `fail`, has run.
  finished,  ///< Never, unless `fail` is called: the input has ended.
};

/// A source of records. Each task has its own instance, called from one thread only. The builder
/// makes one more to ask for its declaration, so I/O belongs in `open`, not the constructor.
class Spout {
 public:
  Spout() = default;
  Spout(const Spout&) = delete;
  Spout& operator=(const Spout&) = delete;
  virtual ~Spout() = default;

  [[nodiscard]] virtual SpoutDeclaration declare() const = 0;

  /// An exception ends the run.
  virtual void open(SpoutContext& /*context*/) {}

  /// Emits what is at hand, up to some hundred KiB, without blocking. After `Unavailable` it is
  /// called again with back-off. Any other exception drains the topology, then fails the run.
  virtual Next next(SpoutEmitter& out) = 0;

  /// The record, and every one before it, is processed or stored as a dead letter.
  virtual void ack(Value /*message_id*/) {}
  /// With `Replay::by_spout`: emit the record again. Otherwise only called when the run is given
  /// up, for each record that was not acked.
  virtual void fail(Value /*message_id*/) {}

  /// Every bolt is through with the tuples below `sequence`, and none of them has failed since the
  /// last rewind. Of interest to a spout that withholds acks.
  virtual void processed(std::uint64_t /*sequence*/) {}
  /// The runtime is about to replay all unacked records, and has dropped all unacked signals.
  virtual void rewound() {}

  /// Fills in the `original` and `place` of the letter for a record that a bolt rejected. The
  /// default is the tuple as a JSON object.
  virtual void describe(const Tuple& record, DeadLetter& letter) const {
    letter.set_original(record.to_json().text());
  }

  /// Called last if `open` returned, however the run ends.
  virtual void close() {}
};

}  // namespace freshet
