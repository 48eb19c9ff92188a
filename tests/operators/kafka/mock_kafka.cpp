#include <freshet/tests/operators/kafka/mock_kafka.hpp>

#include <array>
#include <map>
#include <span>
#include <stdexcept>
#include <utility>

#include <librdkafka/rdkafka.h>
// It must come second.
#include <librdkafka/rdkafka_mock.h>

namespace freshet::testing {
namespace {

constexpr int patience_ms = 60'000;

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

void must(rd_kafka_resp_err_t error) {
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) throw std::runtime_error{rd_kafka_err2str(error)};
}

void count_failure(rd_kafka_t* /*client*/, const rd_kafka_message_t* message, void* first_error) {
  if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
    *static_cast<rd_kafka_resp_err_t*>(first_error) = message->err;
  }
}

/// A producer reports a failed delivery in `error`.
Owned<rd_kafka_t> new_client(rd_kafka_type_t type, std::map<std::string, std::string> properties,
                             rd_kafka_resp_err_t* error = nullptr) {
  properties["log_level"] = "0";
  rd_kafka_conf_t* const settings = rd_kafka_conf_new();
  std::array<char, 256> message{};
  for (const auto& [name, value] : properties) {
    rd_kafka_conf_set(settings, name.c_str(), value.c_str(), message.data(), message.size());
  }
  if (error != nullptr) rd_kafka_conf_set_dr_msg_cb(settings, count_failure);
  rd_kafka_conf_set_opaque(settings, error);
  Owned<rd_kafka_t> client{rd_kafka_new(type, settings, message.data(), message.size()),
                           rd_kafka_destroy};
  if (!client) throw std::runtime_error{message.data()};
  return client;
}

Owned<rd_kafka_topic_partition_list_t> partitions_of(const std::string& topic, int first,
                                                     int last) {
  Owned<rd_kafka_topic_partition_list_t> list{rd_kafka_topic_partition_list_new(1),
                                              rd_kafka_topic_partition_list_destroy};
  rd_kafka_topic_partition_list_add_range(list.get(), topic.c_str(), first, last);
  return list;
}

std::optional<std::string> text_of(const void* data, std::size_t size) {
  if (data == nullptr) return std::nullopt;
  return std::string{static_cast<const char*>(data), size};
}

}  // namespace

struct KafkaProbe::Producer {
  explicit Producer(const std::string& brokers)
      : client{new_client(RD_KAFKA_PRODUCER,
                          {{"bootstrap.servers", brokers},
                           {"enable.idempotence", "true"},
                           {"queue.buffering.max.messages", "10000000"},
                           {"reconnect.backoff.max.ms", "200"}},
                          &error)} {}

  rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
  Owned<rd_kafka_t> client;
};

KafkaProbe::KafkaProbe(std::string brokers)
    : brokers_{std::move(brokers)}, producer_{std::make_unique<Producer>(brokers_)} {}

KafkaProbe::~KafkaProbe() = default;

void KafkaProbe::create_topic(const std::string& topic, int partitions) {
  rd_kafka_t* const client = producer_->client.get();
  const Owned<rd_kafka_NewTopic_t> request{
      rd_kafka_NewTopic_new(topic.c_str(), partitions, 1, nullptr, 0), rd_kafka_NewTopic_destroy};
  const Owned<rd_kafka_queue_t> replies{rd_kafka_queue_new(client), rd_kafka_queue_destroy};
  rd_kafka_NewTopic_t* requests = request.get();
  rd_kafka_CreateTopics(client, &requests, 1, nullptr, replies.get());
  const Owned<rd_kafka_event_t> reply{rd_kafka_queue_poll(replies.get(), -1),
                                      rd_kafka_event_destroy};
  must(rd_kafka_event_error(reply.get()));
  std::size_t count = 0;
  must(rd_kafka_topic_result_error(*rd_kafka_CreateTopics_result_topics(reply.get(), &count)));
}

