#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <freshet/runtime/ack_timer.hpp>
#include <freshet/runtime/bolt_task.hpp>
#include <freshet/runtime/pacer.hpp>
#include <freshet/runtime/record_log.hpp>
#include <freshet/runtime/source_ledger.hpp>
#include <freshet/runtime/task.hpp>
#include <freshet/topology/backoff.hpp>

namespace freshet::runtime {

/// Runs one instance of a spout. It keeps each record in a log until it is acked, and carries out
/// what its ledger decides: acks, dead letters, checkpoints and replays.
class SpoutTask final : public TaskWith<SpoutContext>, public SpoutEmitter {
 public:
  SpoutTask(Executor& executor, TaskId id);

  void start() override;
  void publish(Clock::time_point now) override;
  void try_to_end() override;
  void dismantle() override;

  /// Emits for one round. True if there may be more at once.
  bool work(Clock::time_point now, Pacer& pacer);
  /// When `work` next has something to do, unless a frame or a callback comes first.
  [[nodiscard]] std::optional<Clock::time_point> next_work() const;
  void on_notes(const wire::Notes& notes);

  Checkpoint& checkpoint() override;
  void withhold_from(std::uint64_t sequence) override;
  [[nodiscard]] std::size_t buffer_bytes() const override {
    return executor_.worker().options().source_buffer_bytes;
  }
  void reject(DeadLetter letter, Value message_id) override;
  [[nodiscard]] std::uint64_t next_sequence() const override { return read_; }

 private:
  // Emitting: spout_task.cpp.
  void send(Values values) override;
  void send(Values values, const SpoutEmitOptions& options) override;
  void send_checked(Values values);
  void called_back() override;
  void take(std::size_t stream, Values values, RecordKey key, std::optional<std::size_t> task);
  void dispatch(std::size_t stream, Values values, const Origin& origin,
                std::optional<std::size_t> task);
  void replay_one();
  void poll_spout(Clock::time_point now);
  void on_spout_error(const std::exception_ptr& error, Clock::time_point now);
  void open_range();
  void close_range();
  void log_failure(std::string_view consequence);
  /// The last acked record, passing over signals, since a replay drops those.
  [[nodiscard]] std::uint64_t probe() const;
  void rewind();
  void publish_counts();
  [[nodiscard]] bool may_read() const;
  [[nodiscard]] bool input_over() const { return finished_ || stopped_; }

  // Settling: spout_settling.cpp.
  void on_failure(const wire::Note& note);
  void on_rejection(std::uint64_t tree, std::uint64_t sequence, std::size_t component,
                    const std::string& reason);
  void settle();
  void settle_prefix();
  void hand_back(const wire::Note& failure, Value message_id);
  /// Of the records below `end`, or of just the signals among them.
  void store_letters(std::uint64_t end, bool only_signals);
  [[nodiscard]] DeadLetter letter_for(std::uint64_t sequence, const SourceLedger::Rejection& cause);
  /// False if the store is away.
  bool save_checkpoint(bool last);
  /// Calls `tell` with each message id from `first` to below `end`.
  void for_each_id(std::uint64_t first, std::uint64_t end, void (Spout::*tell)(Value));

  std::unique_ptr<Spout> spout_;
  const Schema& default_schema_;
  std::size_t default_size_;
  std::size_t letter_stream_;
  std::uint64_t key_seed_;
  bool tracked_;
  bool opened_ = false;

  RecordLog records_;
  RecordLog ids_;
  SourceLedger ledger_;
  AckTimer ack_timer_{status_};
  std::uint64_t read_ = 0;     // records taken from the spout
  std::uint64_t sent_ = 0;     // the next record to send in this epoch
  std::uint64_t settled_ = 0;  // records that the spout was told are done
  std::uint64_t told_processed_ = 0;
  std::set<std::uint64_t> signals_;  // unacked ones, and any after the probe
  std::uint64_t signal_count_ = 0;
  std::uint64_t rewound_at_ = 0;  // signals below this are dropped
  bool withholding_changed_ = false;
  Claim* range_ = nullptr;
  bool working_ = false;
  std::vector<Value> replayed_values_;
  std::set<std::uint64_t> handed_back_;  // failed records that the spout replays itself

  std::optional<Clock::time_point> poll_at_ = Clock::time_point{};  // none while asleep
  Backoff idle_pause_{std::chrono::milliseconds{1}, std::chrono::milliseconds{50}};
  Backoff outage_pause_{std::chrono::milliseconds{50}, std::chrono::seconds{5}};
  Backoff hand_back_pause_{std::chrono::milliseconds{2}, std::chrono::seconds{5}};
  Clock::time_point paused_until_;
  bool in_outage_ = false;
  bool finished_ = false;
  bool stopped_ = false;
  bool flushed_ = false;
  bool ready_ = false;  // to end

  std::optional<Checkpoint> checkpoint_;
  Clock::time_point save_again_at_;
  std::string last_failure_;
  Clock::time_point quiet_until_;

  Counter& read_count_;
  Counter& acked_count_;
  Counter& letter_count_;
  Counter& replayed_count_;
  Counter& rewind_count_;
};

/// A letter as a tuple of the dead-letter stream. `key` is where its key's text is kept.
std::vector<Value> letter_values(const DeadLetter& letter, std::string& key);

}  // namespace freshet::runtime
