#include <freshet/operators/kafka/records.hpp>

#include <format>

#include <freshet/operators/queue/message.hpp>
#include <freshet/operators/queue/place.hpp>

namespace freshet::kafka {
namespace {

std::string_view text_of(const void* data, std::size_t size) {
  return data == nullptr ? std::string_view{}
                         : std::string_view{static_cast<const char*>(data), size};
}

std::string_view version_header(const rd_kafka_message_t& message) {
  rd_kafka_headers_t* headers = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  if (rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR) {
    rd_kafka_header_get_last(headers, queue_version_name, &value, &size);
  }
  return text_of(value, size);
}

/// The time keeps the messages of a topic that was made anew apart from those of the old one.
RecordKey key_of(const rd_kafka_message_t& message, std::uint64_t partition_seed) {
  return {.high = Value{rd_kafka_message_timestamp(&message, nullptr)}.hash(partition_seed),
          .low = Value{message.offset}.hash(~partition_seed)};
}

std::string where(std::string_view topic, std::int64_t partition, std::int64_t offset) {
  return std::format("{}[{}]@{}", topic, partition, offset);
}

}  // namespace

Fields Records::fields() {
  return {"source", "id", "action", "version", "topic", "partition", "offset"};
}

void Records::describe(const Tuple& record, DeadLetter& letter) {
  letter.place = queue::place_of(where(record["topic"].as_text(), record["partition"].as_integer(),
                                       record["offset"].as_integer()),
                                 record["id"].data(), !record["action"].is_null());
  letter.set_original(record["source"].data());
}

std::string_view Records::id_of(const rd_kafka_message_t& message) const {
  const bool takes_key =
      message.payload == nullptr || (options_.key_is_id && options_.reading.id_field.empty());
  return takes_key ? text_of(message.key, message.key_len) : "";
}

std::expected<Record, std::string> Records::decode(const rd_kafka_message_t& message) {
  const QueueReadingOptions& reading = options_.reading;
  const bool is_tombstone = message.payload == nullptr;
  auto record = decoder_.decode({.body = text_of(message.payload, message.len),
                                 .id = id_of(message),
                                 .is_delete = is_tombstone,
                                 .version = version_header(message)});
  if (!record) return record;
  if (options_.offset_is_version) record->version = message.offset;
  if (!record->id.is_null() || !reading.reads_documents()) return record;
  if (is_tombstone) return std::unexpected{"a tombstone needs a key, to name what it deletes"};
  if (reading.id_field.empty() || !reading.needs_ids) return record;
  return std::unexpected{std::format("the id field {:?} is missing", reading.id_field)};
}

std::int64_t Records::emit(std::span<const Message> run, SpoutEmitter& out) {
  const std::string_view topic = rd_kafka_topic_name(run.front()->rkt);
  const std::int32_t partition = run.front()->partition;
  const std::uint64_t seed = Value{topic}.hash(Value{partition}.hash());
  ++last_chunk_;
  for (const Message& message : run) {
    const Value message_id = message == run.back() ? Value{last_chunk_} : Value{};
    const RecordKey key = key_of(*message, seed);
    if (auto record = decode(*message)) {
      out.emit({record->source, record->id, record->action, record->version, topic, partition,
                message->offset},
               {.message_id = message_id, .key = key});
    } else {
      DeadLetter letter{.key = key,
                        .place = queue::place_of(where(topic, partition, message->offset),
                                                 id_of(*message), message->payload == nullptr),
                        .reason = std::move(record).error()};
      letter.set_original(text_of(message->payload, message->len));
      out.reject(std::move(letter), message_id);
    }
  }
  return last_chunk_;
}

}  // namespace freshet::kafka
