// One end of an encrypted link between two processes:
//
//     links freshet|raw TUPLES ADDRESS ADDRESS END STATE_DIR
//
// End 0 sends 128-byte tuples, as a topology or packed into ZeroMQ frames. It prints the seconds
// from the first send to the last confirmation, and the sum of the numbers that end 1 read in them.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>
#include <print>
#include <string>
#include <vector>

#include <zmq.hpp>

#include <freshet/runtime/run.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace {

using namespace freshet;

constexpr std::size_t tuple_bytes = 128;
constexpr std::size_t frame_bytes = std::size_t{32} * 1024;
constexpr std::uint64_t tuples_per_frame = frame_bytes / tuple_bytes;

struct Result {
  Clock::time_point first_send;
  Clock::time_point last_confirmation;
  std::uint64_t sum = 0;
};

void stamp(char* tuple, std::uint64_t number) { std::memcpy(tuple, &number, sizeof number); }

std::uint64_t number_in(std::string_view tuple) {
  std::uint64_t number = 0;
  std::memcpy(&number, &tuple.front(), sizeof number);
  return number;
}

class StampSpout final : public Spout {
 public:
  StampSpout(std::uint64_t count, Result* result) : count_{count}, result_{result} {}

  [[nodiscard]] SpoutDeclaration declare() const override { return {.fields = {"payload"}}; }
  Next next(SpoutEmitter& out) override {
    if (sent_ == 0) result_->first_send = Clock::now();
    for (const std::uint64_t end = std::min(sent_ + tuples_per_frame, count_); sent_ < end;) {
      stamp(payload_.data(), ++sent_);
      // Every tuple is tracked. The last one's id is given back once all are acked.
      sent_ < count_ ? out.emit({Bytes{payload_}}) : out.emit({Bytes{payload_}}, "last");
    }
    return sent_ < count_ ? Next::more : Next::finished;
  }
  void ack(Value /*message_id*/) override { result_->last_confirmation = Clock::now(); }

 private:
  std::uint64_t count_;
  Result* result_;
  std::uint64_t sent_ = 0;
  std::string payload_ = std::string(tuple_bytes, 'x');
};

class SumBolt final : public Bolt {
 public:
  void prepare(BoltContext& context) override { sum_ = &context.counter("sum"); }
  void execute(const Tuple& input, Emitter& /*out*/) override {
    const std::string_view payload = input[0].data();
    if (payload.size() == tuple_bytes) sum_->add(number_in(payload));
  }

 private:
  Counter* sum_ = nullptr;
};

Result run_topology(std::uint64_t count, const RunOptions& options) {
  Result result;
  TopologyBuilder builder;
  builder.spout<StampSpout>("send", count, &result).worker(0);
  builder.bolt<SumBolt>("receive").worker(1).from("send");
  const Report report = run(builder.build(), options);
  if (report.exit_status() != 0) throw FatalError{report.error};
  result.sum = report.total("sum");
  return result;
}

void send(zmq::socket_t& socket, zmq::const_buffer bytes) { std::ignore = socket.send(bytes); }

zmq::message_t receive(zmq::socket_t& socket) {
  zmq::message_t message;
  if (!socket.recv(message)) throw FatalError{"the other end is silent"};
  return message;
}

Result send_frames(zmq::socket_t& socket, std::uint64_t count) {
  receive(socket);
  Result result{.first_send = Clock::now()};
  for (std::uint64_t sent = 0; sent < count;) {
    zmq::message_t frame{std::min(tuples_per_frame, count - sent) * tuple_bytes};
    std::memset(frame.data(), 'x', frame.size());
    for (std::size_t at = 0; at < frame.size(); at += tuple_bytes) {
      stamp(frame.data<char>() + at, ++sent);
    }
    std::ignore = socket.send(frame, zmq::send_flags::none);
  }
  result.sum = std::stoull(receive(socket).to_string());
  result.last_confirmation = Clock::now();
  return result;
}

Result receive_frames(zmq::socket_t& socket, std::uint64_t count) {
  send(socket, zmq::str_buffer("ready"));
  Result result;
  for (std::uint64_t received = 0; received < count;) {
    const zmq::message_t frame = receive(socket);
    for (std::size_t at = 0; at < frame.size(); at += tuple_bytes, ++received) {
      result.sum += number_in({frame.data<char>() + at, tuple_bytes});
    }
  }
  send(socket, zmq::buffer(std::to_string(result.sum)));
  return result;
}

Result run_raw(std::uint64_t count, const ClusterOptions& cluster) {
  constexpr int patience_ms = 30'000;
  // Both ends use one key pair, which guards nothing but these numbers.
  const std::string secret_key(40, '1');
  std::array<char, 41> public_key{};
  zmq_curve_public(public_key.data(), secret_key.c_str());

  zmq::context_t context;
  zmq::socket_t socket{context, zmq::socket_type::dealer};
  socket.set(zmq::sockopt::rcvtimeo, patience_ms);
  socket.set(zmq::sockopt::linger, patience_ms);
  socket.set(zmq::sockopt::curve_secretkey, secret_key);
  const std::string endpoint = "tcp://" + cluster.workers.front();
  if (cluster.worker == 0) {
    socket.set(zmq::sockopt::curve_server, true);
    socket.bind(endpoint);
    return send_frames(socket, count);
  }
  socket.set(zmq::sockopt::curve_serverkey, public_key.data());
  socket.set(zmq::sockopt::curve_publickey, public_key.data());
  socket.connect(endpoint);
  return receive_frames(socket, count);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments{argv, std::next(argv, argc)};
  const std::uint64_t count = std::stoull(arguments.at(2));
  const RunOptions options{.cluster = {.workers = {arguments.at(3), arguments.at(4)},
                                       .worker = std::stoul(arguments.at(5)),
                                       .key = "a key that guards nothing but these numbers"},
                           .state_dir = arguments.at(6)};
  const Result result =
      arguments.at(1) == "raw" ? run_raw(count, options.cluster) : run_topology(count, options);
  const std::chrono::duration<double> span = result.last_confirmation - result.first_send;
  std::println(R"({{"seconds":{},"sum":{}}})", span.count(), result.sum);
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "links: %s\n", error.what());
  return 1;
}
