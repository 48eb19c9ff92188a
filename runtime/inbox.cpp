#include <freshet/runtime/inbox.hpp>

#include <memory>
#include <utility>

#include <freshet/runtime/bolt_task.hpp>

namespace freshet::runtime {

void Inbox::work(Pacer& pacer) {
  Frame& frame = frames_.front();
  if (frame.header.has_control()) {
    bolt_.on_control(frame.header.from(), frame.header.control());
  } else if (!work_through_data(frame, pacer)) {
    return;
  }
  Frame credit;
  credit.header.set_from(frame.header.to());
  credit.header.set_to(frame.header.from());
  credit.header.mutable_credit()->set_bytes(credit_for(std::exchange(size_, 0)));
  frames_.pop_front();
  executor_.send_later(std::move(credit));
}

bool Inbox::work_through_data(Frame& frame, Pacer& pacer) {
  if (!batch_) {
    auto batch = std::make_shared<zmq::message_t>(std::move(frame.tuples));
    tuples_ = batch->data<std::byte>();
    size_ = batch->size();
    batch_ = std::move(batch);
    segment_ = 0;
    offset_ = 0;
  }
  const auto& segments = frame.header.data().segments();
  for (; segment_ < segments.size(); ++segment_) {
    const wire::Segment& segment = segments[segment_];
    if (claim_ == nullptr) {
      for (const wire::Anchor& anchor : segment.anchors()) {
        executor_.observe(anchor.source(), anchor.epoch(), anchor.acked_prefix());
      }
      claim_ = &executor_.claims().open(segment);
    }
    const std::size_t end =
        segment_ + 1 < segments.size() ? segments[segment_ + 1].offset() : size_;
    if (executor_.claims().is_stale(*claim_)) offset_ = end;
    if (!work_through_segment(frame.header.from(), segment, end, pacer)) return false;
    executor_.claims().release(*std::exchange(claim_, nullptr));
  }
  batch_.reset();
  return true;
}

bool Inbox::work_through_segment(TaskId sender, const wire::Segment& segment, std::size_t end,
                                 Pacer& pacer) {
  // The batch was written by another core, and is read once from start to end.
  constexpr std::size_t prefetch_distance = 2048;
  constexpr std::size_t cache_line = 64;
  std::size_t fetched = offset_;
  const Schema& schema = *bolt_.inputs().subscriptions[segment.input()].schema;
  Claim& claim = *claim_;
  const std::uint32_t source = claim.links.empty() ? Origin::no_source : claim.links.front().source;
  const std::uint32_t epoch = claim.links.empty() ? 0 : claim.links.front().epoch;

  while (offset_ < end) {
    if (executor_.stalled()) return false;
    const Record& record = Record::at(tuples_ + offset_);
    for (const std::size_t ahead = std::min(offset_ + prefetch_distance, end); fetched < ahead;
         fetched += cache_line) {
      __builtin_prefetch(tuples_ + fetched);
    }
    offset_ += record.size();
    bolt_.execute(Tuple{schema, record.slots(), record.origin(source, epoch), sender, batch_},
                  claim);
    if (pacer.spent() && offset_ < size_) return false;
  }
  return true;
}

}  // namespace freshet::runtime
