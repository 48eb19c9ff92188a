#pragma once

#include <string>
#include <utility>

#include <freshet/operators/amqp/amqp_config.hpp>
#include <freshet/operators/queue/queue_bolt.hpp>
#include <freshet/operators/queue/queue_producer.hpp>

namespace freshet {

/// A queue that gets durable text messages, with the id as their message id. Throws `ConfigError`
/// for settings that are wrong.
queue::Destination amqp_destination(AmqpConfig config, std::string queue);

/// For application code.
class AmqpProducer final : public QueueProducer {
 public:
  AmqpProducer(AmqpConfig config, std::string queue, QueueProducerOptions options = {})
      : QueueProducer{amqp_destination(std::move(config), std::move(queue)), options} {}
};

/// For a topology.
class AmqpBolt final : public QueueBolt {
 public:
  AmqpBolt(AmqpConfig config, std::string queue, QueueBoltOptions options = {})
      : QueueBolt{amqp_destination(std::move(config), std::move(queue)), std::move(options)} {}
};

}  // namespace freshet
