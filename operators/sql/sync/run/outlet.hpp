#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/operators/sql/sync/read/batch.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet::sql::syncing {

/// Emits batches as records, and gives them back, less their texts, once they are acked.
class Outlet {
 public:
  /// With `stamps`, documents get their `index_time_field`.
  explicit Outlet(bool stamps) : stamps_{stamps} {}

  [[nodiscard]] bool is_emitting() const { return batch_.has_value(); }
  void begin(Batch batch);
  void emit_some(SpoutEmitter& out);

  /// For the message ids that it gave.
  void ack(std::uint64_t records) { acked_ = records; }
  std::optional<Batch> take_written();

 private:
  struct Emitted {
    Batch batch;
    std::uint64_t records;  // emitted by its end
  };

  [[nodiscard]] bool is_skipped(std::size_t at) const {
    return batch_->skips_removals && batch_->kind(at) == Batch::Kind::removal;
  }
  void emit(const Batch::Item& item, bool last, SpoutEmitter& out);

  bool stamps_;
  std::optional<Batch> batch_;
  std::size_t next_ = 0;
  std::size_t end_ = 0;  // after the last item that is not skipped
  std::string stamp_;
  std::string stamped_;
  std::deque<Emitted> emitted_;
  std::uint64_t records_ = 0;
  std::uint64_t acked_ = 0;
};

/// Fills in a row's dead letter, so that it is stored once however many sweeps meet that row.
void describe_row(std::string_view id, std::string_view original, DeadLetter& letter);

}  // namespace freshet::sql::syncing
