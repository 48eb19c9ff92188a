#include <freshet/topology/transactional/coordinator.hpp>

#include <format>
#include <utility>

#include <freshet/topology/transactional/commit_signal.hpp>

namespace freshet::transactional {
namespace {

/// A batch's last tuple goes here, where nobody listens. Its ack tells that the runtime has stored
/// the batch's dead letters.
constexpr std::string_view end_stream = "$batch_end";
constexpr Bytes end_id{"\xff the end of a batch"};

/// One batch is committed while the next waits and a third is read.
constexpr std::size_t batches_in_buffer = 3;

}  // namespace

Coordinator::Coordinator(std::shared_ptr<const StreamPlan> plan)
    : plan_{std::move(plan)}, spout_{plan_->make_spout()} {}

SpoutDeclaration Coordinator::declare() const {
  SpoutDeclaration declared = spout_->declare();
  if (declared.replay != Replay::in_order) {
    throw ConfigError{std::format(
        R"(spout "{}" starts a transactional stream, so it needs Replay::in_order)", plan_->spout)};
  }
  declared.streams.emplace(CommitSignal::stream, CommitSignal::fields());
  declared.streams.emplace(end_stream, Fields{"records"});
  return declared;
}

void Coordinator::open(SpoutContext& context) {
  context_ = &context;
  context.withhold_from(0);
  keeper_ = std::make_unique<ProgressKeeper>(*plan_, context);
  const Progress& progress = keeper_->progress();
  open_.first = progress.committed;
  recovering_ = progress.pending.has_value();
  earlier_letters_ = progress.dead_letters;
  if (earlier_letters_ > 0) context.counter("earlier_dead_letters").add(earlier_letters_);
  reader_ = std::make_unique<SourceReader>(*spout_, context, progress,
                                           [this](std::size_t bytes) { on_record(bytes); });
  context.every(plan_->options.batch_interval, [this] { tick(); });
}

Next Coordinator::next(SpoutEmitter& out) {
  out_ = &out;
  polled_ = true;
  const Next next = reader_->next(out);
  // Here a spout has most likely just marked its position, so a restart has nothing to pass over.
  if (next == Next::finished || open_bytes_ >= context_->buffer_bytes() / batches_in_buffer) cut();
  finished_ = next == Next::finished;
  if (finished_ && batches_.empty() && keeper_->progress().dead_letters > 0) {
    note_dead_letters();
    unsaved_ = true;
    advance();
  }
  return next;
}

void Coordinator::on_record(std::size_t bytes) {
  open_bytes_ += bytes;
  if (recovering_) {
    recovering_ = reader_->recovering();
    if (recovering_) return;
    context_->set_waiting({});
    cut();
  } else if (reader_->point().records - open_.first.records >= plan_->options.batch_records) {
    cut();
  }
}

void Coordinator::tick() {
  if (!std::exchange(polled_, false) && recovering_ && open_bytes_ > 0) finish_recovery();
  if (batches_.empty()) cut();
  advance();
}

/// The runtime stops asking for records when it drains, or when the batch is too large for the
/// buffer that this run has. Either would wait for a commit that needs the rest of the batch.
void Coordinator::finish_recovery() {
  std::string reason = "the rest of a batch that an earlier run began to commit";
  try {
    while (recovering_ && reader_->next(*out_) == Next::more) {
    }
  } catch (const Unavailable& error) {
    reason += std::format(": {}", error.what());
  }
  if (recovering_) context_->set_waiting(std::move(reason));
}

void Coordinator::cut() {
  if (recovering_ || open_bytes_ == 0) return;
  open_.end = reader_->point();
  open_.end_sequence = reader_->signal({open_.end.records}, end_stream, end_id);
  batches_.push_back(open_);
  open_ = {.first = open_.end, .first_sequence = open_.end_sequence};
  open_bytes_ = 0;
}

void Coordinator::processed(std::uint64_t sequence) {
  processed_ = sequence;
  if (phase_ == Phase::signalled && processed_ >= after_signal_) {
    phase_ = Phase::released;
    context_->withhold_from(batches_.front().end_sequence);
  }
  advance();
}

void Coordinator::rewound() {
  processed_ = 0;
  if (phase_ == Phase::signalled) phase_ = Phase::processing;
}

void Coordinator::ack(Value message_id) {
  if (message_id == end_id) {
    on_batch_acked();
  } else {
    reader_->defer_ack(message_id);
  }
}

void Coordinator::fail(Value message_id) {
  if (message_id != end_id) spout_->fail(message_id);
}

void Coordinator::on_batch_acked() {
  const Batch batch = batches_.front();
  batches_.pop_front();
  phase_ = Phase::processing;
  Progress& progress = keeper_->progress();
  ++progress.txid;
  progress.committed = batch.end;
  progress.pending.reset();
  progress.resumption = reader_->commit(batch.end, batch.end_sequence);
  unsaved_ = true;
  note_dead_letters();
  context_->counter("batches").add();
  advance();
}

/// A job that is finished by a later run must still be able to say that it has dead letters.
void Coordinator::note_dead_letters() {
  const bool reported = finished_ && batches_.empty();
  keeper_->progress().dead_letters =
      reported ? 0 : earlier_letters_ + context_->counter("dead_letters").value();
}

void Coordinator::advance() {
  if (phase_ != Phase::processing) return;
  Progress& progress = keeper_->progress();
  const bool ready = !batches_.empty() && processed_ >= batches_.front().end_sequence;
  if (ready) progress.pending = batches_.front().end;
  // A batch that is tried again is saved again too. That is how a fenced process finds out.
  if (!(ready || unsaved_) || !try_to_save()) return;
  unsaved_ = false;

  if (ready) {
    const Batch& batch = batches_.front();
    const CommitSignal signal{.transaction = {.stream = progress.stream,
                                              .txid = progress.txid + 1,
                                              .attempt = progress.attempt,
                                              .first_record = batch.first.records,
                                              .end_record = batch.end.records},
                              .first_sequence = batch.first_sequence,
                              .end_sequence = batch.end_sequence};
    after_signal_ = reader_->signal(signal.values(), CommitSignal::stream);
    phase_ = Phase::signalled;
  } else if (batches_.empty() && open_bytes_ == 0) {
    // The last signal has been withheld until now, so that the run could not end unsaved.
    context_->withhold_from(out_->next_sequence());
  }
  reader_->release_acks();
}

bool Coordinator::try_to_save() {
  if (save_again_at_ && context_->now() < *save_again_at_) return false;
  try {
    keeper_->save();
  } catch (const Unavailable& error) {
    const Clock::duration pause = backoff_.next();
    save_again_at_ = context_->now() + pause;
    context_->after(pause, [this] { advance(); });
    context_->set_waiting(std::format("the stream's progress cannot be saved: {}", error.what()));
    return false;
  }
  if (std::exchange(save_again_at_, std::nullopt)) context_->set_waiting({});
  backoff_.reset();
  return true;
}

void Coordinator::describe(const Tuple& record, DeadLetter& letter) const {
  if (record.stream() != CommitSignal::stream) {
    reader_->describe(record, letter);
    return;
  }
  letter.place = std::format("the new values of transaction {}", record["txid"].as_integer());
  Spout::describe(record, letter);
}

}  // namespace freshet::transactional
