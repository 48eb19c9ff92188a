// create_topic BROKERS TOPIC PARTITIONS

#include <string>
#include <vector>

#include <freshet/tests/operators/kafka/mock_kafka.hpp>

int main(int argc, char** argv) {
  const std::vector<std::string> words{argv, argv + argc};
  freshet::testing::KafkaProbe{words.at(1)}.create_topic(words.at(2), std::stoi(words.at(3)));
}
