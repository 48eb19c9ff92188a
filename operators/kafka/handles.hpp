#pragma once

#include <compare>
#include <cstdint>
#include <format>
#include <map>
#include <memory>
#include <span>
#include <string>

#include <librdkafka/rdkafka.h>

namespace freshet::kafka {

template <auto destroy>
struct Destroyer {
  void operator()(auto* object) const { destroy(object); }
};
template <class Object, auto destroy>
using Owned = std::unique_ptr<Object, Destroyer<destroy>>;

using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
using Message = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;
using Queue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using Topic = Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

struct Partition {
  std::string topic;
  std::int32_t number = 0;

  static Partition of(const rd_kafka_message_t& message) {
    return {.topic = rd_kafka_topic_name(message.rkt), .number = message.partition};
  }
  /// "orders[3]"
  [[nodiscard]] std::string display() const { return std::format("{}[{}]", topic, number); }

  friend auto operator<=>(const Partition&, const Partition&) = default;
};

/// For each partition, the offset of the next message.
using Offsets = std::map<Partition, std::int64_t>;

inline PartitionList list_of(const Offsets& offsets) {
  PartitionList list{rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size()))};
  for (const auto& [partition, offset] : offsets) {
    rd_kafka_topic_partition_list_add(list.get(), partition.topic.c_str(), partition.number)
        ->offset = offset;
  }
  return list;
}

/// Leaves out the entries that have an error.
inline Offsets offsets_in(const rd_kafka_topic_partition_list_t* list) {
  Offsets offsets;
  if (list == nullptr) return offsets;
  for (const auto& entry : std::span{list->elems, static_cast<std::size_t>(list->cnt)}) {
    if (entry.err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      offsets[{.topic = entry.topic, .number = entry.partition}] = entry.offset;
    }
  }
  return offsets;
}

}  // namespace freshet::kafka
