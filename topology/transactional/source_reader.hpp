#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include <freshet/topology/forwarding_context.hpp>
#include <freshet/topology/spout.hpp>
#include <freshet/topology/transactional/progress.hpp>
#include <freshet/topology/transactional/tuple_buffer.hpp>

namespace freshet::transactional {

/// Runs a stream's spout inside the coordinator's task. It counts and hashes the records, passes
/// over those that are committed, and checks that all that an earlier run recorded comes again.
class SourceReader final : private ForwardingContext<SpoutContext>, private SpoutEmitter {
 public:
  /// `on_record` hears of each record that is passed on, with the memory that it takes.
  SourceReader(Spout& spout, SpoutContext& context, const Progress& progress,
               std::function<void(std::size_t bytes)> on_record);

  Next next(SpoutEmitter& out);
  /// After the last record that was read.
  [[nodiscard]] Point point() const { return point_; }
  /// Whether records of a batch that an earlier run began to commit are still to come.
  [[nodiscard]] bool recovering() const { return pending_ && point_.records < pending_->records; }

  /// Emits a tuple that the spout does not know of, and returns the sequence number after it.
  std::uint64_t signal(Values values, std::string_view stream, Value message_id = {});
  void describe(const Tuple& record, DeadLetter& letter) const;

  /// All before `end`, which is at `end_sequence`, is committed. Gives the place to restart from.
  Resumption commit(Point end, std::uint64_t end_sequence);
  /// Keeps an ack from the spout until the progress is saved: it may make the spout drop a record
  /// that a restart would still need.
  void defer_ack(Value message_id);
  /// False if there were none.
  bool release_acks();

 private:
  Checkpoint& checkpoint() override;
  void withhold_from(std::uint64_t sequence) override;
  [[nodiscard]] std::size_t buffer_bytes() const override { return context_.buffer_bytes(); }

  void send(Values values) override;
  void send(Values values, const SpoutEmitOptions& options) override;
  void reject(DeadLetter letter, Value message_id) override;
  [[nodiscard]] std::uint64_t next_sequence() const override {
    return point_.records - first_record_;
  }

  /// Remembers the point of a spout's mark, and gives its number of records.
  std::uint64_t mark();
  /// Counts a record. False if it is not to be passed on.
  bool admit(Values content, Value message_id = {});
  void give_up(std::string_view problem);

  Spout& spout_;
  SpoutContext& context_;
  SpoutEmitter* out_ = nullptr;
  std::function<void(std::size_t)> on_record_;

  std::uint64_t first_record_;
  Point point_;
  Point committed_;  // when the run started
  std::optional<Point> pending_;
  bool finished_ = false;
  bool given_up_ = false;

  Checkpoint checkpoint_;
  bool checkpoint_used_ = false;
  Point at_position_;
  std::deque<Point> marks_;
  /// The spout's own number for the record at each sequence number that follows a signal.
  std::map<std::uint64_t, std::uint64_t> numbers_;
  const Schema& ack_schema_;
  TupleBuffer acks_;
};

}  // namespace freshet::transactional
