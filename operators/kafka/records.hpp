#pragma once

#include <cstdint>
#include <expected>
#include <span>
#include <string>

#include <freshet/operators/kafka/handles.hpp>
#include <freshet/operators/kafka/kafka_spout.hpp>
#include <freshet/operators/queue/decoder.hpp>

namespace freshet::kafka {

/// Turns messages into a spout's records and dead letters.
class Records {
 public:
  explicit Records(const KafkaSpoutOptions& options)
      : options_{options}, decoder_{options.reading} {}

  static Fields fields();
  static void describe(const Tuple& record, DeadLetter& letter);

  /// Emits messages of one partition as a chunk. Only the last has a message id, which is the
  /// number that this returns.
  std::int64_t emit(std::span<const Message> run, SpoutEmitter& out);
  /// The number of the last chunk; 0 before the first.
  [[nodiscard]] std::int64_t last_chunk() const { return last_chunk_; }

  /// Lasts until the next call.
  std::expected<Record, std::string> decode(const rd_kafka_message_t& message);

 private:
  [[nodiscard]] std::string_view id_of(const rd_kafka_message_t& message) const;

  const KafkaSpoutOptions& options_;
  queue::Decoder decoder_;
  std::int64_t last_chunk_ = 0;
};

}  // namespace freshet::kafka
