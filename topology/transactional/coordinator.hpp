#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include <freshet/topology/backoff.hpp>
#include <freshet/topology/spout.hpp>
#include <freshet/topology/transactional/progress.hpp>
#include <freshet/topology/transactional/source_reader.hpp>

namespace freshet::transactional {

/// Wraps a stream's spout, cuts its records into batches and commits those one after another.
///
/// A batch is a range of sequence numbers, so the bolts on the way need not know of it. Records are
/// withheld until their batch is committed, so a rewind replays every other batch as it was.
///
///  1. Every bolt is through with the batch, and the state tasks hold its tuples.
///  2. Its end is saved as `pending`, so a restart cuts the same batch.
///  3. A `CommitSignal` goes to the state tasks, which ack it when their writes are durable.
///  4. The batch is released, which stores its dead letters.
///  5. It is saved as committed, in one write with step 2 of the next batch if that is ready.
class Coordinator final : public Spout {
 public:
  explicit Coordinator(std::shared_ptr<const StreamPlan> plan);

  [[nodiscard]] SpoutDeclaration declare() const override;
  void open(SpoutContext& context) override;
  Next next(SpoutEmitter& out) override;
  void ack(Value message_id) override;
  void fail(Value message_id) override;
  void processed(std::uint64_t sequence) override;
  void rewound() override;
  void describe(const Tuple& record, DeadLetter& letter) const override;
  void close() override { spout_->close(); }

 private:
  struct Batch {
    Point first;
    Point end;
    std::uint64_t first_sequence = 0;
    std::uint64_t end_sequence = 0;
  };

  /// Of the oldest batch.
  enum class Phase : std::uint8_t { processing, signalled, released };

  void on_record(std::size_t bytes);
  void tick();
  void finish_recovery();
  void cut();
  void on_batch_acked();
  void note_dead_letters();
  void advance();
  bool try_to_save();

  std::shared_ptr<const StreamPlan> plan_;
  std::unique_ptr<Spout> spout_;
  SpoutContext* context_ = nullptr;
  SpoutEmitter* out_ = nullptr;
  std::unique_ptr<ProgressKeeper> keeper_;
  std::unique_ptr<SourceReader> reader_;

  Batch open_;  // has no end yet
  std::size_t open_bytes_ = 0;
  bool recovering_ = false;  // `open_` has to end where an earlier run ended it
  bool polled_ = false;      // since the last tick
  bool finished_ = false;    // the input
  std::uint64_t earlier_letters_ = 0;

  std::deque<Batch> batches_;
  Phase phase_ = Phase::processing;
  std::uint64_t processed_ = 0;
  std::uint64_t after_signal_ = 0;
  bool unsaved_ = false;
  std::optional<Clock::time_point> save_again_at_;
  Backoff backoff_{std::chrono::milliseconds{50}, std::chrono::seconds{5}};
};

}  // namespace freshet::transactional
