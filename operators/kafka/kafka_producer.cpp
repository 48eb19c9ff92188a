#include <freshet/operators/kafka/kafka_producer.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <thread>

#include <freshet/operators/kafka/client.hpp>

namespace freshet {
namespace kafka {
namespace {

Confirmation confirmation_of(rd_kafka_resp_err_t error) {
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return {};
  constexpr std::array own_faults{RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE,
                                  RD_KAFKA_RESP_ERR_INVALID_RECORD};
  constexpr std::array given_up{RD_KAFKA_RESP_ERR__PURGE_QUEUE, RD_KAFKA_RESP_ERR__PURGE_INFLIGHT};
  using enum SendFailure::Kind;
  if (std::ranges::contains(given_up, error)) {
    return std::unexpected{SendFailure{unconfirmed, "the producer ended before Kafka answered"}};
  }
  return std::unexpected{SendFailure{
      std::ranges::contains(own_faults, error) ? bad_message : refused, rd_kafka_err2str(error)}};
}

class KafkaSender final : public queue::Sender {
 public:
  KafkaSender(const KafkaConfig& config, const std::string& topic, TroubleHandler on_trouble)
      : client_{config, Role::producer}, on_trouble_{std::move(on_trouble)} {
    std::ignore = client_.await_partitions({topic});
    client_.note_success();
    topic_.reset(rd_kafka_topic_new(client_.handle(), topic.c_str(), nullptr));
    thread_ = std::jthread{[this](const std::stop_token& stop) { serve(stop); }};
  }

  ~KafkaSender() override {
    rd_kafka_purge(client_.handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    thread_.request_stop();
    rd_kafka_queue_yield(client_.events());
  }

  void send(const QueueMessage& message, Done done) override {
    const std::string version = message.version ? std::to_string(*message.version) : "";
    const std::string_view value = message.is_delete ? std::string_view{} : message.document;
    auto pending = std::make_unique<Done>(std::move(done));
    // NOLINTBEGIN(*-const-cast): librdkafka only copies them.
    const auto parts = std::to_array<rd_kafka_vu_t>({
        {RD_KAFKA_VTYPE_RKT, {.rkt = topic_.get()}},
        {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
        {RD_KAFKA_VTYPE_OPAQUE, {.ptr = pending.get()}},
        {RD_KAFKA_VTYPE_KEY, {.mem = {const_cast<char*>(message.id.data()), message.id.size()}}},
        {RD_KAFKA_VTYPE_VALUE, {.mem = {const_cast<char*>(value.data()), value.size()}}},
        {RD_KAFKA_VTYPE_HEADER,
         {.header = {queue_version_name, version.data(), std::ssize(version)}}},
    });
    // NOLINTEND(*-const-cast)
    const Owned<rd_kafka_error_t, rd_kafka_error_destroy> error{rd_kafka_produceva(
        client_.handle(), parts.data(), parts.size() - (message.version ? 0 : 1))};
    if (error) return (*pending)(confirmation_of(rd_kafka_error_code(error.get())));
    std::ignore = pending.release();
  }

 private:
  /// Runs until every message has had its answer.
  void serve(const std::stop_token& stop) {
    std::string trouble;
    while (!stop.stop_requested() || rd_kafka_outq_len(client_.handle()) > 0) {
      try {
        deliver(client_.next_event(std::chrono::milliseconds{stop.stop_requested() ? 10 : 500}));
      } catch (const FatalError& error) {
        fatal_error_ = error.what();  // librdkafka now refuses every message
      }
      const std::string& now = fatal_error_.empty() ? client_.trouble() : fatal_error_;
      if (now != trouble) on_trouble_(trouble = now);
    }
  }

  static void deliver(const Event& event) {
    if (!event) return;
    while (const rd_kafka_message_t* message = rd_kafka_event_message_next(event.get())) {
      const std::unique_ptr<Done> done{static_cast<Done*>(message->_private)};
      (*done)(confirmation_of(message->err));
    }
  }

  Client client_;
  Topic topic_;
  TroubleHandler on_trouble_;
  std::string fatal_error_;
  std::jthread thread_;
};

}  // namespace
}  // namespace kafka

queue::Destination kafka_destination(KafkaConfig config, std::string topic) {
  config.validate();
  if (topic.empty()) throw ConfigError{"a Kafka sink needs a topic"};
  std::string name = std::format("topic {} of {}", topic, config.display());
  return {.name = std::move(name),
          .connect = [config = std::move(config), topic = std::move(topic)](auto on_trouble) {
            return std::make_unique<kafka::KafkaSender>(config, topic, std::move(on_trouble));
          }};
}

}  // namespace freshet
