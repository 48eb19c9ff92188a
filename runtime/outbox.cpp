#include <freshet/runtime/outbox.hpp>

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

namespace freshet::runtime {
namespace {

// Waking a thread costs so much that 32 KiB batches move half as many tuples as these.
constexpr std::size_t largest_batch = std::size_t{512} * 1024;
constexpr std::size_t smallest_batch = std::size_t{4} * 1024;
/// A segment's header takes several times the memory of a small tuple.
constexpr int most_segments = 1024;

}  // namespace

/// The channel's batches come back here from whichever thread is the last to use them.
class Outbox::Pool : public std::enable_shared_from_this<Pool> {
 public:
  explicit Pool(std::size_t block_size) : block_size_{block_size} {}

  Block take(std::size_t at_least) {
    const std::scoped_lock lock{mutex_};
    if (at_least > block_size_ || spare_.empty()) return Block{std::max(at_least, block_size_)};
    Block block = std::move(spare_.back());
    spare_.pop_back();
    return block;
  }

  zmq::message_t lend(Block block) {
    auto loan = std::make_unique<Loan>(std::move(block), shared_from_this());
    zmq::message_t message{loan->block.data(), loan->block.size(), &give_back, loan.get()};
    std::ignore = loan.release();
    return message;
  }

 private:
  struct Loan {
    Block block;
    std::shared_ptr<Pool> pool;
  };

  static void give_back(void* /*data*/, void* hint) {
    const std::unique_ptr<Loan> loan{static_cast<Loan*>(hint)};
    Pool& pool = *loan->pool;
    const std::scoped_lock lock{pool.mutex_};
    loan->block.clear();
    if (loan->block.capacity() == pool.block_size_ && pool.spare_.size() < most_spare) {
      pool.spare_.push_back(std::move(loan->block));
    }
  }

  static constexpr std::size_t most_spare = 16;

  std::size_t block_size_;
  std::mutex mutex_;
  std::vector<Block> spare_;
};

Outbox::Outbox(Carrier& carrier, Claims& claims, TaskId from, TaskId to, std::size_t window)
    : carrier_{carrier},
      claims_{claims},
      from_{from},
      to_{to},
      window_{window},
      pool_{std::make_shared<Pool>(std::clamp(window / 4, smallest_batch, largest_batch))} {}

void Outbox::make_room(std::size_t record_size) {
  seal();
  if (!batch_.fits(record_size)) batch_ = pool_->take(record_size);
}

void Outbox::open_segment(std::uint32_t input, Claim& claim) {
  if (segments_.segments_size() == most_segments) make_room(batch_.capacity());
  wire::Segment& segment = *segments_.add_segments();
  segment.set_input(input);
  segment.set_offset(batch_.size());
  claims_.anchor(claim, segment);
  segment_claim_ = claim.serial;
  segment_input_ = input;
}

void Outbox::seal() {
  if (!has_batch()) return;
  Frame frame;
  frame.header.mutable_data()->Swap(&segments_);
  segment_claim_ = 0;
  if (batch_.size() < batch_.capacity() / 4) {
    // Credit counts the bytes in use, so a few tuples must not take a whole block with them.
    frame.tuples.rebuild(batch_.data(), batch_.size());
    batch_.clear();
  } else {
    frame.tuples = pool_->lend(std::move(batch_));
  }
  enqueue(std::move(frame));
}

void Outbox::send(const wire::Control& control) {
  seal();
  Frame frame;
  *frame.header.mutable_control() = control;
  enqueue(std::move(frame));
}

void Outbox::enqueue(Frame frame) {
  frame.header.set_from(from_);
  frame.header.set_to(to_);
  backlog_bytes_ += frame.tuples.size();
  backlog_.push_back(std::move(frame));
  send_backlog();
  // A stalled thread takes no more input, so only one call that emits a great deal gets here.
  while (backlog_bytes_ > window_) {
    if (carrier_.await_credit()) continue;
    backlog_.clear();
    backlog_bytes_ = 0;
  }
}

void Outbox::credit(std::size_t bytes) {
  in_flight_ -= std::min(bytes, in_flight_);
  send_backlog();
}

void Outbox::send_backlog() {
  for (; !backlog_.empty() && in_flight_ < window_; backlog_.pop_front()) {
    Frame& frame = backlog_.front();
    backlog_bytes_ -= frame.tuples.size();
    in_flight_ += credit_for(frame.tuples.size());
    carrier_.send(std::move(frame));
  }
  if (std::exchange(stalled_, has_backlog()) != has_backlog()) carrier_.set_backlog(stalled_);
}

}  // namespace freshet::runtime
