#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include <freshet/topology/bolt.hpp>
#include <freshet/topology/record.hpp>
#include <freshet/topology/timer_queue.hpp>

namespace freshet::sql::syncing {

/// A document on its way through the transforms.
struct Draft {
  enum class State : std::uint8_t { present, absent, unfit };

  std::string id;
  State state = State::present;
  std::string document;
};

/// Runs a transform on the calling thread, outside any topology, to learn what it would give.
class InlineBolt final : private BoltContext, private Emitter {
 public:
  InlineBolt(std::unique_ptr<Bolt> bolt, TaskInfo task, std::stop_token stop);
  ~InlineBolt() override;

  /// Changes the drafts that are present. One that is dropped becomes absent, and one that the bolt
  /// refuses, unfit. Throws `Unavailable` if the bolt does, and is then of no further use.
  void transform(std::span<Draft> drafts, std::int64_t version);

 private:
  struct Mailbox;

  void feed(Draft& draft, std::int64_t version);
  void run_until(const std::function<bool()>& done);

  [[nodiscard]] const TaskInfo& task() const override { return task_; }
  [[nodiscard]] Clock::time_point now() const override { return Clock::now(); }
  TimerId after(Clock::duration delay, Callback callback) override;
  TimerId every(Clock::duration period, Callback callback) override;
  void cancel(TimerId timer) override { timers_.cancel(timer); }
  [[nodiscard]] Poster poster() override;
  [[nodiscard]] Counter& counter(std::string_view /*name*/) override { return unread_counter_; }
  [[nodiscard]] Gauge& gauge(std::string_view /*name*/) override { return unread_gauge_; }
  void set_waiting(std::string reason) override;
  [[nodiscard]] std::stop_token abort_token() const override { return stop_; }
  [[nodiscard]] Emitter& emitter() override { return *this; }
  [[nodiscard]] const BoltInputs& inputs() const override { return inputs_; }
  void set_full(bool full) override { full_ = full; }
  [[nodiscard]] std::uint64_t acked_prefix(std::uint32_t /*source*/) const override { return 0; }

  Receipt hold() override;
  void send(Values values) override { send(values, {}); }
  void send(Values values, const EmitOptions& options) override;
  void settle(const Receipt& receipt, Receipt::Outcome outcome, std::string_view reason,
              std::string_view content) noexcept override;
  [[nodiscard]] bool is_stale(const Receipt& /*receipt*/) const override { return false; }
  void reject_withheld(const Receipt& signal, std::uint64_t sequence,
                       std::string_view reason) override;

  TaskInfo task_;
  std::stop_token stop_;
  std::shared_ptr<Mailbox> mailbox_;
  TimerQueue timers_;
  Counter unread_counter_;
  Gauge unread_gauge_;
  const Schema& input_schema_;
  const Schema& output_schema_;
  BoltInputs inputs_;
  RecordReader output_;
  std::uint64_t sequence_ = 0;
  Draft* executing_ = nullptr;
  std::size_t held_ = 0;
  bool full_ = false;
  std::optional<std::string> outage_;
  bool transforming_ = false;  // receipts point to drafts, which last only that long
  std::unique_ptr<Bolt> bolt_;
};

}  // namespace freshet::sql::syncing
