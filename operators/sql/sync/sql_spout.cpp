#include <freshet/operators/sql/sync/sql_spout.hpp>

#include <algorithm>
#include <deque>
#include <format>
#include <thread>
#include <utility>

#include <freshet/operators/sql/sync/events/event_intake.hpp>
#include <freshet/operators/sql/sync/run/follower.hpp>
#include <freshet/operators/sql/sync/run/outlet.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/unreachable.hpp>

namespace freshet {

using namespace sql::syncing;
using Mode = sql::SyncOptions::Mode;

/// The task's side: it starts the thread that reads, emits its batches, and passes on their acks.
class SqlSpout::Task {
 public:
  Task(const sql::SourceQuery& source, const sql::SyncOptions& options, SpoutContext& context)
      : options_{options},
        context_{context},
        lag_{context.gauge("lag_seconds")},
        handoff_{[post = context.poster()] { post([] {}); }, stop_.get_token()},
        outlet_{options.index_time && options.seed && options.mode != Mode::follow} {
    if (context.task().parallelism > 1 && (options.mode != Mode::scan || !options.seed)) {
      throw ConfigError{
          "only a scan can have several tasks, and they must agree on their keys: give it a seed"};
    }
    if (options.mode == Mode::follow || options.mode == Mode::once) resume();
    const Follower::Counters counters{.polls = context.counter("polls"),
                                      .sweeps = context.counter("sweeps"),
                                      .repaired = context.counter("repaired")};
    const auto on_wait = [post = context.poster(), &context](std::string reason) {
      post([&context, reason = std::move(reason)] { context.set_waiting(reason); });
    };
    reader_ = std::jthread{[=, this, &source, task = context.task(), position = position_] {
      try {
        Writer writer{source, options_, task, {stop_.get_token(), on_wait}, handoff_};
        const std::unique_ptr<Job> job =
            options_.mode == Mode::scan ? scan_job(options_, task, writer)
            : options_.mode == Mode::ids
                ? ids_job(options_, writer)
                : std::make_unique<Follower>(options_, writer, handoff_, counters, position);
        work(writer, *job);
      } catch (const Unavailable& outage) {
        handoff_.fail(std::make_exception_ptr(Unreachable{outage.what()}));
      } catch (...) {
        handoff_.fail(std::current_exception());
      }
    }};
  }

  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task() { stop_.request_stop(); }

  Next next(SpoutEmitter& out) {
    if (!outlet_.is_emitting()) {
      if (std::optional<Batch> batch = handoff_.take()) outlet_.begin(*std::move(batch));
    }
    const bool emitting = outlet_.is_emitting();
    if (emitting) {
      outlet_.emit_some(out);
      settle();
    }
    const Next events = intake_ ? intake_->pass_on(handoff_) : Next::finished;
    if (intake_) mark();
    if (emitting) return Next::more;
    if (events != Next::finished) return events;
    return handoff_.is_done() ? Next::finished : Next::asleep;
  }

  void ack(std::uint64_t records) {
    outlet_.ack(records);
    settle();
  }

 private:
  void resume() {
    checkpoint_ = &context_.checkpoint();
    if (checkpoint_->forbids_repeats()) {
      throw ConfigError{"a SQL source gives a row again when it changes, so it cannot be counted"};
    }
    marked_ = checkpoint_->position().value_or("{}");
    const Json state = Json::try_parse(marked_).value_or(Json{});
    if (const auto rows = state.find("rows")) position_ = rows->text();
    if (!options_.events.spout) return;
    const auto events = state.find("events").transform([](JsonView view) { return Json{view}; });
    intake_.emplace(options_.events.spout(), context_, events);
  }

  /// On the reader's thread, until it is stopped.
  void work(Writer& writer, Job& job) {
    for (std::optional<Clock::time_point> due = Clock::now();;) {
      writer.protect_deletes();
      if (auto request =
              handoff_.take_request(due.value_or(Clock::now() + std::chrono::hours{1}))) {
        if (writer.serve(*std::move(request))) {
          job.suspect_changes();
          handoff_.set_caught_up(false);
        }
        handoff_.served();
      }
      due = job.step();
      if (!due) handoff_.set_caught_up(true);
    }
  }

