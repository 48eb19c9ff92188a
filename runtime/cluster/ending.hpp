#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <span>

#include <freshet/proto/link.pb.h>
#include <freshet/runtime/worker.hpp>

namespace freshet::runtime {

/// One worker's part in ending a job so that all agree on its outcome, whichever of them is killed
/// and started again meanwhile. It is handed what the workers say and the time, and does no I/O.
///
/// No task ends until worker 0 has seen every source done and has recorded that, because a task
/// that has ended could not take a replay. Then the tasks end, and worker 0 records the sum of the
/// reports. Each other worker records that outcome before it confirms it.
class Ending {
 public:
  /// The latest status of each worker; none while its link is down, and none for this worker.
  using Peers = std::span<const std::optional<wire::Status>>;

  /// `recorded` is what an earlier life of this worker left.
  Ending(std::size_t worker, std::size_t workers, const std::optional<wire::JobEnd>& recorded);

  /// `own_report` is of this worker's tasks.
  void step(const Progress& own, const std::function<wire::Report()>& own_report, Peers peers,
            Clock::time_point now);

  /// What must be durable before the next status is sent; none if nothing need be.
  [[nodiscard]] std::optional<wire::JobEnd> record() const;
  [[nodiscard]] wire::Status status_for(std::size_t peer) const;

  [[nodiscard]] bool may_start(Peers peers) const;
  /// The tasks may end, and need no longer wait for a peer that is gone.
  [[nodiscard]] bool closing() const;
  /// The tasks are to be given up, with no error of their own.
  [[nodiscard]] bool halted() const { return halted_; }
  /// Set when this worker can exit.
  [[nodiscard]] const std::optional<wire::Report>& result() const { return result_; }
  /// Whether the record has served its purpose when this worker exits.
  [[nodiscard]] bool decided() const { return state_.phase() == wire::DECIDED; }

 private:
  void enter(wire::Phase phase);
  void note_own(const std::function<wire::Report()>& own_report);
  void lead(Peers peers);
  void decide();
  void await_confirmations(Peers peers);
  void follow(const std::optional<wire::Status>& leader);
  void leave_if_stopped(Peers peers);
  [[nodiscard]] static bool all_others(Peers peers, bool (wire::Status::*flag)() const);
  [[nodiscard]] bool has_failed() const;

  std::uint32_t worker_;
  std::size_t workers_;
  wire::JobEnd state_;
  bool recovered_;
  Progress own_;
  std::optional<wire::Report> own_report_;
  std::set<std::size_t> closed_;
  bool halted_ = false;
  std::optional<wire::Report> result_;

  Clock::time_point now_;
  std::optional<Clock::time_point> phase_since_;
  std::optional<Clock::time_point> stopping_since_;
};

}  // namespace freshet::runtime
