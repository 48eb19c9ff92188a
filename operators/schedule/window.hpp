#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include <freshet/topology/json/json_unquoting.hpp>
#include <freshet/topology/record.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet::schedule {

/// Records that are too old go here, where nobody listens, so that they are still read and acked.
inline constexpr std::string_view too_old_stream = "$too_old";

/// Stands between a spout and its emitter. It skips the records from before `start`, and rejects
/// those with no time. There is no end: the checkpoint would pass a later record for good.
class Window final : public SpoutEmitter {
 public:
  using Time = std::chrono::sys_time<std::chrono::milliseconds>;

  struct Settings {
    std::string time_field;
    Time start;
    const std::chrono::time_zone* zone;  ///< Of the times that name none.
  };

  Window(Settings settings, Spout& spout, TaskContext& context);

  /// The spout's own `next`, through this.
  Next next(SpoutEmitter& out);

  void reject(DeadLetter letter, Value message_id) override;
  [[nodiscard]] std::uint64_t next_sequence() const override { return out_->next_sequence(); }

 private:
  void send(Values values) override { send(values, {}); }
  void send(Values values, const SpoutEmitOptions& options) override;
  /// Throws `BadRecord`.
  bool admits(const Record& record);

  Settings settings_;
  Spout& spout_;
  const Schema& schema_;
  Counter& skipped_;
  SpoutEmitter* out_ = nullptr;
  RecordReader reader_;
  Unquoter strings_;
};

}  // namespace freshet::schedule
