#include <freshet/cli/connectors/amqp/amqp_steps.hpp>

#include <freshet/cli/connectors/queue/queue_steps.hpp>
#include <freshet/cli/pipeline/fencing.hpp>
#include <freshet/operators/amqp/amqp_producer.hpp>
#include <freshet/operators/amqp/amqp_spout.hpp>

namespace freshet::cli {
namespace {

/// The keys that say how to reach the queue.
class AmqpKeys {
 public:
  void declare(Options& add) {
    add.text("url", "URL", config_.urls, "amqp://HOST or amqps://HOST; several are tried in turn")
        .required();
    add.text("queue", "NAME", queue_, "Its address at the broker").required();
    add.text("virtual_host", "NAME", config_.virtual_host, "For RabbitMQ, vhost:NAME");
    access_.declare(add);
    add.duration("connect_timeout", config_.connect_timeout, "For each attempt [15s]");
    add.duration("idle_timeout", config_.idle_timeout, "A silent connection is given up [60s]");
    add.size("max_message_size", config_.max_message_bytes,
             "A larger one is a dead letter [16MiB]");
  }

  [[nodiscard]] const std::string& queue() const { return queue_; }
  [[nodiscard]] AmqpConfig config() const { return access_.added_to(config_); }

 private:
  AmqpConfig config_{.urls = {}};
  std::string queue_;
  BrokerAccess access_;
};

class AmqpSource final : public QueueSource, public BrokeredSource {
 public:
  void declare(Options& add) override {
    keys_.declare(add);
    QueueSource::declare(add);
    add.count("prefetch", prefetch_, 1, 1'000'000, "The most messages asked for at once [1000]");
  }

  void validate() const override { keys_.config().validate(); }

  [[nodiscard]] std::unique_ptr<Spout> make_spout(const SourceContext& context) const override {
    if (context.exact) throw ConfigError{amqp_is_not_exact};
    const AmqpSpoutOptions options{
        .queue = keys_.queue(), .reading = reading(context), .prefetch = prefetch_};
    if (tasks(context) > 1 && options.reading.rests_on_order())
      throw ConfigError{amqp_needs_versions};
    return std::make_unique<AmqpSpout>(keys_.config(), options);
  }

  [[nodiscard]] std::shared_ptr<EsFence> fence(const SourceContext& context,
                                               const TakeoverOptions& takeover) const override {
    return reading(context).rests_on_order() ? takeover_fence(context.cluster, takeover) : nullptr;
  }

  void check(const SourceContext& /*context*/) const override { keys_.config().check(); }

 private:
  AmqpKeys keys_;
  std::size_t prefetch_ = AmqpSpoutOptions{}.prefetch;
};

class AmqpSink final : public QueueSink {
 public:
  void declare(Options& add) override {
    keys_.declare(add);
    QueueSink::declare(add);
  }

  void check(EsTransport& /*cluster*/) const override { keys_.config().check(); }

 private:
  [[nodiscard]] queue::Destination destination() const override {
    return amqp_destination(keys_.config(), keys_.queue());
  }

  AmqpKeys keys_;
};

}  // namespace

void add_amqp(Registry& registry) {
  registry.add<AmqpSource>("amqp");
  registry.add<AmqpSink>("amqp");
}

}  // namespace freshet::cli
