#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include <freshet/operators/schedule/cron.hpp>
#include <freshet/topology/checkpoint.hpp>

namespace freshet::schedule {

/// Which run is next, remembered through crashes. A call that throws `Unavailable` has changed
/// nothing, and may be repeated.
class Timetable {
 public:
  using Time = std::chrono::sys_seconds;

  /// A schedule that is new to the store owes no run from before `now`.
  Timetable(const Cron& cron, std::shared_ptr<CheckpointStore> store, std::string key, Time now);

  /// The scheduled time of the run that is unfinished, or else of the next one.
  [[nodiscard]] Time due() const { return due_; }
  [[nodiscard]] bool unfinished() const { return unfinished_; }

  /// Starts the run that is due, even if early. It stands for every time up to `now`.
  void start(Time now);
  void finish();

 private:
  void save(Time covered, std::optional<Time> running);
  void adopt(Time covered, std::optional<Time> running);

  Cron cron_;
  std::shared_ptr<CheckpointStore> store_;
  std::string key_;
  Time covered_;  // each time up to this has had its run, or is having it
  Time due_;
  bool unfinished_ = false;
};

}  // namespace freshet::schedule
