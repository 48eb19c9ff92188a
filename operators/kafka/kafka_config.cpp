#include <freshet/operators/kafka/kafka_config.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <format>

#include <freshet/operators/kafka/client.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet {
namespace {

bool is_address(std::string_view broker) {
  return !broker.empty() && std::ranges::all_of(broker, [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view{".-_:[]"}.contains(static_cast<char>(letter));
  });
}

}  // namespace

void KafkaConfig::validate() const {
  // A wrong one is not quoted, since it may be a URL with a password.
  if (brokers.empty() || !std::ranges::all_of(brokers, is_address)) {
    throw ConfigError{"each Kafka broker must be HOST:PORT, with no scheme or credentials"};
  }
  constexpr std::array<std::string_view, 3> mechanisms{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"};
  if (!std::ranges::contains(mechanisms, sasl_mechanism)) {
    throw ConfigError{"the SASL mechanism must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512"};
  }
  kafka::check_properties(properties);
}

void KafkaConfig::check(const std::vector<std::string>& topics) const {
  std::ignore = kafka::Client{*this, kafka::Role::producer}.await_partitions(topics);
}

std::string KafkaConfig::display() const {
  std::string text = "Kafka at ";
  for (const std::string& broker : brokers) text += broker + ',';
  text.pop_back();
  return text;
}

}  // namespace freshet
