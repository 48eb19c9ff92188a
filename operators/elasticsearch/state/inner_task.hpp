#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <freshet/topology/bolt.hpp>
#include <freshet/topology/forwarding_context.hpp>
#include <freshet/topology/timer_queue.hpp>

namespace freshet::elasticsearch {

/// Lets a blocking call run code that was written for a task's event loop: a pump, or a whole bolt
/// that emits nothing. Its timers and posted callbacks run in `run_until`.
class InnerTask final : public ForwardingContext<BoltContext>, private Emitter {
 public:
  struct Rejection {
    const Tuple* tuple;
    std::string reason;
  };

  explicit InnerTask(TaskContext& outer);

  /// Throws `Unavailable` if the run is given up first.
  void run_until(const std::function<bool()>& done);

  /// `tuple` must last until the bolt has settled it. An exception that is its own fault rejects
  /// it.
  void execute(Bolt& bolt, const Tuple& tuple);
  [[nodiscard]] bool full() const { return full_; }
  [[nodiscard]] bool all_settled() const { return held_ == 0; }
  std::vector<Rejection> take_rejections() { return std::exchange(rejections_, {}); }
  /// No tuple below `sequence` will come again.
  void set_acked_prefix(std::uint64_t sequence) { acked_prefix_ = sequence; }

  TimerId after(Clock::duration delay, Callback callback) override;
  TimerId every(Clock::duration period, Callback callback) override;
  void cancel(TimerId timer) override { timers_.cancel(timer); }
  [[nodiscard]] Poster poster() override;
  [[nodiscard]] Emitter& emitter() override { return *this; }
  [[nodiscard]] const BoltInputs& inputs() const override { return inputs_; }
  void set_full(bool full) override { full_ = full; }
  [[nodiscard]] std::uint64_t acked_prefix(std::uint32_t /*source*/) const override {
    return acked_prefix_;
  }

 private:
  struct Mailbox;

  Receipt hold() override;
  void settle(const Receipt& receipt, Receipt::Outcome outcome, std::string_view reason,
              std::string_view content) noexcept override;
  [[nodiscard]] bool is_stale(const Receipt& /*receipt*/) const override { return false; }
  void send(Values values) override { send(values, {}); }
  void send(Values values, const EmitOptions& options) override;
  void reject_withheld(const Receipt& signal, std::uint64_t sequence,
                       std::string_view reason) override;

  std::shared_ptr<Mailbox> mailbox_;
  TimerQueue timers_;
  BoltInputs inputs_;
  const Tuple* executing_ = nullptr;
  std::size_t held_ = 0;
  std::vector<Rejection> rejections_;
  std::uint64_t acked_prefix_ = 0;
  bool full_ = false;
  bool lost_one_ = false;  // a tuple was neither acked nor rejected
};

}  // namespace freshet::elasticsearch
