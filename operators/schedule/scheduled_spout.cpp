#include <freshet/operators/schedule/scheduled_spout.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <freshet/operators/schedule/run_context.hpp>
#include <freshet/operators/schedule/timetable.hpp>
#include <freshet/operators/schedule/window.hpp>
#include <freshet/topology/backoff.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/unreachable.hpp>

namespace freshet {
namespace {

using namespace std::chrono_literals;
using std::chrono::sys_seconds;

/// Timers go by a steady clock, and the time of day may be set or the machine suspended meanwhile.
constexpr Clock::duration longest_sleep = 1s;

std::string shown(sys_seconds time, const Cron& cron) {
  return std::format("{:%F %T %Z}", std::chrono::zoned_time{&cron.zone(), time});
}

/// Whole days go by the calendar if that reaches further back, as it does when one has 25 hours.
schedule::Window::Time window_start(sys_seconds scheduled, std::chrono::milliseconds window,
                                    const std::chrono::time_zone& zone) {
  const auto days = std::chrono::floor<std::chrono::days>(window);
  if (days.count() == 0) return scheduled - window;
  const sys_seconds by_calendar =
      zone.to_sys(zone.to_local(scheduled) - days, std::chrono::choose::earliest);
  return std::min<sys_seconds>(scheduled - days, by_calendar) - (window - days);
}

}  // namespace

struct ScheduledSpout::Task {
  SpoutContext& context;
  std::optional<schedule::Timetable> timetable;
  std::optional<sys_seconds> announced;
  TimerId alarm = TimerId::none;
  std::uint64_t processed = 0;
  bool exact = false;       ///< It starts a transactional stream.
  bool has_worked = false;  ///< The source has given a record, or a run has come to its end.
  bool in_outage = false;
  Backoff outage_pause{1s, 1min};
  Clock::time_point paused_until;
};

struct ScheduledSpout::Run {
  Run(SpoutContext& task, std::unique_ptr<Spout> made, std::uint64_t first)
      : context{task}, spout{std::move(made)}, first_sequence{first} {}

