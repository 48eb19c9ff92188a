// A frame that passes the check can be read without checks, and crosses a link unchanged.

#include <freshet/runtime/cluster/frame_check.hpp>
#include <freshet/runtime/cluster/frame_pieces.hpp>
#include <freshet/runtime/record.hpp>
#include <freshet/topology/topology_builder.hpp>

#include "fuzzer.hpp"

namespace freshet::fuzz {
namespace {

using namespace runtime;

constexpr std::size_t fields = 2;

/// Worker 0 gets tuples from task 0 for task 2, and acks from task 3 for task 1.
Plan make_plan() {
  const auto emit_nothing = [](SpoutEmitter&) { return Next::finished; };
  const auto ignore = [](const Tuple&) {};
  TopologyBuilder builder;
  builder.spout("far", {"a", "b"}, emit_nothing).worker(1);
  builder.spout("near", {"a", "b"}, emit_nothing).worker(0);
  builder.bolt("from-far", ignore).worker(0).from("far");
  builder.bolt("from-near", ignore).worker(1).from("near");
  return Plan{builder.build("fuzz"), 2};
}

/// As an inbox does.
void read_tuples(const Frame& frame) {
  for (std::size_t at = 0; at < frame.tuples.size();) {
    const Record& record = Record::at(frame.tuples.data<std::byte>() + at);
    for (std::size_t field = 0; field < fields; ++field) {
      const Value value = record.value(field);
      const std::string copy{value.data()};
      require(value.kind() != Value::Kind::json || is_trustworthy(copy), "a JSON value is one");
    }
    at += record.size();
  }
}

void send_again(Frame frame) {
  const std::string header = frame.header.SerializeAsString();
  const std::string tuples = frame.tuples.to_string();
  PieceReader reader;
  PieceReader::Whole whole;
  for (const zmq::message_t& piece : to_pieces(std::move(frame))) {
    whole = reader.read(piece.to_string_view());
  }
  const Frame& arrived = std::get<Frame>(whole);
  require(arrived.header.SerializeAsString() == header && arrived.tuples.to_string() == tuples,
          "a frame crosses unchanged");
}

}  // namespace

/// The input is messages, each after a byte with its size.
void test(std::string_view input) {
  static const Plan plan = make_plan();
  FrameCheck check{plan, 0};
  PieceReader reader;
  while (!input.empty()) {
    const std::string_view message = input.substr(1, static_cast<unsigned char>(input.front()));
    input.remove_prefix(1 + message.size());
    PieceReader::Whole whole;
    try {
      whole = reader.read(message);
      if (!std::holds_alternative<Frame>(whole)) continue;
      check(std::get<Frame>(whole), 1);
    } catch (const BrokenLink&) {
      return;
    }
    read_tuples(std::get<Frame>(whole));
    send_again(std::get<Frame>(std::move(whole)));
  }
}

}  // namespace freshet::fuzz
