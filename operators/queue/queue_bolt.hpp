#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include <freshet/operators/queue/sender.hpp>
#include <freshet/topology/bolt.hpp>

namespace freshet {

struct QueueBoltOptions {
  /// The document's member, by name or dotted path, that holds its id, in place of the tuple's.
  std::string id_field;
  /// The member that holds its external version, likewise.
  std::string version_field;
  /// A task takes no more input while its unconfirmed messages take this much memory.
  std::size_t buffer_bytes = std::size_t{8} << 20U;
};

/// Puts each `Record` into a queue, and acks it once the broker has stored it. A record without an
/// id gets one from its origin, so a replay repeats it. The counter `queued` has their number.
class QueueBolt : public Bolt {
 public:
  QueueBolt(queue::Destination destination, QueueBoltOptions options);
  ~QueueBolt() override;

  [[nodiscard]] BoltDeclaration declare() const override;
  void check(const BoltInputs& inputs) const override;
  void prepare(BoltContext& context) override;
  void execute(const Tuple& input, Emitter& out) override;
  void cleanup() override;

 private:
  class Task;

  queue::Destination destination_;
  QueueBoltOptions options_;
  std::shared_ptr<Task> task_;
};

}  // namespace freshet
