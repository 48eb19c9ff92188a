#pragma once

#include <freshet/topology/spout.hpp>

namespace freshet::amqp {

/// Keeps a queue to one reader. The checkpoint holds no position, but the time at which its holder
/// was last alive, and saving it is how a reader learns that another has taken over.
class Claim {
 public:
  /// Takes over, and throws if that cannot be stored.
  explicit Claim(SpoutContext& context);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() { context_.cancel(renewal_); }

  /// Whether the last holder may not have noticed yet, and so may still be reading.
  [[nodiscard]] bool is_contested() const { return context_.now() < contested_until_; }
  /// Spares the next holder its wait. For a reader that has detached, with nothing in flight.
  void release(bool input_ended);

 private:
  void renew();

  SpoutContext& context_;
  Checkpoint& checkpoint_;
  Clock::time_point contested_until_;
  TimerId renewal_ = TimerId::none;
};

}  // namespace freshet::amqp
