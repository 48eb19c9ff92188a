#include <cstring>
#include <random>

#include <freshet/runtime/cluster/addresses.hpp>
#include <freshet/runtime/cluster/frame_check.hpp>
#include <freshet/runtime/cluster/frame_pieces.hpp>
#include <freshet/runtime/cluster/keys.hpp>
#include <freshet/runtime/describe_plan.hpp>
#include <freshet/runtime/record.hpp>

#include "cluster_fixture.hpp"

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using namespace runtime;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// Plays worker 1, which has the spout, by hand against a real worker 0, which has the bolt.
class Link : public ClusterTest {
 protected:
  Link() {
    use_workers(2);
    builder = {};
    builder.spout<NumberSpout>("numbers", &source).worker(1);
    builder.bolt("sink", seen.sink()).worker(0).from("numbers");
    plan.emplace(builder.build("test"), 2);
  }

  void dial(const LinkKeys::Pair& own) {
    socket = zmq::socket_t{context, zmq::socket_type::dealer};
    socket.set(zmq::sockopt::linger, 0);
    socket.set(zmq::sockopt::rcvtimeo, 1500);
    socket.set(zmq::sockopt::curve_serverkey, keys.listener.public_key);
    socket.set(zmq::sockopt::curve_publickey, own.public_key);
    socket.set(zmq::sockopt::curve_secretkey, own.secret_key);
    socket.connect(Address{ports[0].address()}.connect_to);
  }
  /// An `epoch` tells of a spout that has been running, and of an earlier link.
  void greet(std::uint32_t protocol = 1, std::uint32_t epoch = 0) {
    wire::Envelope envelope;
    wire::Hello& hello = *envelope.mutable_hello();
    hello.set_protocol(protocol);
    hello.set_worker(1);
    for (const std::string& fact : plan_facts(*plan, options.cluster.workers)) hello.add_plan(fact);
    hello.mutable_epochs()->Resize(2, 0);
    hello.set_epochs(0, epoch);
    hello.set_linked_before(epoch > 0);
    send(to_message(envelope));
    envelope.mutable_status();
    send(to_message(envelope));
  }
  void link() {
    ASSERT_TRUE(eventually([&] { return is_listening(ports[0].number()); }));
    dial(keys.dialer);
    greet();
  }
  void send(zmq::message_t message) { send_part(socket, message, ZMQ_DONTWAIT); }
  void send(Frame frame) {
    for (zmq::message_t& piece : to_pieces(std::move(frame))) send(std::move(piece));
  }

  /// Skips all that arrives before the next `Whole`.
  template <class Whole>
  Whole receive() {
    for (zmq::message_t message; eventually([&] { return receive_part(socket, message, 0); });) {
      PieceReader::Whole whole = reader.read(message.to_string_view());
      if (auto* const wanted = std::get_if<Whole>(&whole)) return std::move(*wanted);
    }
    throw std::runtime_error{"nothing came"};
  }

  static Frame tuple(std::int64_t number, Value padding = "padding") {
    const std::vector<Value> values{number, padding};
    Frame frame{.tuples = zmq::message_t{Record::size_for(values, {})}};
    Record::write(frame.tuples.data<std::byte>(), frame.tuples.size(), values, {});
    frame.header.set_to(1);
    frame.header.mutable_data()->add_segments();
    return frame;
  }

  LinkKeys keys{options.cluster.key};
  std::optional<Plan> plan;
  zmq::context_t context;
  zmq::socket_t socket;
  PieceReader reader;
};

TEST_F(Link, KnowingTheListenersPublicKeyIsNotEnough) {
  start(0);
  ASSERT_TRUE(eventually([&] { return is_listening(ports[0].number()); }));
  dial(LinkKeys{"some other secret"}.dialer);
  greet();
  send(tuple(1));
  zmq::message_t reply;
  EXPECT_FALSE(receive_part(socket, reply, 0));

  link();
  send(tuple(2));
  ASSERT_TRUE(eventually([&] { return !seen.all().empty(); }));
  EXPECT_THAT(seen.all(), ElementsAre(2));
}

TEST_F(Link, AnotherProtocolIsRefusedByName) {
  const Life& worker = start(0);
  ASSERT_TRUE(eventually([&] { return is_listening(ports[0].number()); }));
  dial(keys.dialer);
  greet(2);
  EXPECT_THAT(worker.report.get().error, ::testing::HasSubstr("it speaks protocol 2"));
}