  void settle() {
    while (std::optional<Batch> batch = outlet_.take_written()) {
      const Clock::time_point now = context_.now();
      if (batch->expires) {
        lag_.set(std::chrono::duration<double>{now - batch->version.taken}.count());
        if (now >= *batch->expires) write_again(*batch);
      }
      if (batch->position) position_ = std::move(batch->position);
      if (batch->events > 0) intake_->ack_first(batch->events);
      mark();
      handoff_.settled();
    }
  }

  /// The index may have forgotten a delete that came after these were read.
  void write_again(const Batch& batch) {
    Request request;
    for (std::size_t at = 0; at < batch.size(); ++at) {
      if (batch.kind(at) == Batch::Kind::document) request.ids.emplace_back(batch.id(at));
    }
    if (!request.ids.empty()) handoff_.request(std::move(request));
  }

  void mark() {
    if (checkpoint_ == nullptr) return;
    JsonObject state;
    if (position_) state.add("rows", JsonView::trusted(*position_));
    if (intake_ && intake_->state()) state.add("events", *intake_->state());
    if (state.text() != marked_) checkpoint_->mark(marked_ = state.text());
  }

  const sql::SyncOptions& options_;
  SpoutContext& context_;
  Gauge& lag_;
  Checkpoint* checkpoint_ = nullptr;
  std::optional<std::string> position_;
  std::string marked_;
  std::stop_source stop_;
  Handoff handoff_;
  Outlet outlet_;
  std::optional<EventIntake> intake_;
  std::jthread reader_;
};

SqlSpout::SqlSpout(sql::SourceQuery source, sql::SyncOptions options)
    : source_{std::move(source)}, options_{std::move(options)} {
  source_.validate();
  if (options_.mode == Mode::ids && !options_.ids) throw ConfigError{"Mode::ids needs its ids"};
  if (options_.every.count() <= 0) throw ConfigError{"every must be more than 0"};
  if (options_.gc_deletes < std::chrono::seconds{1}) {
    throw ConfigError{"gc_deletes must be at least 1s"};
  }
}

SqlSpout::~SqlSpout() = default;

SpoutDeclaration SqlSpout::declare() const { return {.fields = record_fields()}; }

void SqlSpout::open(SpoutContext& context) {
  task_ = std::make_unique<Task>(source_, options_, context);
}

Next SqlSpout::next(SpoutEmitter& out) { return task_->next(out); }

void SqlSpout::ack(Value message_id) {
  task_->ack(static_cast<std::uint64_t>(message_id.as_integer()));
}

void SqlSpout::describe(const Tuple& record, DeadLetter& letter) const {
  describe_row(record["id"].data(), record["source"].data(), letter);
}

void SqlSpout::close() { task_.reset(); }

namespace sql {

std::string add_sync(TopologyBuilder& builder, const std::string& name, const SourceQuery& source,
                     const SyncOptions& options, std::size_t tasks) {
  builder.spout<SqlSpout>(name, source, options)
      .parallelism(options.mode == Mode::scan ? tasks : 1);
  std::string last = name;
  for (std::size_t number = 0; const auto& make : options.mirror.transforms) {
    const std::string transform = std::format("{} {}", name, ++number);
    BoltSpec& bolt = builder.add_bolt(transform, make).parallelism(tasks);
    // Partial updates and the writes to a table have no version, and so must stay in order.
    number == 1 && options.mode != Mode::scan&& tasks > 1 ? bolt.fields_grouping(last, {"id"})
                                                          : bolt.from(last);
    last = transform;
  }
  return last;
}

std::string position_of(const SourceQuery& source, std::size_t tasks) {
  source.validate();
  Session session{source.database, Access::read, {}, log_wait};
  const std::vector<Lineage> lineages = lineages_of(session, source);
  Position position = Poller{session, lineages, {}}.present();
  session.run([&](Connection& connection) {
    position.bounds = lineages.front().rows.split(connection, tasks);
  });
  return position.stored();
}

}  // namespace sql
}  // namespace freshet
