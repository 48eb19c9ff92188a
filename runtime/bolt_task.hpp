#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include <freshet/runtime/task.hpp>

namespace freshet::runtime {

/// Runs one instance of a bolt.
class BoltTask final : public TaskWith<BoltContext>, public Emitter {
 public:
  BoltTask(Executor& executor, TaskId id);

  void start() override;
  void publish(Clock::time_point now) override;
  void try_to_end() override;
  void dismantle() override;

  /// The caller holds `claim`.
  void execute(const Tuple& input, Claim& claim) {
    input_ = &input;
    claim_ = &claim;
    emitted_for_input_ = 0;
    ++executed_;
    if (watched_) status_.running.set(true);
    try {
      bolt_->execute(input, *this);
      if (claim.serial != vouched_claim_) [[unlikely]] {
        after_success();
      }
    } catch (...) {
      after_exception();
    }
    if (watched_) status_.running.set(false);
    input_ = nullptr;
  }

  void on_control(TaskId sender, const wire::Control& control);
  void on_idle();
  /// Tells the bolt, and then the tasks below it.
  void on_rewind(const wire::Control& rewind);
  [[nodiscard]] bool holds_tuples() const { return held_ > 0; }
  [[nodiscard]] bool is_full() const { return full_; }

  Emitter& emitter() override { return *this; }
  [[nodiscard]] const BoltInputs& inputs() const override { return component_.inputs; }
  void set_full(bool full) override;
  [[nodiscard]] std::uint64_t acked_prefix(std::uint32_t source) const override {
    return executor_.claims().acked_prefix(source);
  }
  Receipt hold() override;
  void reject_withheld(const Receipt& signal, std::uint64_t sequence,
                       std::string_view reason) override;

 private:
  void send(Values values) override;
  void send(Values values, const EmitOptions& options) override;
  void settle(const Receipt& receipt, Receipt::Outcome outcome, std::string_view reason,
              std::string_view content) noexcept override;
  [[nodiscard]] bool is_stale(const Receipt& receipt) const override;

  /// The origin of the next tuple that is anchored to the input, or to `anchor`.
  Origin next_origin();
  Origin next_origin(Receipt& anchor);
  Origin next_origin_unless_held();
  [[nodiscard]] static std::uint64_t count_of(const Receipt& receipt);
  [[nodiscard]] bool is_for_input(const Receipt& receipt) const;
  void send_with_defaults(Values values);
  void publish_counts();
  void after_success();
  void after_exception();
  void flush();

  std::unique_ptr<Bolt> bolt_;
  const Schema& default_schema_;
  std::size_t default_size_;
  bool watched_;  // by a status server
  // Counted here and published once a round, since each store through a pointer slows a chain.
  std::uint64_t executed_ = 0;
  std::uint64_t emitted_ = 0;
  Counter& executed_count_;
  Counter& emitted_count_;

  // During `execute`.
  const Tuple* input_ = nullptr;
  Claim* claim_ = nullptr;
  std::uint64_t emitted_for_input_ = 0;
  std::uint64_t held_input_ = 0;  // `executed_`, while the input's first receipt is unsettled
  bool dropped_input_ = false;

  /// By the input's number, where its first receipt has a count of emits that is out of date.
  std::map<std::uint32_t, std::uint32_t> later_counts_;

  // The sources learn once an epoch that this bolt works.
  std::uint64_t vouched_claim_ = 0;
  std::map<TaskId, std::uint32_t> vouched_epochs_;

  std::map<TaskId, wire::Control::Kind> last_control_;  // by sender
  std::uint64_t executed_at_idle_ = 0;
  std::uint64_t executed_at_flush_ = 0;
  std::uint64_t held_ = 0;
  std::uint64_t held_untracked_ = 0;
  Clock::time_point published_at_;
  TimerId end_deadline_ = TimerId::none;
  bool input_ended_ = false;
  bool prepared_ = false;
  bool full_ = false;
  std::atomic<bool> dismantled_ = false;  // a bolt's own threads may drop receipts from then on
};

// Here, where a bolt task is complete, so that an emit reaches the next bolt without a call
// between.
[[gnu::always_inline]] inline void Router::route(std::size_t stream, const Tuple& tuple,
                                                 Values values, Claim& claim,
                                                 std::optional<std::size_t> task) {
  if (stream == 0 && only_receiver_.chained != nullptr) {
    only_receiver_.chained->execute(tuple, claim);
  } else if (stream == 0 && only_receiver_.outbox != nullptr) {
    only_receiver_.outbox->append(only_input_, values, tuple.origin(), claim);
  } else {
    route_to_all(stream, tuple, values, claim, task.value_or(any_task));
  }
}

}  // namespace freshet::runtime
