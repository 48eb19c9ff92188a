#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>

#include <freshet/runtime/claims.hpp>
#include <freshet/runtime/mailbox.hpp>
#include <freshet/runtime/record.hpp>

namespace freshet::runtime {

/// What a frame takes of its channel's credit.
inline std::size_t credit_for(std::size_t tuple_bytes) { return tuple_bytes + 512; }

/// The sending end of the channel from one task to a task on another thread. It fills a batch, and
/// sends frames in order for as long as it has credit; the rest wait in its backlog.
class Outbox {
 public:
  class Carrier {
   public:
    Carrier() = default;
    Carrier(const Carrier&) = delete;
    Carrier& operator=(const Carrier&) = delete;
    virtual ~Carrier() = default;

    virtual void send(Frame frame) = 0;
    /// The backlog has begun, or has ended.
    virtual void set_backlog(bool has_backlog) = 0;
    /// Blocks until credit may have come. False if the run was given up.
    virtual bool await_credit() = 0;
  };

  /// `window` is how many bytes may be on their way or queued at the receiver.
  Outbox(Carrier& carrier, Claims& claims, TaskId from, TaskId to, std::size_t window);

  void append(std::uint32_t input, Values values, const Origin& origin, Claim& claim) {
    const std::size_t size = Record::size_for(values, origin);
    if (!batch_.fits(size)) make_room(size);
    if (claim.serial != segment_claim_ || input != segment_input_) open_segment(input, claim);
    Record::write(batch_.extend(size), size, values, origin);
  }

  /// Sends the batch, however little it holds.
  void seal();
  /// Goes after everything appended so far.
  void send(const wire::Control& control);
  void credit(std::size_t bytes);

  [[nodiscard]] TaskId from() const { return from_; }
  [[nodiscard]] TaskId to() const { return to_; }
  [[nodiscard]] bool has_batch() const { return batch_.size() > 0; }
  [[nodiscard]] bool has_backlog() const { return !backlog_.empty(); }

 private:
  class Pool;

  void make_room(std::size_t record_size);
  void open_segment(std::uint32_t input, Claim& claim);
  void enqueue(Frame frame);
  void send_backlog();

  Block batch_;
  std::uint64_t segment_claim_ = 0;
  std::uint32_t segment_input_ = 0;
  wire::Data segments_;

  Carrier& carrier_;
  Claims& claims_;
  TaskId from_;
  TaskId to_;
  std::size_t window_;
  std::size_t in_flight_ = 0;
  std::deque<Frame> backlog_;
  std::size_t backlog_bytes_ = 0;
  bool stalled_ = false;
  std::shared_ptr<Pool> pool_;
};

}  // namespace freshet::runtime
