#include <freshet/operators/kafka/kafka_spout.hpp>

#include <algorithm>
#include <utility>

#include <freshet/operators/kafka/reading.hpp>
#include <freshet/operators/kafka/records.hpp>

namespace freshet {

KafkaSpout::KafkaSpout(KafkaConfig config, KafkaSpoutOptions options)
    : config_{std::move(config)}, options_{std::move(options)} {
  config_.validate();
  std::vector<std::string>& topics = options_.topics;
  if (topics.empty()) throw ConfigError{"a Kafka source needs a topic"};
  std::ranges::sort(topics);
  topics.erase(std::ranges::unique(topics).begin(), topics.end());
  if (options_.offset_is_version && !options_.reading.version_field.empty()) {
    throw ConfigError{"versions come from offsets or from a field: drop one of the two"};
  }
}

KafkaSpout::~KafkaSpout() = default;

SpoutDeclaration KafkaSpout::declare() const { return {.fields = kafka::Records::fields()}; }

void KafkaSpout::open(SpoutContext& context) {
  context_ = &context;
  if (options_.group.empty()) options_.group = context.task().topology;
  const kafka::Setting setting{.config = config_, .options = options_, .context = context};
  reading_ = context.checkpoint().forbids_repeats() ? kafka::stream_reading(setting)
                                                    : kafka::group_reading(setting);
  poll_timer_ = context.every(std::chrono::milliseconds{100}, [this] { reading_->poll(); });
}

Next KafkaSpout::next(SpoutEmitter& out) { return reading_->next(out); }

void KafkaSpout::ack(Value message_id) {
  if (reading_) reading_->acked(message_id.as_integer());
}

void KafkaSpout::describe(const Tuple& record, DeadLetter& letter) const {
  kafka::Records::describe(record, letter);
}

void KafkaSpout::close() {
  context_->cancel(poll_timer_);
  std::exchange(reading_, nullptr)->close();
}

}  // namespace freshet
