#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <freshet/topology/emitter.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/grouping.hpp>
#include <freshet/topology/task_context.hpp>
#include <freshet/topology/tuple.hpp>

namespace freshet {

/// Named streams and their fields, besides the default stream.
using Streams = std::map<std::string, Fields, std::less<>>;

struct BoltDeclaration {
  Fields fields;  ///< Of the default stream.
  Streams streams;
  Grouping grouping;  ///< What `from` uses.
  /// Where the bolt stores what it gets, free of secrets. The checkpoints of the spouts above it
  /// are kept per target, so a run against another one starts from the beginning.
  std::string target;
};

/// How the records of one spout task can reach one task of a bolt, from best to worst.
enum class Order : std::uint8_t {
  kept,    ///< In sequence.
  by_key,  ///< Through parallel tasks that were picked by a key: in sequence for each key.
  mixed,   ///< In any order, each with its sequence number.
  none,    ///< From a spout that replays single tuples, so a later number may be an older record.
};

/// What the topology gives a bolt.
struct BoltInputs {
  struct Subscription {
    const Schema* schema;
    Grouping grouping;
  };

  std::string bolt;
  std::size_t parallelism = 1;
  std::vector<Subscription> subscriptions;
  Order order = Order::kept;
  std::string disordered_by;  ///< The component that makes `order` worse than `kept`.
  bool unordered = false;     ///< The user said that order does not matter to this bolt.
};

class BoltContext : public TaskContext {
 public:
  /// The one that `execute` is given, for use in timers and posted callbacks.
  [[nodiscard]] virtual Emitter& emitter() = 0;
  [[nodiscard]] virtual const BoltInputs& inputs() const = 0;

  /// While full, the task takes no more input, and tuples that it holds do not time out. What was
  /// already being emitted to it still arrives.
  virtual void set_full(bool full) = 0;

  /// Every record of `source` with a lower sequence number is done with. It may lag, never lead.
  [[nodiscard]] virtual std::uint64_t acked_prefix(std::uint32_t source) const = 0;
};

/// One step of a topology. Each task has its own instance, called from one thread only. The builder
/// makes one more to ask for its declaration, so I/O belongs in `prepare`, not the constructor.
class Bolt {
 public:
  Bolt() = default;
  Bolt(const Bolt&) = delete;
  Bolt& operator=(const Bolt&) = delete;
  virtual ~Bolt() = default;

  [[nodiscard]] virtual BoltDeclaration declare() const { return {}; }
  /// Called by `build`. Throws `ConfigError` if the bolt cannot work on these inputs.
  virtual void check(const BoltInputs& /*inputs*/) const {}

  /// Every bolt is prepared before any spout opens. An exception ends the run.
  virtual void prepare(BoltContext& /*context*/) {}

  /// Returning acks `input`, unless `out.hold()` took that over. Throwing fails it: see errors.hpp.
  virtual void execute(const Tuple& input, Emitter& out) = 0;

  /// No more input is at hand, or the source is waiting for acks: send a partly filled batch now.
  virtual void idle(Emitter& /*out*/) {}
  /// The input has ended, or the run is draining: release what is held. If a source rewinds
  /// afterwards, more input follows, and then another flush.
  virtual void flush(Emitter& /*out*/) {}
  /// A source has rewound: drop what is held under a receipt that is now `stale()`.
  virtual void rewound() {}

  /// Called last if `prepare` returned: once every receipt is settled, or when the run is given up.
  virtual void cleanup() {}
};

}  // namespace freshet