TEST_F(Link, ABadFrameCostsThatLinkOnly) {
  start(0);
  link();
  Frame outside = tuple(-1);
  outside.tuples.data<char>()[sizeof(Record) + sizeof(Value) + 3] = 0x7f;
  send(std::move(outside));
  send(tuple(-2));
  EXPECT_TRUE(logs("a value lies outside its tuple"));

  link();
  wire::Envelope huge;
  huge.mutable_frame()->set_header(1);
  huge.mutable_frame()->set_tuples(std::uint64_t{1} << 40U);
  send(to_message(huge));
  EXPECT_TRUE(logs("a frame's size is past the limit"));

  link();
  std::vector<zmq::message_t> pieces = to_pieces(tuple(-3));
  pieces.back().rebuild(8);
  for (zmq::message_t& piece : pieces) send(std::move(piece));
  EXPECT_TRUE(logs("a frame is cut short"));

  link();
  send(tuple(-4, JsonView::trusted("{}\n{\"delete\":{}}")));
  EXPECT_TRUE(logs("a JSON value is not one"));

  link();
  send(tuple(4));
  ASSERT_TRUE(eventually([&] { return !seen.all().empty(); }));
  send(zmq::message_t{std::string(2 * largest_message, 'x')});
  EXPECT_TRUE(logs("the connection was closed"));

  link();
  send(tuple(5));
  ASSERT_TRUE(eventually([&] { return seen.all().size() > 1; }));
  EXPECT_THAT(seen.all(), ElementsAre(4, 5));
}

TEST_F(Link, APeerThatFallsSilentIsNoticed) {
  options.cluster.silence_limit = 500ms;
  start(0);
  link();
  EXPECT_TRUE(logs("nothing came from it for 0.5 s"));
}

TEST_F(Link, ARefusedDialIsRepeatedWithoutWaitingForTheSilenceLimit) {
  options.cluster.silence_limit = 10min;
  start(1);
  ASSERT_TRUE(logs("waiting for worker 0"));
  start(0);
  EXPECT_TRUE(logs("worker 1 is linked to all"));
}

TEST_F(Link, APeerThatReturnsReplacesItsEarlierLife) {
  start(0);
  link();
  ASSERT_TRUE(logs("is linked to all"));
  zmq::socket_t earlier = std::move(socket);
  link();
  ASSERT_TRUE(logs("it has dialed again"));
  std::swap(socket, earlier);
  send(tuple(-1));
  std::swap(socket, earlier);
  for (std::int64_t number = 0; number < 300; ++number) send(tuple(number));
  ASSERT_TRUE(eventually([&] { return seen.all().size() >= 300; }));
  EXPECT_EQ(seen.all(), numbers(0, 300));
}

TEST_F(Link, AnEpochThatAWorkerDistrustsIsToldToARestartedSourceAndNeverAcked) {
  options.cluster.silence_limit = 10min;
  start(0);
  ASSERT_TRUE(eventually([&] { return is_listening(ports[0].number()); }));
  dial(keys.dialer);
  greet(1, 5000);
  ASSERT_TRUE(logs("is linked to all"));

  link();
  EXPECT_GT(receive<wire::Envelope>().hello().epochs(0), 5000);
  Frame old = tuple(1);
  old.header.mutable_data()->mutable_segments(0)->add_anchors()->set_epoch(1024);
  send(std::move(old));
  wire::Note note;
  while (note.epoch() != 1024) {
    const wire::Notes notes = receive<Frame>().header.notes();
    if (notes.notes_size() > 0) note = notes.notes(0);
  }
  EXPECT_EQ(note.kind(), wire::Note::UNSETTLED);
  EXPECT_THAT(seen.all(), IsEmpty());
}

TEST_F(Link, ABurstOfSmallFramesIsNotDropped) {
  // Each round trip is a frame of its own, and the listener sends the data this time.
  builder = {};
  source.count = 10'000;
  source.replay = Replay::by_spout;
  source.padding = 5000;
  options.task_buffer_bytes = 16'384;
  builder.spout<NumberSpout>("numbers", &source).worker(0);
  builder.bolt("sink", seen.sink()).worker(1).from("numbers");
  EXPECT_EQ(run_all()[0].total("rewinds"), 0);
  EXPECT_EQ(seen.all(), numbers(0, 10'000));
  EXPECT_THAT(source.failed.all(), IsEmpty());
}

TEST_F(Link, WhateverPassesTheCheckCanBeRead) {
  FrameCheck check{*plan, 0};
  std::mt19937 random{5};
  int refused = 0;
  for (int round = 0; round < 20'000; ++round) {
    Frame frame = tuple(round, JsonView::trusted(R"({"a":[1,2]})"));
    frame.tuples.data<char>()[random() % frame.tuples.size()] = static_cast<char>(random());
    try {
      check(frame, 1);
    } catch (const BrokenLink&) {
      ++refused;
      continue;
    }
    const Record& record = Record::at(frame.tuples.data<std::byte>());
    const char* const start = frame.tuples.data<char>();
    for (const Value value : {record.value(0), record.value(1)}) {
      if (!value.borrows()) continue;
      ASSERT_GE(value.data().data(), start);
      ASSERT_LE(std::to_address(value.data().end()), start + frame.tuples.size());
    }
  }
  EXPECT_GT(refused, 5000);
}

}  // namespace
}  // namespace freshet::testing
