#pragma once

#include <string>
#include <utility>

#include <freshet/operators/kafka/kafka_config.hpp>
#include <freshet/operators/queue/queue_bolt.hpp>
#include <freshet/operators/queue/queue_producer.hpp>

namespace freshet {

/// A topic that exists. The id is a message's key, and a delete is a tombstone. A message is
/// confirmed once all replicas in sync have it. Throws `ConfigError` for settings that are wrong.
queue::Destination kafka_destination(KafkaConfig config, std::string topic);

/// For application code.
class KafkaProducer final : public QueueProducer {
 public:
  KafkaProducer(KafkaConfig config, std::string topic, QueueProducerOptions options = {})
      : QueueProducer{kafka_destination(std::move(config), std::move(topic)), options} {}
};

/// For a topology.
class KafkaBolt final : public QueueBolt {
 public:
  KafkaBolt(KafkaConfig config, std::string topic, QueueBoltOptions options = {})
      : QueueBolt{kafka_destination(std::move(config), std::move(topic)), std::move(options)} {}
};

}  // namespace freshet
