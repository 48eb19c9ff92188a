#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include <freshet/operators/sql/sync/run/handoff.hpp>
#include <freshet/topology/backoff.hpp>
#include <freshet/topology/forwarding_context.hpp>
#include <freshet/topology/record.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet::sql::syncing {

/// Runs a spout of change events inside the task of another, and is its runtime: it takes what that
/// emits, passes acks back, and keeps its checkpoint.
class EventIntake final : private ForwardingContext<SpoutContext>, private SpoutEmitter {
 public:
  /// `state` is what `state()` gave in an earlier run.
  EventIntake(std::unique_ptr<Spout> spout, SpoutContext& outer, std::optional<Json> state);
  /// Hands back the events that are not done with.
  ~EventIntake() override;

  /// Asks for the events that are at hand, and sends them on.
  Next pass_on(Handoff& handoff);
  /// So many events are done with.
  void ack_first(std::uint64_t count);
  [[nodiscard]] const std::optional<Json>& state() const;

 private:
  class Store;

  /// A message id that outlasts its emit.
  struct Pending {
    Value id;
    std::unique_ptr<const std::string> data;
  };

  Next gather();
  void keep(Value message_id);

  Checkpoint& checkpoint() override;
  void withhold_from(std::uint64_t sequence) override;
  [[nodiscard]] std::size_t buffer_bytes() const override { return buffer_bytes_; }

  void send(Values values) override { send(values, {}); }
  void send(Values values, const SpoutEmitOptions& options) override;
  void reject(DeadLetter letter, Value message_id) override;
  [[nodiscard]] std::uint64_t next_sequence() const override { return acked_ + pending_.size(); }

  std::unique_ptr<Spout> spout_;
  std::size_t buffer_bytes_;
  const Schema& schema_;
  RecordReader reader_;
  std::shared_ptr<Store> store_;
  std::optional<Checkpoint> checkpoint_;

  std::deque<Pending> pending_;
  std::uint64_t acked_ = 0;
  std::uint64_t passed_on_ = 0;
  Request gathered_;
  std::size_t gathered_bytes_ = 0;
  bool finished_ = false;
  Backoff outage_pause_{std::chrono::milliseconds{100}, std::chrono::seconds{5}};
  std::optional<Clock::time_point> paused_until_;
};

}  // namespace freshet::sql::syncing
