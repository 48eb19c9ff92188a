#include <freshet/runtime/cluster/frame_check.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include <freshet/runtime/cluster/frame_pieces.hpp>
#include <freshet/runtime/record.hpp>

namespace freshet::runtime {
namespace {

void require(bool holds, const char* fault) {
  if (!holds) [[unlikely]] {
    throw BrokenLink{fault};
  }
}

}  // namespace

bool FrameCheck::is_channel(TaskId from, TaskId to) const {
  return std::ranges::binary_search(plan_.senders(to), from);
}

bool FrameCheck::is_source(TaskId task) const {
  return task < plan_.tasks().size() && plan_.component_of(task).is_spout();
}

void FrameCheck::operator()(const Frame& frame, std::size_t peer) {
  const wire::Frame& header = frame.header;
  const TaskId from = header.from();
  const TaskId to = header.to();
  require(std::max(from, to) < plan_.tasks().size() && plan_.worker_of(to) == worker_ &&
              plan_.worker_of(from) == peer,
          "a frame names a task that is not there");
  require(header.has_data() != frame.tuples.empty(), "a frame's tuples do not fit its kind");
  if (header.has_data()) {
    check_data(frame);
  } else if (header.has_credit()) {
    require(is_channel(to, from), "credit is for no channel");
  } else if (header.has_control()) {
    const wire::Control& control = header.control();
    require(is_channel(from, to) && wire::Control::Kind_IsValid(control.kind()) &&
                (control.kind() != wire::Control::REWIND || is_source(control.source())),
            "a control frame makes no sense");
  } else {
    require(header.has_notes() && is_source(to), "a frame is of no known kind");
    for (const wire::Note& note : header.notes().notes()) {
      require(wire::Note::Kind_IsValid(note.kind()) &&
                  note.component() < plan_.topology().components.size(),
              "an ack makes no sense");
    }
  }
}

void FrameCheck::check_data(const Frame& frame) {
  const Topology::Component& bolt = plan_.component_of(frame.header.to());
  const auto& segments = frame.header.data().segments();
  require(is_channel(frame.header.from(), frame.header.to()), "tuples came by no channel");
  require(!segments.empty() && segments[0].offset() == 0, "tuples belong to no segment");
  std::size_t end = frame.tuples.size();
  for (int at = segments.size(); at-- > 0;) {
    const wire::Segment& segment = segments[at];
    require(segment.input() < bolt.edges.size() &&
                bolt.edges[segment.input()].from == plan_.tasks()[frame.header.from()].component,
            "tuples came on a stream that their receiver does not read");
    require(segment.offset() < end && segment.offset() % alignof(Record) == 0,
            "a segment is out of place");
    for (const wire::Anchor& anchor : segment.anchors()) {
      require(is_source(anchor.source()), "tuples are anchored to no source");
    }
    check_records(frame.tuples.data<std::byte>() + segment.offset(), end - segment.offset(),
                  bolt.inputs.subscriptions[segment.input()].schema->fields.size());
    end = segment.offset();
  }
}

void FrameCheck::check_records(const std::byte* records, std::size_t size, std::size_t fields) {
  const std::size_t slots_size = fields * sizeof(Value);
  for (std::size_t at = 0; at < size;) {
    require(size - at >= sizeof(Record), "a tuple is cut short");
    const Record& record = Record::at(records + at);
    require(record.size() <= size - at && record.size() % alignof(Record) == 0 &&
                record.size() >= record.slots_offset() + slots_size,
            "a tuple's size is wrong");
    const std::size_t room = record.size() - record.slots_offset();
    for (std::size_t field = 0; field < fields; ++field) {
      const Value slot = record.slots()[field];
      const auto [offset, tag] = std::bit_cast<std::array<std::uint64_t, 2>>(slot);
      const std::size_t length = slot.data().size();
      require(tag >> 32U <= std::to_underlying(Value::Kind::json), "a value is of no known kind");
      require(slot.borrows() ? offset <= room && length <= room - offset : length == 0,
              "a value lies outside its tuple");
      if (slot.kind() != Value::Kind::json) continue;
      const std::string_view text = record.value(field).data();
      const auto checked = json_.check(text);
      require(checked && checked->json.text().size() == text.size(), "a JSON value is not one");
    }
    at += record.size();
  }
}

}  // namespace freshet::runtime
