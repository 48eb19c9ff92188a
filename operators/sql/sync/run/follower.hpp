#pragma once

#include <optional>
#include <string>

#include <freshet/operators/sql/sync/compare/survey.hpp>
#include <freshet/operators/sql/sync/poll/poller.hpp>
#include <freshet/operators/sql/sync/run/job.hpp>
#include <freshet/operators/sql/sync/run/writer.hpp>

namespace freshet::sql::syncing {

/// Loads, polls and sweeps, for `Mode::follow` and `Mode::once`.
class Follower final : public Job {
 public:
  struct Counters {
    Counter& polls;
    Counter& sweeps;
    Counter& repaired;
  };

  Follower(const SyncOptions& options, Writer& writer, Handoff& handoff, Counters counters,
           const std::optional<std::string>& checkpoint);

  std::optional<Clock::time_point> step() override;
  void suspect_changes() override;

 private:
  struct Sweep {
    Survey survey;
    bool deletes;
    bool ends_blindness;
    Clock::duration spent{};
    bool surveyed = false;
  };

  void begin_load();
  void load_page();
  void poll();
  void begin_sweep();
  void go_on_sweeping();
  void judge(Findings& findings);
  void schedule_sweep(Clock::duration last_took);
  void store_position();

  const SyncOptions& options_;
  bool once_;
  Writer& writer_;
  Handoff& handoff_;
  Counters counters_;
  Poller poller_;
  Position position_;
  std::string stored_;

  Scan load_;
  Clock::time_point load_began_ = Clock::now();
  std::optional<Clock::time_point> poll_at_;
  bool just_polled_ = false;  // so that a sweep gets its turn, however short the pause
  bool may_end_blindness_ = false;
  std::optional<Clock::time_point> sweep_at_;
  std::optional<Sweep> sweep_;
  Clock::time_point rested_at_;  // no sweep that an event asks for begins earlier
  /// The next sweep deletes even if `SyncOptions::sweep` is off.
  bool missed_deletes_ = false;
  bool seeded_ = false;
  std::string refusal_;
};

}  // namespace freshet::sql::syncing
