#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include <freshet/operators/amqp/amqp_config.hpp>
#include <freshet/operators/queue/reading_options.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet {

struct AmqpSpoutOptions {
  /// Its address at the broker, most often its name.
  std::string queue;
  QueueReadingOptions reading;
  /// The most messages that are asked for at once. It does not limit the size of a bulk.
  std::size_t prefetch = 1000;
};

/// Why no transactional stream can start from an `AmqpSpout`.
inline constexpr const char* amqp_is_not_exact =
    "an AMQP queue cannot feed an exact aggregate: after a crash it does not deliver the same "
    "messages again in the same order, so some would count twice. Use a Kafka topic or files";
/// Why its tasks may not compete for messages whose order matters.
inline constexpr const char* amqp_needs_versions =
    "consumers that compete for a queue could put an older document over a newer one: set "
    "version_field, or unordered if each id comes only once";

/// Emits the messages of an AMQP 1.0 queue as `source`, `id`, `action` and `version`, and accepts
/// each at the broker once it is acked. Several tasks or processes may share a queue only if the
/// order of its messages does not matter. See docs/queues.md.
class AmqpSpout final : public Spout {
 public:
  /// Throws `ConfigError` for settings that are wrong.
  AmqpSpout(AmqpConfig config, AmqpSpoutOptions options);
  ~AmqpSpout() override;

  [[nodiscard]] SpoutDeclaration declare() const override;
  void open(SpoutContext& context) override;
  Next next(SpoutEmitter& out) override;
  void ack(Value message_id) override;
  void describe(const Tuple& record, DeadLetter& letter) const override;
  void close() override;

 private:
  class Task;

  AmqpConfig config_;
  AmqpSpoutOptions options_;
  std::unique_ptr<Task> task_;
};

}  // namespace freshet
