#pragma once

#include <chrono>

#include <freshet/operators/kafka/kafka_config.hpp>

namespace freshet::kafka {

/// How long a member can be silent before its group gives its partitions to others.
std::chrono::milliseconds session_timeout(const KafkaConfig& config);

}  // namespace freshet::kafka
