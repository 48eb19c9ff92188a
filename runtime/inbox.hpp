#pragma once

#include <cstddef>
#include <deque>

#include <freshet/runtime/claims.hpp>
#include <freshet/runtime/mailbox.hpp>
#include <freshet/runtime/pacer.hpp>

namespace freshet::runtime {

class BoltTask;
class Executor;

/// The receiving end of the channels into a chain. It feeds their frames to the first bolt in the
/// order of arrival, can pause between any two tuples, and returns credit for each frame that it
/// has worked through, whether or not the bolt still holds its tuples.
class Inbox {
 public:
  Inbox(Executor& executor, BoltTask& bolt) : executor_{executor}, bolt_{bolt} {}

  void add(Frame frame) { frames_.push_back(std::move(frame)); }
  [[nodiscard]] bool empty() const { return frames_.empty(); }
  /// Works until the round is spent, the chain stalls, or a frame is done.
  void work(Pacer& pacer);
  /// The claim of the segment that is being worked through, if any.
  [[nodiscard]] const Claim* current_claim() const { return claim_; }

 private:
  /// These return true when they have reached the end.
  bool work_through_data(Frame& frame, Pacer& pacer);
  bool work_through_segment(TaskId sender, const wire::Segment& segment, std::size_t end,
                            Pacer& pacer);

  Executor& executor_;
  BoltTask& bolt_;
  std::deque<Frame> frames_;

  // How far the first frame has come.
  Tuple::Owner batch_;
  const std::byte* tuples_ = nullptr;
  std::size_t size_ = 0;
  int segment_ = 0;
  std::size_t offset_ = 0;
  Claim* claim_ = nullptr;
};

}  // namespace freshet::runtime
