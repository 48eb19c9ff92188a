#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <freshet/operators/kafka/handles.hpp>
#include <freshet/operators/kafka/kafka_config.hpp>

namespace freshet::kafka {

enum class Role : std::uint8_t { producer, consumer };

using Properties = std::map<std::string, std::string>;
using Settings = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;

/// Throws `ConfigError` for one that is unknown, wrong, or not the user's to set.
void check_properties(const Properties& properties);

/// librdkafka's settings for a client. `own` has the last word.
Settings settings_for(const KafkaConfig& config, Role role, const Properties& own);

}  // namespace freshet::kafka
