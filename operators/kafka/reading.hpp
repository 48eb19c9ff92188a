#pragma once

#include <cstdint>
#include <memory>

#include <freshet/operators/kafka/kafka_spout.hpp>

namespace freshet::kafka {

/// What a `KafkaSpout` works with. All of it outlives the reading.
struct Setting {
  const KafkaConfig& config;
  const KafkaSpoutOptions& options;
  SpoutContext& context;
};

/// One way to read topics, for one task.
class Reading {
 public:
  Reading() = default;
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  virtual ~Reading() = default;

  virtual Next next(SpoutEmitter& out) = 0;
  /// Called several times a second, also while `next` is not.
  virtual void poll() = 0;
  /// All records up to the end of the `chunk` that `Records::emit` numbered are acked.
  virtual void acked(std::int64_t chunk) = 0;
  virtual void close() {}
};

/// As a member of a consumer group, which shares out the partitions and keeps the offsets.
std::unique_ptr<Reading> group_reading(const Setting& setting);

/// All partitions, in an order that a restart from the checkpoint repeats.
std::unique_ptr<Reading> stream_reading(const Setting& setting);

}  // namespace freshet::kafka
