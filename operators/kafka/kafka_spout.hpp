#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <freshet/operators/kafka/kafka_config.hpp>
#include <freshet/operators/queue/reading_options.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet {

namespace kafka {
class Reading;
}

struct KafkaSpoutOptions {
  std::vector<std::string> topics;
  /// The consumer group, which keeps the offsets. By default the topology's name.
  std::string group;
  /// A group without offsets starts at the end of each partition, instead of its beginning.
  bool start_at_end = false;

  QueueReadingOptions reading;
  /// If false, and there is no `id_field`, each message but a tombstone is a document of its own.
  bool key_is_id = true;
  /// Offsets serve as versions. That is right only while each key stays in its partition, and the
  /// topic is never made anew.
  bool offset_is_version = false;

  /// How long a rebalance waits for the records in flight. At most half of max.poll.interval.ms.
  std::chrono::milliseconds handover_timeout = std::chrono::seconds{30};

  /// For a transactional stream: where the order in which partitions were read is kept until it is
  /// committed. By default the state directory, so that only this host can recover from a crash.
  std::shared_ptr<CheckpointStore> turns;
  /// Tells apart streams that share that store, their topology's name and their spout's.
  std::string turns_key;
};

/// Emits the messages of Kafka topics as `source`, `id`, `action`, `version`, `topic`, `partition`
/// and `offset`. A tombstone is a delete. Each task is a member of the consumer group, and commits
/// what is acked. The spout of a transactional stream joins no group, and reads all partitions.
/// See docs/queues.md.
class KafkaSpout final : public Spout {
 public:
  /// Throws `ConfigError` for settings that are wrong.
  KafkaSpout(KafkaConfig config, KafkaSpoutOptions options);
  ~KafkaSpout() override;

  [[nodiscard]] SpoutDeclaration declare() const override;
  void open(SpoutContext& context) override;
  Next next(SpoutEmitter& out) override;
  void ack(Value message_id) override;
  void describe(const Tuple& record, DeadLetter& letter) const override;
  void close() override;

 private:
  KafkaConfig config_;
  KafkaSpoutOptions options_;
  std::unique_ptr<kafka::Reading> reading_;
  SpoutContext* context_ = nullptr;
  TimerId poll_timer_ = TimerId::none;
};

}  // namespace freshet
