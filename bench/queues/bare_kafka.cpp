// bare_kafka BROKERS TOPIC GROUP COUNT: the yardstick for the Kafka spout. It joins the group,
// polls that many messages, drops them, commits and prints their number.

#include <array>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include <librdkafka/rdkafka.h>

int main(int argc, char** argv) {
  const std::vector<std::string> words{argv, argv + argc};
  const long wanted = std::stol(words.at(4));

  // With the default limits, librdkafka 2.0 fills its queue and then pauses for up to a second.
  const std::map<std::string, std::string> properties{{"bootstrap.servers", words.at(1)},
                                                      {"group.id", words.at(3)},
                                                      {"auto.offset.reset", "earliest"},
                                                      {"queued.min.messages", "10000000"},
                                                      {"queued.max.messages.kbytes", "2000000"}};
  rd_kafka_conf_t* const settings = rd_kafka_conf_new();
  std::array<char, 256> error{};
  for (const auto& [name, value] : properties) {
    rd_kafka_conf_set(settings, name.c_str(), value.c_str(), error.data(), error.size());
  }
  rd_kafka_t* const consumer =
      rd_kafka_new(RD_KAFKA_CONSUMER, settings, error.data(), error.size());
  if (consumer == nullptr) return 1;
  rd_kafka_poll_set_consumer(consumer);
  rd_kafka_topic_partition_list_t* const topics = rd_kafka_topic_partition_list_new(1);
  rd_kafka_topic_partition_list_add(topics, words.at(2).c_str(), RD_KAFKA_PARTITION_UA);
  rd_kafka_subscribe(consumer, topics);
  rd_kafka_topic_partition_list_destroy(topics);

  long received = 0;
  while (received < wanted) {
    rd_kafka_message_t* const message = rd_kafka_consumer_poll(consumer, 60'000);
    if (message == nullptr) return 1;
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) ++received;
    rd_kafka_message_destroy(message);
  }
  rd_kafka_consumer_close(consumer);
  rd_kafka_destroy(consumer);
  std::cout << received << '\n';
}
