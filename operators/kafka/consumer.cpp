#include <freshet/operators/kafka/consumer.hpp>

#include <array>
#include <format>
#include <utility>

#include <freshet/topology/errors.hpp>

namespace freshet::kafka {
namespace {

/// Both are small against what settings.cpp lets wait: 16 MiB, or 50,000 messages.
constexpr std::size_t bytes_between_wakes = std::size_t{2} << 20U;
constexpr std::size_t message_overhead = 300;

}  // namespace

Consumer::Consumer(const KafkaConfig& config, const std::string& group,
                   const std::string& if_out_of_range)
    : Client{config, Role::consumer, {{"group.id", group}, {"auto.offset.reset", if_out_of_range}}},
      messages_{rd_kafka_queue_new(handle())},
      user_{config.user},
      password_{config.password.reveal()} {}

/// A fetcher that finds the queue full sleeps for a second, however soon there is room. Of what
/// librdkafka 2.0 offers, only this wakes them all and changes nothing.
void Consumer::wake_fetchers() {
  taken_bytes_ = 0;
  rd_kafka_sasl_set_credentials(handle(), user_.c_str(), password_.c_str());
}

/// librdkafka stops a partition later, on its own thread, and that ends the forwarding of its
/// queue. Resuming changes nothing, but returns only once that thread has got there.
void Consumer::unassign() {
  rd_kafka_assign(handle(), nullptr);
  if (assigned_.empty()) return;
  rd_kafka_resume_partitions(handle(), list_of(std::exchange(assigned_, {})).get());
}

void Consumer::assign(const Offsets& starts) {
  if (!assigned_.empty()) unassign();
  assigned_ = starts;
  for (const auto& [partition, offset] : starts) {
    const Queue own{
        rd_kafka_queue_get_partition(handle(), partition.topic.c_str(), partition.number)};
    rd_kafka_queue_forward(own.get(), messages_.get());
  }
  const auto error = rd_kafka_assign(handle(), list_of(starts).get());
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) {
    throw FatalError{std::format("partitions cannot be assigned: {}", rd_kafka_err2str(error))};
  }
}

Fetched Consumer::take() {
  std::array<rd_kafka_message_t*, 512> taken{};
  const auto count = rd_kafka_consume_batch_queue(messages_.get(), 0, taken.data(), taken.size());
  Fetched fetched;
  if (count <= 0) return fetched;
  fetched.messages.reserve(static_cast<std::size_t>(count));
  std::vector<Message> errors;
  for (rd_kafka_message_t* message : std::span{taken}.first(static_cast<std::size_t>(count))) {
    (message->err == RD_KAFKA_RESP_ERR_NO_ERROR ? fetched.messages : errors).emplace_back(message);
    taken_bytes_ += message->len + message_overhead;
  }
  if (taken_bytes_ >= bytes_between_wakes) wake_fetchers();
  for (const Message& error : errors) {
    if (error->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      fetched.ends[Partition::of(*error)] = error->offset;
      continue;
    }
    const std::string place = error->rkt == nullptr ? "" : Partition::of(*error).display() + ": ";
    note_error(error->err, place + rd_kafka_message_errstr(error.get()));
  }
  if (!fetched.empty()) note_success();
  return fetched;
}

std::int64_t Consumer::known_end(const Partition& partition) const {
  std::int64_t first = 0;
  std::int64_t end = RD_KAFKA_OFFSET_INVALID;
  rd_kafka_get_watermark_offsets(handle(), partition.topic.c_str(), partition.number, &first, &end);
  return end;
}

}  // namespace freshet::kafka
