#include <freshet/cli/connectors/kafka/kafka_steps.hpp>

#include <freshet/cli/connectors/queue/queue_steps.hpp>
#include <freshet/cli/pipeline/fencing.hpp>
#include <freshet/operators/elasticsearch/es_checkpoints.hpp>
#include <freshet/operators/kafka/kafka_producer.hpp>
#include <freshet/operators/kafka/kafka_spout.hpp>
#include <freshet/operators/kafka/session.hpp>

namespace freshet::cli {
namespace {

/// The keys that say how to reach the cluster.
class KafkaKeys {
 public:
  void declare(Options& add) {
    add.text("brokers", "HOST:PORT", config_.brokers, "Some of the cluster's brokers").required();
    add.parsed(
        "tls", {}, [this](const std::string& text) { config_.use_tls = parse_boolean(text); },
        "Implied by ca_file and cert_file [true for a login on another host]",
        Option::Kind::boolean);
    access_.declare(add);
    add.text("sasl_mechanism", "NAME", config_.sasl_mechanism,
             "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512 [PLAIN]");
    add.duration("connect_timeout", config_.connect_timeout, "For the first contact [15s]");
    const auto read_property = [this](const std::string& pair) {
      const std::size_t equals = pair.find('=');
      if (equals == std::string::npos) throw ConfigError{"write it as a map of names to values"};
      config_.properties[pair.substr(0, equals)] = pair.substr(equals + 1);
    };
    add.parsed("properties", "NAME=VALUE", read_property, "Further librdkafka properties")
        .as_pairs('=');
  }

  [[nodiscard]] KafkaConfig config() const { return access_.added_to(config_); }

 private:
  KafkaConfig config_{.brokers = {}};
  BrokerAccess access_;
};

class KafkaSource final : public QueueSource, public BrokeredSource {
 public:
  void declare(Options& add) override {
    keys_.declare(add);
    add.text("topic", "NAME", options_.topics, "One topic or several").required();
    add.text("group", "NAME", options_.group, "The consumer group [the pipeline's name]");
    const auto read_start = [this](const std::string& text) {
      if (text != "beginning" && text != "end") throw ConfigError{"write beginning or end"};
      options_.start_at_end = text == "end";
    };
    add.parsed("start", "WHERE", read_start, "For a new group: beginning or end [beginning]");
    QueueSource::declare(add);
    add.boolean("key_is_id", options_.key_is_id, "Unless there is an id_field [true]");
    add.boolean("offset_is_version", options_.offset_is_version,
                "Only if keys never change their partition");
    add.duration("handover_timeout", options_.handover_timeout,
                 "How long a rebalance waits for the records in flight [30s]");
  }

  void validate() const override { std::ignore = make_spout({}); }

  [[nodiscard]] std::unique_ptr<Spout> make_spout(const SourceContext& context) const override {
    KafkaSpoutOptions options = options_;
    options.reading = reading(context);
    if (context.exact) {
      if (options.start_at_end)
        throw ConfigError{"an aggregate reads from the beginning: drop start"};
      options.turns = es_checkpoints(context.cluster, {.index = context.checkpoint_index});
      options.turns_key = context.index;
    }
    return std::make_unique<KafkaSpout>(keys_.config(), std::move(options));
  }

  /// The session counts from the last heartbeat, which may be a third of it before the freeze.
  [[nodiscard]] std::shared_ptr<EsFence> fence(const SourceContext& context,
                                               const TakeoverOptions& /*takeover*/) const override {
    if (!reading(context).rests_on_order() || options_.offset_is_version) return nullptr;
    return freeze_fence(context.cluster, kafka::session_timeout(keys_.config()) * 2 / 3);
  }

  void check(const SourceContext& /*context*/) const override {
    keys_.config().check(options_.topics);
  }

 private:
  KafkaKeys keys_;
  KafkaSpoutOptions options_;
};

class KafkaSink final : public QueueSink {
 public:
  void declare(Options& add) override {
    keys_.declare(add);
    add.text("topic", "NAME", topic_, "It must exist").required();
    QueueSink::declare(add);
  }

  void check(EsTransport& /*cluster*/) const override { keys_.config().check({topic_}); }

 private:
  [[nodiscard]] queue::Destination destination() const override {
    return kafka_destination(keys_.config(), topic_);
  }

  KafkaKeys keys_;
  std::string topic_;
};

}  // namespace

void add_kafka(Registry& registry) {
  registry.add<KafkaSource>("kafka");
  registry.add<KafkaSink>("kafka");
}

}  // namespace freshet::cli
