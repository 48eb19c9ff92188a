#include <freshet/runtime/cluster/ending.hpp>

#include <algorithm>
#include <chrono>
#include <utility>

#include <freshet/runtime/cluster/wire_report.hpp>

namespace freshet::runtime {
namespace {

using namespace std::chrono_literals;

/// For an answer that is welcome but not needed.
constexpr auto courtesy = 5s;
/// For a worker that was killed before it recorded the outcome to be started again.
constexpr auto restart_allowance = 2min;
/// For the signals of one shutdown to reach all workers.
constexpr auto signal_spread = 1s;

}  // namespace

Ending::Ending(std::size_t worker, std::size_t workers, const std::optional<wire::JobEnd>& recorded)
    : worker_{static_cast<std::uint32_t>(worker)},
      workers_{workers},
      state_{recorded.value_or(wire::JobEnd{})},
      recovered_{recorded.has_value()} {}

void Ending::enter(wire::Phase phase) {
  state_.set_phase(phase);
  phase_since_ = now_;
}

bool Ending::has_failed() const {
  return decided() ? is_failure(state_.outcome()) : own_report_ && is_failure(*own_report_);
}

bool Ending::closing() const {
  return state_.phase() != wire::RUNNING && !decided() && !has_failed();
}

bool Ending::all_others(Peers peers, bool (wire::Status::*flag)() const) {
  return std::ranges::count_if(peers,
                               [&](const std::optional<wire::Status>& status) {
                                 return status && status->phase() == wire::RUNNING &&
                                        ((*status).*flag)();
                               }) +
             1 ==
         std::ssize(peers);
}

bool Ending::may_start(Peers peers) const {
  const auto linked =
      std::ranges::count_if(peers, [](const auto& peer) { return peer.has_value(); });
  return state_.phase() == wire::RUNNING && !halted_ && linked + 1 == std::ssize(peers);
}

void Ending::step(const Progress& own, const std::function<wire::Report()>& own_report, Peers peers,
                  Clock::time_point now) {
  if (result_) return;
  own_ = own;
  now_ = now;
  if (!phase_since_) phase_since_ = now;
  note_own(own_report);
  if (worker_ != 0) {
    follow(peers[0]);
  } else if (decided()) {
    await_confirmations(peers);
  } else {
    lead(peers);
  }
  if (own_.stopping && !result_) {
    leave_if_stopped(peers);
    if (halted_ && state_.phase() == wire::RUNNING) {
      result_ = own_report();
      if (!is_failure(*result_)) result_->set_outcome(wire::Report::STOPPED);
    }
  }
  halted_ = halted_ || result_.has_value();
}

void Ending::note_own(const std::function<wire::Report()>& own_report) {
  if (state_.phase() >= wire::CLOSED) return;
  if (state_.phase() == wire::CLOSING && !own_.started) {
    // This life began after the job's last record was acked, so it has nothing to add.
    halted_ = true;
    own_report_.reset();
    enter(wire::CLOSED);
    return;
  }
  // A worker that was told to stop and could not finish in time leaves the job to go on without it.
  const bool fails_the_job = own_.failed && !own_.stopping;
  const bool closed = fails_the_job || (state_.phase() == wire::CLOSING && own_.ended);
  if (closed || (own_.ready && !own_.failed && !own_report_)) own_report_ = own_report();
  if (closed) enter(wire::CLOSED);
  halted_ = halted_ || fails_the_job;
}

void Ending::await_confirmations(Peers peers) {
  for (std::uint32_t peer = 1; peer < workers_; ++peer) {
    if (peers[peer] && peers[peer]->phase() == wire::DECIDED &&
        !std::ranges::contains(state_.confirmed(), peer)) {
      state_.add_confirmed(peer);
    }
  }
  const Clock::duration patience = has_failed() ? Clock::duration{courtesy} : restart_allowance;
  if (std::cmp_equal(state_.confirmed_size() + 1, workers_) || now_ - *phase_since_ > patience) {
    result_ = state_.outcome();
  }
}

void Ending::lead(Peers peers) {
  auto& reports = *state_.mutable_reports();
  if (own_report_) reports[0] = *own_report_;
  for (std::uint32_t peer = 1; peer < workers_; ++peer) {
    // A peer that has decided before this worker has is left over from another job.
    if (!peers[peer] || peers[peer]->phase() == wire::DECIDED) continue;
    if (peers[peer]->has_report()) reports[peer] = peers[peer]->report();
    if (peers[peer]->phase() == wire::CLOSED) closed_.insert(peer);
  }
  if (std::ranges::any_of(reports, [](const auto& entry) { return is_failure(entry.second); }) ||
      (state_.phase() == wire::CLOSED && closed_.size() + 1 == workers_)) {
    decide();
    return;
  }
  if (state_.phase() != wire::RUNNING) return;
  closed_.clear();
  const bool all_ready = own_.ready && !own_.failed && all_others(peers, &wire::Status::ready);
  const bool all_input_ended = own_.input_ended && all_others(peers, &wire::Status::input_ended);
  const bool all_stopping = own_.stopping && all_others(peers, &wire::Status::stopping);
  if (all_ready && (all_input_ended || all_stopping)) enter(wire::CLOSING);
}

void Ending::decide() {
  for (std::uint32_t worker = 0; worker < workers_; ++worker) {
    const auto report = state_.reports().find(worker);
    if (report != state_.reports().end())
      add_report(*state_.mutable_outcome(), report->second, worker);
  }
  state_.clear_reports();
  halted_ = true;
  enter(wire::DECIDED);
}

void Ending::follow(const std::optional<wire::Status>& leader) {
  const bool waited = now_ - *phase_since_ > courtesy;
  const bool leader_runs = leader && leader->phase() == wire::RUNNING;
  if (decided() && recovered_ && leader_runs) {
    recovered_ = false;  // the record is of an earlier job
    state_.Clear();
    enter(wire::RUNNING);
  } else if (decided()) {
    if (waited || leader_runs || (leader && leader->confirmed())) result_ = state_.outcome();
  } else if (leader && leader->phase() == wire::DECIDED) {
    *state_.mutable_outcome() = leader->report();
    halted_ = true;
    enter(wire::DECIDED);
  } else if (has_failed()) {
    if (waited) result_ = own_report_;
  } else if (state_.phase() == wire::RUNNING) {
    // Worker 0 goes from a failure of its own straight to the decision, so this is no such one.
    if (leader && !leader_runs) enter(wire::CLOSING);
  } else if (leader_runs) {
    result_.emplace().set_outcome(wire::Report::FAILED);
    result_->set_error("worker 0 came back without its state directory as the job was ending");
  }
}

void Ending::leave_if_stopped(Peers peers) {
  if (!stopping_since_) stopping_since_ = now_;
  const Clock::duration waited = now_ - *stopping_since_;
  if (state_.phase() != wire::RUNNING) {
    if (waited > courtesy && now_ - *phase_since_ > courtesy && (own_.ended || own_.failed)) {
      result_ = decided() ? state_.outcome() : own_report_.value_or(wire::Report{});
    }
    return;
  }
  // Its bolts serve the other workers that are stopping, until those have finished what they read.
  const bool needed = std::ranges::any_of(peers, [](const std::optional<wire::Status>& peer) {
    return peer && peer->stopping() && !peer->ready();
  });
  const bool all_will_close = all_others(peers, &wire::Status::stopping);
  halted_ = halted_ || own_.failed || !own_.started ||
            (own_.ready && waited > signal_spread && !needed && !all_will_close);
}

std::optional<wire::JobEnd> Ending::record() const {
  // A failed job is to be tried again by the next start, so it leaves no record.
  if (has_failed() || !(decided() || (worker_ == 0 && closing()))) return std::nullopt;
  wire::JobEnd record = state_;
  if (!decided()) record.set_phase(wire::CLOSING);
  return record;
}

wire::Status Ending::status_for(std::size_t peer) const {
  wire::Status status;
  status.set_phase(state_.phase());
  status.set_ready(own_.ready && !own_.failed);
  status.set_input_ended(own_.input_ended);
  status.set_stopping(own_.stopping);
  if (decided()) {
    *status.mutable_report() = state_.outcome();
  } else if (own_report_ && peer == 0) {
    *status.mutable_report() = *own_report_;
  }
  status.set_confirmed(std::ranges::contains(state_.confirmed(), peer));
  return status;
}

}  // namespace freshet::runtime
