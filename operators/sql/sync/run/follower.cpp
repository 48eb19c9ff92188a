#include <freshet/operators/sql/sync/run/follower.hpp>

#include <algorithm>
#include <utility>

#include <freshet/topology/log.hpp>

namespace freshet::sql::syncing {
namespace {

/// By default, sweeps take about a twentieth of the time.
constexpr int rest_per_sweep = 20;

std::optional<Clock::time_point> earlier(std::optional<Clock::time_point> one,
                                         std::optional<Clock::time_point> other) {
  return one && other ? std::min(one, other) : one ? one : other;
}

}  // namespace

Follower::Follower(const SyncOptions& options, Writer& writer, Handoff& handoff, Counters counters,
                   const std::optional<std::string>& checkpoint)
    : options_{options},
      once_{options.mode == SyncOptions::Mode::once},
      writer_{writer},
      handoff_{handoff},
      counters_{counters},
      poller_{writer.session(), writer.lineages(), options.overlap},
      stored_{checkpoint.value_or("")},
      seeded_{!checkpoint && options.seed} {
  if (checkpoint || seeded_) position_ = Position::restore(checkpoint ? stored_ : *options.seed);
  if (position_.fingerprint != poller_.fingerprint()) {
    if (checkpoint) log::info("the queries have changed, so all rows are loaded again");
    begin_load();
    return;
  }
  position_.bounds.clear();
  load_.rest.after = position_.loaded_through;
  if (poller_.has_work()) poll_at_ = Clock::now();
  // An index that a rollback has brought back never got the events that came meanwhile.
  missed_deletes_ = seeded_ || options.events.spout;
  if (writer.comparer() != nullptr && (options.sweep || missed_deletes_)) sweep_at_ = Clock::now();
}

void Follower::begin_load() {
  position_ = poller_.present();
  position_.loading = true;
  if (poller_.has_work() && !once_) poll_at_ = Clock::now();
  if (Comparer* const comparer = writer_.comparer(); comparer != nullptr && options_.sweep) {
    comparer->patience().run([&] {
      if (!comparer->replica().is_empty()) sweep_at_ = Clock::now();
    });
  }
  writer_.push(writer_.reader().keyless());
}

std::optional<Clock::time_point> Follower::step() {
  const Clock::time_point now = Clock::now();
  if (position_.loading) {
    load_page();
  } else if (poll_at_ && *poll_at_ <= now && !std::exchange(just_polled_, true)) {
    poll();
  } else if (just_polled_ = false; sweep_) {
    go_on_sweeping();
  } else if (sweep_at_ && *sweep_at_ <= now) {
    begin_sweep();
  } else if (!once_) {
    return earlier(poll_at_, sweep_at_).value_or(now + std::chrono::hours{1});
  } else {
    store_position();
    if (!refusal_.empty()) throw FatalError{refusal_};
    return std::nullopt;
  }
  return now;
}

void Follower::suspect_changes() {
  if (writer_.comparer() == nullptr || !options_.sweep) return;
  sweep_at_ = earlier(sweep_at_, once_ ? Clock::now() : rested_at_);
}

void Follower::load_page() {
  Batch page = live_page(writer_, load_);
  position_.loading = !load_.finished;
  position_.loaded_through = load_.finished ? std::nullopt : load_.rest.after;
  page.position = stored_ = position_.stored();
  writer_.push(std::move(page));
  if (load_.finished && !sweep_at_) schedule_sweep(Clock::now() - load_began_);
}

void Follower::poll() {
  const Clock::time_point began = Clock::now();
  Poller::Found found = poller_.poll(position_);
  const bool idle = found.changed.empty() && found.unsure.empty();
  // Many rows at the floor make each poll costly, though it finds nothing.
  const Clock::duration rest = idle ? 4 * (Clock::now() - began) : Clock::duration{};
  writer_.write(std::move(found.changed));
  writer_.write_if_different(std::move(found.unsure));
  store_position();
  counters_.polls.add();

  poll_at_ = Clock::now() + std::max<Clock::duration>(options_.every, rest);
  if (once_) poll_at_.reset();
  may_end_blindness_ = position_.blind_at && *position_.blind_at <= found.settled_before;
  if (may_end_blindness_ && writer_.comparer() != nullptr && !(sweep_ && sweep_->ends_blindness)) {
    sweep_at_ = Clock::now();
  }
}

void Follower::begin_sweep() {
  handoff_.await_settled();
  const bool deletes = std::exchange(missed_deletes_, false) || options_.sweep;
  sweep_.emplace(Survey{writer_.reader(), *writer_.comparer(), deletes}, deletes,
                 std::exchange(may_end_blindness_, false));
  sweep_at_.reset();
}

void Follower::go_on_sweeping() {
  Findings& findings = sweep_->survey.findings();
  if (!sweep_->surveyed) {
    const Clock::time_point began = Clock::now();
    sweep_->surveyed = !sweep_->survey.step();
    sweep_->spent += Clock::now() - began;
    if (sweep_->surveyed) judge(findings);
    return;
  }
  if (!findings.outdated.empty()) return writer_.write_some(findings.outdated);
  if (sweep_->ends_blindness) position_.blind_at.reset();
  store_position();
  counters_.sweeps.add();
  schedule_sweep(sweep_->spent);
  sweep_.reset();
}

void Follower::judge(Findings& findings) {
  // A rebuild has a guard of its own, for the index as a whole.
  const double tolerance = std::exchange(seeded_, false) ? 1 : options_.mirror.tolerance;
  const bool refused = sweep_->deletes && !findings.is_within(tolerance);
  refusal_ = refused ? findings.refusal(tolerance) : "";
  if (refused && !once_) log::error("{}", refusal_);
  // Adding a wrong database's rows would bring the next sweep's deletes within the tolerance.
  if (refused) findings = {};
  if (findings.none()) return;
  log::info("a sweep repairs {} missing, {} different and {} extra documents", findings.missing,
            findings.different, findings.extra.size());
  findings.extra.move_to(findings.outdated);
  counters_.repaired.add(findings.outdated.size());
}

void Follower::schedule_sweep(Clock::duration last_took) {
  const Clock::time_point now = Clock::now();
  rested_at_ = now + rest_per_sweep * last_took;
  if (once_ || !options_.sweep || writer_.comparer() == nullptr) return;
  sweep_at_ =
      earlier(sweep_at_, options_.sweep_every ? now + *options_.sweep_every
                                              : std::max(rested_at_, now + 2 * options_.every));
}

void Follower::store_position() {
  Batch batch;
  batch.position = position_.stored();
  if (std::exchange(stored_, *batch.position) != *batch.position) writer_.push(std::move(batch));
}

}  // namespace freshet::sql::syncing
