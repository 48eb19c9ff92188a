#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <freshet/operators/schedule/cron.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet {

struct ScheduleOptions {
  Cron cron;
  /// A run skips the records whose `time_field` is more than this before its scheduled time.
  std::optional<std::chrono::milliseconds> window;
  std::string time_field;
  /// Runs at once, then finishes.
  bool once = false;
  /// Remembers which runs are done. By default, files in the state directory.
  std::shared_ptr<CheckpointStore> store;
  /// Tells it apart, in that store, from topologies of the same name.
  std::string target;
  /// The time of day.
  std::function<std::chrono::system_clock::time_point()> clock = std::chrono::system_clock::now;

  /// Throws `ConfigError`.
  void validate() const;
};

/// Runs a spout that ends, anew at each time of a schedule. Each run goes on from the checkpoint
/// that the last one left, unless the spout has it forgotten.
///
/// A run starts only when every record of the one before is acked. Times that pass meanwhile, or
/// while the process is down, give one run, which has the earliest as its scheduled time. A run
/// that was cut short goes on at the next start, with the scheduled time that it had. One whose
/// feed or broker is away goes on with a new spout after a pause.
class ScheduledSpout final : public Spout {
 public:
  /// Is called for each run, and once with the epoch for the declaration.
  using Maker = std::function<std::unique_ptr<Spout>(std::chrono::sys_seconds scheduled)>;

  ScheduledSpout(ScheduleOptions options, Maker make);
  ~ScheduledSpout() override;

  [[nodiscard]] SpoutDeclaration declare() const override;
  void open(SpoutContext& context) override;
  Next next(SpoutEmitter& out) override;
  void ack(Value message_id) override;
  void fail(Value message_id) override;
  void processed(std::uint64_t sequence) override;
  void rewound() override;
  void describe(const Tuple& record, DeadLetter& letter) const override;
  void close() override;

 private:
  struct Run;
  struct Task;

  [[nodiscard]] std::chrono::sys_seconds now() const;
  bool start_if_due(const SpoutEmitter& out);
  Next read(SpoutEmitter& out);
  void wait_out(const std::exception& outage);
  void settle_checkpoint(bool finished);
  void sleep_until(std::chrono::sys_seconds due);
  void wake_after(Clock::duration time);
  void finish(const SpoutEmitter& out);

  ScheduleOptions options_;
  Maker make_;
  SpoutDeclaration declared_;
  std::unique_ptr<Task> task_;
  std::unique_ptr<Run> run_;
};

}  // namespace freshet