  schedule::RunContext context;
  std::unique_ptr<Spout> spout;
  std::optional<schedule::Window> window;
  std::uint64_t first_sequence;
  bool input_ended = false;
  bool broken_off = false;  ///< By an outage, so another spout has to go on with it.
};

void ScheduleOptions::validate() const {
  if (window.has_value() == time_field.empty()) {
    throw ConfigError{"window and time_field go together: give both, or neither"};
  }
  if (window && *window <= 0ms) throw ConfigError{"the window must be longer than 0"};
}

ScheduledSpout::ScheduledSpout(ScheduleOptions options, Maker make)
    : options_{std::move(options)}, make_{std::move(make)}, declared_{make_({})->declare()} {
  options_.validate();
  if (!options_.window) return;
  if (!declared_.fields.position("source")) {
    throw ConfigError{
        std::format(R"(a window needs a document in the field "source", but the spout emits {})",
                    declared_.fields.to_string())};
  }
  declared_.streams.emplace(schedule::too_old_stream, declared_.fields);
}

ScheduledSpout::~ScheduledSpout() = default;

SpoutDeclaration ScheduledSpout::declare() const { return declared_; }

void ScheduledSpout::open(SpoutContext& context) {
  task_ = std::make_unique<Task>(context);
  if (!options_.store) options_.store = file_checkpoints(context.task().state_dir);
  try {
    task_->exact = declared_.replay == Replay::in_order && context.checkpoint().forbids_repeats();
  } catch (const Unavailable& outage) {
    // The first run asks again, from `next`, which the runtime repeats with back-off.
    log::debug("{}", outage.what());
  }
}

Next ScheduledSpout::next(SpoutEmitter& out) {
  try {
    if (!run_ && !start_if_due(out)) return Next::asleep;
    if (const Next next = read(out); next != Next::finished) return next;
  } catch (const Unreachable& outage) {
    if (options_.once || (outage.may_be_mistake() && !task_->has_worked)) throw;
    wait_out(outage);
    if (!run_) return Next::more;
    run_->input_ended = run_->broken_off = true;
  }
  if (declared_.replay != Replay::never && task_->processed < out.next_sequence()) {
    return Next::asleep;
  }
  if (run_->broken_off) {
    settle_checkpoint(false);
    close();
    return Next::more;
  }
  finish(out);
  return options_.once ? Next::finished : Next::more;
}

Next ScheduledSpout::read(SpoutEmitter& out) {
  if (run_->input_ended) return Next::finished;
  const Next next = run_->window ? run_->window->next(out) : run_->spout->next(out);
  run_->input_ended = next == Next::finished;
  if (run_->input_ended || out.next_sequence() > run_->first_sequence) {
    task_->has_worked = true;
    if (std::exchange(task_->in_outage, false)) task_->context.set_waiting({});
  }
  return next;
}

void ScheduledSpout::wait_out(const std::exception& outage) {
  SpoutContext& context = task_->context;
  // The reason for a wait is logged only once that has lasted.
  if (!std::exchange(task_->in_outage, true)) log::warn("{}; trying again", outage.what());
  context.set_waiting(outage.what());
  task_->paused_until = context.now() + task_->outage_pause.next();
}

sys_seconds ScheduledSpout::now() const {
  return std::chrono::floor<std::chrono::seconds>(options_.clock());
}

bool ScheduledSpout::start_if_due(const SpoutEmitter& out) {
  if (const Clock::duration pause = task_->paused_until - task_->context.now(); pause > 0s) {
    wake_after(pause);
    return false;
  }
  const sys_seconds time = now();
  std::optional<schedule::Timetable>& timetable = task_->timetable;
  if (!timetable) {
    const TaskInfo& task = task_->context.task();
    timetable.emplace(options_.cron, options_.store,
                      std::format("{}/{}/{} schedule > {}", task.topology, task.component,
                                  task.index, options_.target),
                      time);
  }
  if (!options_.once && !timetable->unfinished() && time < timetable->due()) {
    sleep_until(timetable->due());
    return false;
  }
  const bool resumed = timetable->unfinished();
  timetable->start(time);
  const sys_seconds scheduled = timetable->due();

  auto run = std::make_unique<Run>(task_->context, make_(scheduled), out.next_sequence());
  if (options_.window) {
    run->window.emplace(
        schedule::Window::Settings{
            .time_field = options_.time_field,
            .start = window_start(scheduled, *options_.window, options_.cron.zone()),
            .zone = &options_.cron.zone()},
        *run->spout, run->context);
  }
  run->spout->open(run->context);
  run_ = std::move(run);
  if (task_->exact && !run_->context.used_checkpoint()) {
    throw ConfigError{"a transactional stream needs a scheduled spout that keeps a checkpoint"};
  }
  if (!task_->in_outage) {
    log::info("{} the run of {}", resumed ? "resuming" : "starting",
              shown(scheduled, options_.cron));
  }
  return true;
}

void ScheduledSpout::sleep_until(sys_seconds due) {
  SpoutContext& context = task_->context;
  if (std::exchange(task_->announced, due) != due) {
    log::info("the next run is at {}", shown(due, options_.cron));
    context.gauge("next_run_time").set(static_cast<double>(due.time_since_epoch().count()));
  }
  wake_after(std::min<Clock::duration>(due - options_.clock(), longest_sleep));
}

void ScheduledSpout::wake_after(Clock::duration time) {
  task_->context.cancel(task_->alarm);
  task_->alarm = task_->context.after(time, [] {});
}

/// The next spout reads the position, perhaps before the runtime would take in the last mark.
void ScheduledSpout::settle_checkpoint(bool finished) {
  if (!run_->context.used_checkpoint()) return;
  Checkpoint& checkpoint = task_->context.checkpoint();
  checkpoint.advance(std::numeric_limits<std::uint64_t>::max(),
                     task_->context.counter("dead_letters").value());
  if (finished && !task_->exact) checkpoint.finish();
}

void ScheduledSpout::finish(const SpoutEmitter& out) {
  SpoutContext& context = task_->context;
  settle_checkpoint(true);
  task_->outage_pause.reset();
  const sys_seconds scheduled = task_->timetable->due();
  task_->timetable->finish();
  context.counter("runs").add();
  log::info("the run of {} is done: {} read", shown(scheduled, options_.cron),
            out.next_sequence() - run_->first_sequence);
  close();
  context.set_waiting({});
}

void ScheduledSpout::ack(Value message_id) {
  if (run_) run_->spout->ack(message_id);
}

void ScheduledSpout::fail(Value message_id) {
  if (!run_) return;
  run_->input_ended = run_->broken_off;
  run_->spout->fail(message_id);
}

void ScheduledSpout::processed(std::uint64_t sequence) {
  const bool further = std::exchange(task_->processed, sequence) < sequence;
  if (!run_) return;
  run_->spout->processed(sequence);
  if (further && run_->input_ended) task_->context.after({}, [] {});
}

void ScheduledSpout::rewound() {
  if (run_) run_->spout->rewound();
}

void ScheduledSpout::describe(const Tuple& record, DeadLetter& letter) const {
  run_ ? run_->spout->describe(record, letter) : Spout::describe(record, letter);
}

void ScheduledSpout::close() {
  if (const std::unique_ptr<Run> run = std::move(run_)) run->spout->close();
}

}  // namespace freshet