void KafkaProbe::produce(const std::string& topic, const std::vector<KafkaRecord>& records) {
  rd_kafka_t* const client = producer_->client.get();
  const Owned<rd_kafka_topic_t> target{rd_kafka_topic_new(client, topic.c_str(), nullptr),
                                       rd_kafka_topic_destroy};
  for (auto [key, value, partition] : records) {
    const int failed = rd_kafka_produce(
        target.get(), partition, RD_KAFKA_MSG_F_COPY, value ? value->data() : nullptr,
        value ? value->size() : 0, key ? key->data() : nullptr, key ? key->size() : 0, nullptr);
    if (failed != 0) must(rd_kafka_last_error());
  }
  must(rd_kafka_flush(client, patience_ms));
  must(producer_->error);
}

std::vector<KafkaRecord> KafkaProbe::read(const std::string& topic, int partition) const {
  const auto client = new_client(RD_KAFKA_CONSUMER, {{"bootstrap.servers", brokers_},
                                                     {"group.id", "probe"},
                                                     {"enable.auto.commit", "false"},
                                                     {"enable.partition.eof", "true"},
                                                     {"fetch.wait.max.ms", "10"}});
  const auto start = partitions_of(topic, partition, partition);
  start->elems->offset = RD_KAFKA_OFFSET_BEGINNING;
  must(rd_kafka_assign(client.get(), start.get()));
  for (std::vector<KafkaRecord> records;;) {
    const Owned<rd_kafka_message_t> message{rd_kafka_consumer_poll(client.get(), patience_ms),
                                            rd_kafka_message_destroy};
    if (!message) must(RD_KAFKA_RESP_ERR__TIMED_OUT);
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) return records;
    must(message->err);
    records.push_back({.key = text_of(message->key, message->key_len),
                       .value = text_of(message->payload, message->len)});
  }
}

std::int64_t KafkaProbe::committed(const std::string& group, const std::string& topic,
                                   int partitions) const {
  const auto client =
      new_client(RD_KAFKA_CONSUMER, {{"bootstrap.servers", brokers_}, {"group.id", group}});
  const auto list = partitions_of(topic, 0, partitions - 1);
  must(rd_kafka_committed(client.get(), list.get(), patience_ms));
  std::int64_t sum = 0;
  for (const auto& entry : std::span{list->elems, static_cast<std::size_t>(list->cnt)}) {
    sum += std::max<std::int64_t>(entry.offset, 0);
  }
  return sum;
}

struct detail::MockCluster::Handles {
  Owned<rd_kafka_t> host = new_client(RD_KAFKA_PRODUCER, {});
  Owned<rd_kafka_mock_cluster_t> cluster{rd_kafka_mock_cluster_new(host.get(), 1),
                                         rd_kafka_mock_cluster_destroy};
};

detail::MockCluster::MockCluster() : handles{std::make_unique<Handles>()} {}
detail::MockCluster::~MockCluster() = default;

MockKafka::MockKafka() : KafkaProbe{rd_kafka_mock_cluster_bootstraps(handles->cluster.get())} {}

void MockKafka::create_topic(const std::string& topic, int partitions) {
  must(rd_kafka_mock_topic_create(handles->cluster.get(), topic.c_str(), partitions, 1));
}

void MockKafka::hide_topic(const std::string& topic) {
  rd_kafka_mock_topic_set_error(handles->cluster.get(), topic.c_str(),
                                RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
}

void MockKafka::stop() { must(rd_kafka_mock_broker_set_down(handles->cluster.get(), 1)); }

void MockKafka::start() { must(rd_kafka_mock_broker_set_up(handles->cluster.get(), 1)); }

void MockKafka::fail(Request request, int error, int count) {
  const std::vector errors(static_cast<std::size_t>(count),
                           static_cast<rd_kafka_resp_err_t>(error));
  rd_kafka_mock_push_request_errors_array(handles->cluster.get(), std::to_underlying(request),
                                          errors.size(), errors.data());
}

void MockKafka::stop_failing(Request request) {
  rd_kafka_mock_clear_request_errors(handles->cluster.get(), std::to_underlying(request));
}

}  // namespace freshet::testing
