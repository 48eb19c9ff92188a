// Application code with no topology: each thread submits one record, as a request handler would.

#include <atomic>
#include <exception>
#include <format>
#include <print>
#include <thread>
#include <vector>

#include <freshet/operators/amqp/amqp_producer.hpp>
#include <freshet/topology/json/json_builder.hpp>

int main(int argc, char** argv) try {
  using namespace freshet;
  AmqpProducer donations{{.urls = {argc > 1 ? argv[1] : "amqp://localhost"}},
                         argc > 2 ? argv[2] : "donations"};

  std::atomic<bool> all_stored{true};
  const auto handle_request = [&](int number) {
    const std::string id = std::format("web-{}", number);
    const JsonObject donation =
        JsonObject{}.set("receipt", id).set("cause", "library").set("cents", 500 * number);
    const Confirmation stored = donations.submit({.document = donation.text(), .id = id}).get();
    std::println("{}: {}", id, stored ? "stored by the broker" : stored.error().reason);
    if (!stored) all_stored = false;
  };

  std::vector<std::jthread> handlers;
  for (const int number : {1, 2, 3, 4, 5}) handlers.emplace_back(handle_request, number);
  handlers.clear();
  return all_stored ? 0 : 1;
} catch (const std::exception& error) {
  std::println(stderr, "{}", error.what());
  return 1;
}
