#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <freshet/tests/simulation/random.hpp>
#include <freshet/topology/grouping.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::simulation {

/// A random graph of spouts and bolts, and its input. The sinks below it write two indices:
///
/// - `latest`, where each record writes the document with its id, which shows the order;
/// - `log`, with a derived id for each tuple, or `totals`, with a stream's count and sum for each
///   id, which show what is lost or doubled.
struct Job {
  enum class Kind : std::uint8_t {
    checkpointed,  ///< Spouts keep their place by checkpoints.
    brokered,      ///< Spouts read again what they have not acked, as from a queue.
    versioned,     ///< As `brokered`, with `Replay::by_spout`, and so with versions.
    transactional,
  };

  struct Input {
    std::size_t from;  ///< A position in `nodes`.
    Grouping::Kind grouping;
  };

  /// A spout if it has no inputs.
  struct Node {
    std::string name;
    std::size_t parallelism = 1;
    std::optional<std::size_t> worker;
    std::vector<Input> inputs;
    std::size_t copies = 1;      ///< It emits each tuple this often.
    std::size_t batch = 0;       ///< It holds up to this many tuples before it emits them.
    bool joins_anchors = false;  ///< It anchors each tuple to the one before it too.
    bool own_thread = false;
  };

  /// What makes a record a dead letter.
  enum class Flaw : std::uint8_t { none, unreadable, unmappable, rejected, throws };

  struct Record {
    std::size_t spout;
    std::size_t task;
    std::string id;  ///< No other spout task has it.
    std::string action;
    Json source;  ///< Has its position in `records` as `record`.
    Flaw flaw = Flaw::none;
    std::size_t flawed_in = 0;  ///< The node that rejects it, or throws.
  };

  explicit Job(Random& random);

  /// The nodes that the sinks subscribe to.
  [[nodiscard]] std::vector<std::size_t> outputs() const;
  [[nodiscard]] std::string describe() const;

  Kind kind;
  std::size_t workers;
  bool streams_letters;     ///< A bolt takes the dead letters, in place of the file.
  std::vector<Node> nodes;  ///< Each after its inputs.
  std::vector<Record> records;

 private:
  void add_bolt(Random& random, std::size_t spouts);
  void add_records(Random& random, std::size_t spout, std::size_t task);
  [[nodiscard]] bool keeps_order_by_id() const;
};

}  // namespace freshet::simulation
