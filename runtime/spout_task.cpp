#include <freshet/runtime/spout_task.hpp>

#include <format>
#include <utility>

#include <freshet/topology/log.hpp>
#include <freshet/topology/wait_out.hpp>

namespace freshet::runtime {
namespace {

/// A range is acked as a whole, so this is about how much a failure replays beyond what it must.
constexpr std::size_t range_bytes = std::size_t{512} * 1024;
constexpr std::chrono::seconds checkpoint_period{1};

}  // namespace

SpoutTask::SpoutTask(Executor& executor, TaskId id)
    : TaskWith{executor, id},
      default_schema_{component_.outputs.schema(0)},
      default_size_{default_schema_.fields.size()},
      letter_stream_{component_.outputs.position(dead_letter_stream).value_or(0)},
      key_seed_{Value{info_.component}.hash(Value{info_.topology}.hash(info_.index))},
      tracked_{component_.replay != Replay::never},
      read_count_{counter("read")},
      acked_count_{counter("acked")},
      letter_count_{counter("dead_letters")},
      replayed_count_{counter("replayed")},
      rewind_count_{counter("rewinds")} {}

void SpoutTask::start() {
  ledger_.start_at(executor_.worker().first_epoch(id_));
  executor_.observe(id_, ledger_.epoch(), 0);
  spout_ = component_.make_spout();
  spout_->open(*this);
  opened_ = true;
}

Checkpoint& SpoutTask::checkpoint() {
  if (checkpoint_) return *checkpoint_;
  if (component_.replay == Replay::by_spout) {
    throw ConfigError{
        "a checkpoint could pass a record that waits for its replay: use Replay::in_order"};
  }
  const auto load = [this] {
    checkpoint_.emplace(executor_.worker().options().checkpoints,
                        executor_.plan().checkpoint_key(id_), [this] { return read_; });
  };
  wait_out(*this, load, [this] { return executor_.worker().draining(); });
  Checkpoint& loaded = *checkpoint_;
  executor_.worker().note_earlier_dead_letters(loaded.earlier_dead_letters());
  status_.set_checkpoint(loaded.position().value_or(""));
  every(checkpoint_period, [this] { save_checkpoint(false); });
  return loaded;
}

[[gnu::always_inline]] inline void SpoutTask::dispatch(std::size_t stream, Values values,
                                                       const Origin& origin,
                                                       std::optional<std::size_t> task) {
  if (range_ == nullptr) open_range();
  ++sent_;
  if (stream == letter_stream_ && tracked_) [[unlikely]] {
    if (origin.sequence < settled_) return;  // a probe
    ledger_.rejections().try_emplace(origin.sequence, executor_.plan().tasks()[id_].component, "",
                                     router_.has_subscribers(stream));
  }
  const Schema& schema = stream == 0 ? default_schema_ : component_.outputs.schema(stream);
  router_.route(stream, Tuple{schema, values.data(), origin, id_}, values, *range_, task);
}

[[gnu::always_inline]] inline void SpoutTask::take(std::size_t stream, Values values, RecordKey key,
                                                   std::optional<std::size_t> task) {
  const Origin origin{.source = tracked_ ? id_ : Origin::no_source,
                      .epoch = ledger_.epoch(),
                      .sequence = read_,
                      .key = key};
  if (tracked_) {
    Record& record = records_.append(values, origin);
    record.stream = static_cast<std::uint16_t>(stream);
    record.task = static_cast<std::uint16_t>(task.value_or(Record::no_task));
  }
  // What a spout emits outside `next` waits in the log for its turn.
  const bool next_in_line = sent_ == read_++;
  if (!tracked_ || (working_ && next_in_line)) dispatch(stream, values, origin, task);
}

[[gnu::noinline]] void SpoutTask::send_checked(Values values) {
  if (component_.replay == Replay::by_spout) return send(values, {});
  check_values(default_schema_, values);
  take(0, values, {}, std::nullopt);
}

// Apart from the log's code, so that an untracked tuple does not pay for its registers.
void SpoutTask::send(Values values) {
  if (tracked_ || range_ == nullptr || values.size() != default_size_) return send_checked(values);
  const Origin origin{.epoch = ledger_.epoch(), .sequence = read_++};
  ++sent_;
  router_.route(0, Tuple{default_schema_, values.data(), origin, id_}, values, *range_, {});
}

void SpoutTask::send(Values values, const SpoutEmitOptions& options) {
  const std::size_t stream = component_.outputs.checked_position(options.stream, values);
  router_.check_direct(stream, options.task);
  RecordKey key = options.key;
  const std::uint64_t sequence = read_;
  if (const Value id = options.message_id; !key && !id.is_null()) {
    key = {.high = id.hash(key_seed_), .low = id.hash(~key_seed_)};
  }
  take(stream, values, key, options.task);
  if (options.signal) ++signal_count_;
  if (options.signal && tracked_) signals_.insert(sequence);
  if (tracked_ && !options.message_id.is_null()) {
    ids_.append({options.message_id}, {.sequence = sequence});
  }
  if (component_.replay == Replay::by_spout) close_range();
}

void SpoutTask::reject(DeadLetter letter, Value message_id) {
  letter.source = letter.component = component_.name;
  if (!tracked_ && !router_.has_subscribers(letter_stream_)) {
    sent_ = ++read_;
    return executor_.store_untracked(id_, std::move(letter));
  }
  if (!tracked_) {
    letter_count_.add();
    executor_.worker().journal().add_letter(letter);
  }
  std::string key;
  send(letter_values(letter, key),
       {.stream = dead_letter_stream, .message_id = message_id, .key = letter.key});
}

void SpoutTask::replay_one() {
  if (sent_ < rewound_at_ && (signals_.contains(sent_) || handed_back_.contains(sent_))) {
    if (range_ == nullptr) open_range();
    ++sent_;
    if (component_.replay == Replay::by_spout) close_range();
    return;
  }
  const Record& record = *records_.find(sent_);
  replayed_values_.resize(component_.outputs.schema(record.stream).fields.size());
  for (std::size_t at = 0; Value& value : replayed_values_) value = record.value(at++);
  if (sent_ < rewound_at_) replayed_count_.add();
  dispatch(record.stream, replayed_values_, record.origin(id_, ledger_.epoch()),
           record.task == Record::no_task ? std::nullopt : std::optional<std::size_t>{record.task});
  if (component_.replay == Replay::by_spout) close_range();
}

void SpoutTask::publish_counts() { read_count_.add(read_ - signal_count_ - read_count_.value()); }

void SpoutTask::publish(Clock::time_point /*now*/) {
  status_.finished.set(settled_);
  status_.pending.set(read_ - settled_);
  status_.full.set(!input_over() && !may_read());
}

void SpoutTask::withhold_from(std::uint64_t sequence) {
  if (component_.replay != Replay::in_order) {
    throw ConfigError{"withhold_from() needs Replay::in_order"};
  }
  ledger_.withhold_from(sequence);
  withholding_changed_ = true;
}

void SpoutTask::open_range() {
  Claims& claims = executor_.claims();
  flushed_ = false;
  if (!tracked_) {
    range_ = &claims.untracked();
    return;
  }
  const std::uint64_t edge = claims.new_edge();
  ledger_.open_tree(sent_, edge);
  range_ = &claims.open({.source = id_, .epoch = ledger_.epoch(), .tree = sent_, .edges = edge});
}

void SpoutTask::close_range() {
  Claim* const range = std::exchange(range_, nullptr);
  if (range == nullptr || !tracked_) return;
  ledger_.close_tree(sent_);
  executor_.claims().release(*range);
}

bool SpoutTask::may_read() const {
  return !input_over() && (settled_ == read_ || records_.bytes() + ids_.bytes() < buffer_bytes());
}

bool SpoutTask::work(Clock::time_point now, Pacer& pacer) {
  if (ended() || executor_.aborted()) return false;
  if (executor_.worker().draining() && !std::exchange(stopped_, true)) ledger_.hasten_rewind(now);
  if (withholding_changed_) settle();
  if (const auto due = ledger_.rewind_due(); due && now >= *due) rewind();

  const std::uint64_t read_before = read_;
  const std::size_t bytes_at_end = records_.bytes() + range_bytes;
  const bool reading = may_read();
  bool more = true;
  working_ = true;
  while (more && !executor_.stalled() && records_.bytes() < bytes_at_end) {
    more = ledger_.admits(sent_) && (sent_ < read_ || (reading && !input_over() && poll_at_ &&
                                                       std::max(*poll_at_, paused_until_) <= now));
    if (more) sent_ < read_ ? replay_one() : poll_spout(now);
    if (pacer.spent()) break;
  }
  working_ = false;
  close_range();

  if (read_ != read_before) {
    publish_counts();
    idle_pause_.reset();
  }
  if (tracked_) ack_timer_.note_read(read_, now);
  if (!tracked_) settled_ = read_;
  if (input_over() && sent_ == read_ && !std::exchange(flushed_, true)) {
    publish_counts();
    router_.broadcast(wire::Control::FLUSH);
  }
  return more;
}

inline void SpoutTask::poll_spout(Clock::time_point now) {
  try {
    const Next next = spout_->next(*this);
    if (in_outage_) [[unlikely]] {
      in_outage_ = false;
      outage_pause_.reset();
      show_waiting({});
    }
    if (next == Next::more) return;
    if (next == Next::idle) poll_at_ = now + idle_pause_.next();
    if (next == Next::asleep) poll_at_.reset();
    finished_ = next == Next::finished;
  } catch (...) {
    on_spout_error(std::current_exception(), now);
  }
}

void SpoutTask::on_spout_error(const std::exception_ptr& error, Clock::time_point now) {
  if (is_a<Unavailable>(error)) {
    in_outage_ = true;
    poll_at_ = now + outage_pause_.next();
    return show_waiting(message_of(error));
  }
  // What was read is still finished, so that the checkpoint stands just before the trouble.
  stopped_ = true;
  executor_.worker().record_error(executor_.plan().name_of(id_), error);
  executor_.worker().drain();
}

void SpoutTask::called_back() {
  if (!in_outage_) poll_at_ = Clock::time_point{};
}

std::optional<Clock::time_point> SpoutTask::next_work() const {
  if (ended()) return std::nullopt;
  if (withholding_changed_) return Clock::time_point{};
  Clock::time_point due = ledger_.rewind_due().value_or(Clock::time_point::max());
  if (input_over() && settled_ == read_ && (!ready_ || executor_.worker().may_close())) {
    due = std::min(due, std::max(save_again_at_, ledger_.rewind_due().value_or(save_again_at_)));
  }
  if (executor_.stalled() || !ledger_.admits(sent_)) return due;
  if (sent_ < read_) return Clock::time_point{};
  return may_read() && poll_at_ ? std::min(due, std::max(*poll_at_, paused_until_)) : due;
}

void SpoutTask::log_failure(std::string_view consequence) {
  if (now() < quiet_until_) return;
  log::warn("{}: {}; {}", executor_.plan().name_of(id_), last_failure_, consequence);
  quiet_until_ = now() + std::chrono::seconds{4};
}

std::uint64_t SpoutTask::probe() const {
  constexpr std::uint64_t most_signals = 16;  // which are kept along with the record
  std::uint64_t sequence = settled_ - 1;
  while (sequence > 0 && settled_ - sequence <= most_signals && signals_.contains(sequence)) {
    --sequence;
  }
  return sequence;
}

void SpoutTask::rewind() {
  const Clock::time_point time = now();
  const auto stuck_since = ledger_.stuck_since();
  // An exception may mean an outage, which is waited out in the middle of a run only.
  if ((finished_ || settled_ == 0) && stuck_since &&
      time - *stuck_since > executor_.worker().options().message_timeout * 2) {
    throw FatalError{std::format(
        "{}, again and again, and nothing shows whether the record is at fault: throw BadRecord "
        "to set it aside, or Unavailable to wait",
        last_failure_)};
  }
  if (settled_ < read_) log_failure(std::format("replaying from record {}", settled_ + 1));
  const std::uint64_t replay_from = ledger_.rewind();
  if (tracked_) sent_ = replay_from < settled_ ? probe() : replay_from;
  flushed_ = false;
  rewind_count_.add();
  rewound_at_ = read_;
  told_processed_ = settled_;
  executor_.observe(id_, ledger_.epoch(), settled_);
  guard([&] { spout_->rewound(); });
  called_back();
}

void SpoutTask::try_to_end() {
  if (ended() || !flushed_ || !input_over() || settled_ < read_ || now() < save_again_at_) return;
  if (ledger_.rewind_due()) return;
  Worker& worker = executor_.worker();
  if (!ready_) {
    // Another worker may yet be lost and the job go on, so the checkpoint is not erased so far.
    if (!worker.may_close() && !save_checkpoint(false)) return;
    ready_ = true;
    worker.note_spout_ready(finished_);
  }
  if (!worker.may_close() || !save_checkpoint(true)) return;
  mark_ended();
  opened_ = false;
  guard([&] { spout_->close(); });
  router_.broadcast(wire::Control::END);
}

void SpoutTask::dismantle() {
  mark_ended();
  if (std::exchange(opened_, false)) {
    publish_counts();
    guard([&] { save_checkpoint(false); });
    guard([&] { for_each_id(settled_, read_, &Spout::fail); });
    guard([&] { spout_->close(); });
  }
  spout_.reset();
}

}  // namespace freshet::runtime
