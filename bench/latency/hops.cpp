// Passes a time stamp and 100 bytes of text through four threads, once a millisecond:
//
//     hops freshet|raw TUPLES
//
// It prints a line for each tuple that arrives: when it was sent and when it came, in nanoseconds.

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>
#include <format>
#include <print>
#include <string>
#include <thread>
#include <vector>

#include <zmq.hpp>

#include <freshet/runtime/run.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace {

using namespace freshet;

constexpr std::chrono::milliseconds period{1};
constexpr std::size_t text_bytes = 100;

struct Trip {
  std::int64_t sent;
  std::int64_t arrived;
};

std::int64_t now() { return std::chrono::nanoseconds{Clock::now().time_since_epoch()}.count(); }

/// Sleeps until each tuple is due, as the raw sender does.
class PacedSpout final : public Spout {
 public:
  explicit PacedSpout(std::size_t count) : left_{count} {}

  [[nodiscard]] SpoutDeclaration declare() const override { return {.fields = {"sent", "text"}}; }
  void open(SpoutContext& context) override {
    context_ = &context;
    due_ = Clock::now();
  }
  Next next(SpoutEmitter& out) override {
    if (Clock::now() < due_) return Next::asleep;
    due_ += period;
    context_->after(due_ - Clock::now(), [] {});
    out.emit({now(), text_});
    return --left_ > 0 ? Next::asleep : Next::finished;
  }

 private:
  std::size_t left_;
  SpoutContext* context_ = nullptr;
  Clock::time_point due_;
  std::string text_ = std::string(text_bytes, 'x');
};

void run_topology(std::size_t count, std::vector<Trip>& trips) {
  const auto relay = [](const Tuple& input, Emitter& out) { out.emit({input[0], input[1]}); };
  const auto arrive = [&trips](const Tuple& input) {
    trips.emplace_back(input[0].as_integer(), now());
  };
  TopologyBuilder builder;
  builder.spout<PacedSpout>("spout", count);
  builder.bolt("first", {"sent", "text"}, relay).own_thread().from("spout");
  builder.bolt("second", {"sent", "text"}, relay).own_thread().from("first");
  builder.bolt("sink", arrive).own_thread().from("second");
  const Report report = run(builder.build());
  if (report.exit_status() != 0) throw FatalError{report.error};
}

struct Hop {
  Hop(zmq::context_t& context, int number)
      : from{context, zmq::socket_type::pair}, to{context, zmq::socket_type::pair} {
    const std::string endpoint = std::format("inproc://hop-{}", number);
    to.bind(endpoint);
    from.connect(endpoint);
  }

  void send(zmq::message_t message) { std::ignore = from.send(message, zmq::send_flags::none); }
  zmq::message_t receive() {
    zmq::message_t message;
    std::ignore = to.recv(message);
    return message;
  }

  zmq::socket_t from;
  zmq::socket_t to;
};

void run_raw(std::size_t count, std::vector<Trip>& trips) {
  zmq::context_t context;
  std::array hops{Hop{context, 0}, Hop{context, 1}, Hop{context, 2}};
  const auto relay = [&](std::size_t hop) {
    for (std::size_t n = 0; n < count; ++n) hops.at(hop + 1).send(hops.at(hop).receive());
  };
  const std::jthread first{relay, 0UZ};
  const std::jthread second{relay, 1UZ};
  const std::jthread sink{[&] {
    while (trips.size() < count) {
      std::int64_t sent = 0;
      std::memcpy(&sent, hops.back().receive().data(), sizeof sent);
      trips.emplace_back(sent, now());
    }
  }};
  std::string payload(sizeof(std::int64_t) + text_bytes, 'x');
  Clock::time_point due = Clock::now();
  for (std::size_t n = 0; n < count; ++n, due += period) {
    std::this_thread::sleep_until(due);
    const std::int64_t sent = now();
    std::memcpy(payload.data(), &sent, sizeof sent);
    hops.front().send(zmq::message_t{payload});
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments{argv, std::next(argv, argc)};
  const std::size_t count = arguments.size() == 3 ? std::stoul(arguments[2]) : 0;
  if (count == 0 || (arguments[1] != "freshet" && arguments[1] != "raw")) {
    throw ConfigError{"usage: hops freshet|raw TUPLES"};
  }
  std::vector<Trip> trips;
  trips.reserve(count);
  arguments[1] == "raw" ? run_raw(count, trips) : run_topology(count, trips);
  for (const auto& [sent, arrived] : trips) std::println("{} {}", sent, arrived);
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "hops: %s\n", error.what());
  return 1;
}
