// campaign_producer amqp|kafka ADDRESS QUEUE
//
// Submits each line of standard input, which is "ID VERSION DOCUMENT". A negative version is none,
// and a line without a document is a delete. The status is 0 if the broker has stored them all.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <print>
#include <string>
#include <vector>

#include <freshet/operators/amqp/amqp_producer.hpp>
#include <freshet/operators/kafka/kafka_producer.hpp>

int main(int argc, char** argv) try {
  using namespace freshet;
  const std::vector<std::string> words{argv, argv + argc};
  std::atomic<bool> all_stored{true};
  QueueProducer producer{words.at(1) == "amqp"
                             ? amqp_destination({.urls = {words.at(2)}}, words.at(3))
                             : kafka_destination({.brokers = {words.at(2)}}, words.at(3))};
  std::println("connected");
  std::ignore = std::fflush(stdout);

  std::string id;
  std::int64_t version = 0;
  std::string document;
  while (std::getline(std::cin >> id >> version, document)) {
    QueueMessage message{.document = document, .id = id, .is_delete = document.empty()};
    if (version >= 0) message.version = version;
    producer.submit(message, [&](const Confirmation& stored) {
      if (stored) return;
      all_stored = false;
      std::println(stderr, "{}", stored.error().reason);
    });
  }
  return producer.flush(std::chrono::minutes{10}) && all_stored ? 0 : 1;
} catch (const std::exception& error) {
  std::println(stderr, "{}", error.what());
  return 1;
}
