// The half of SpoutTask that hears back: acks, failures, dead letters and checkpoints.

#include <format>
#include <utility>

#include <freshet/runtime/spout_task.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::runtime {
namespace {

/// The inverse of `letter_values`.
DeadLetter letter_from(const Tuple& tuple) {
  return {.key = tuple.origin().key,
          .source = std::string{tuple["source"].data()},
          .place = std::string{tuple["place"].data()},
          .component = std::string{tuple["component"].data()},
          .reason = std::string{tuple["reason"].data()},
          .original = std::string{tuple["original"].data()},
          .truncated = tuple["truncated"].as_bool()};
}

SourceLedger::Cause cause_of(wire::Note::Kind kind) {
  if (kind == wire::Note::THREW) return SourceLedger::Cause::threw;
  return kind == wire::Note::UNAVAILABLE ? SourceLedger::Cause::unavailable
                                         : SourceLedger::Cause::unsettled;
}

}  // namespace

std::vector<Value> letter_values(const DeadLetter& letter, std::string& key) {
  key = letter.key.hex();
  return {letter.key ? Value{key} : Value{},
          letter.source,
          letter.place,
          letter.component,
          letter.reason,
          is_utf8(letter.original) ? Value{letter.original} : Value{Bytes{letter.original}},
          letter.truncated};
}

void SpoutTask::on_notes(const wire::Notes& notes) {
  if (ended()) return;
  for (const wire::Note& note : notes.notes()) {
    if (note.kind() == wire::Note::LINK_LOST) {
      last_failure_ = "a link between workers was lost";
      ledger_.fail(settled_, SourceLedger::Cause::unavailable, 0, now());
      ledger_.hasten_rewind(now());
      continue;
    }
    if (note.epoch() != ledger_.epoch()) continue;
    if (note.kind() == wire::Note::ACK) {
      ledger_.toggle(note.tree(), note.edges());
    } else if (note.kind() == wire::Note::WITNESS) {
      ledger_.witness(note.component());
    } else if (ledger_.is_open(note.tree())) {
      on_failure(note);
    }
  }
  settle();
}

void SpoutTask::settle() {
  if (executor_.aborted()) return;
  withholding_changed_ = false;
  if (ledger_.advance()) settle_prefix();
  // Nothing is announced that a coming rewind takes back.
  if (ledger_.processed() > told_processed_ && !ledger_.rewind_due()) {
    told_processed_ = ledger_.processed();
    store_letters(told_processed_, true);  // a signal is never replayed, so its letter cannot wait
    guard([&] { spout_->processed(told_processed_); });
    if (withholding_changed_) called_back();
  }
}

void SpoutTask::on_failure(const wire::Note& note) {
  const std::uint64_t sequence = note.sequence();
  // A probe is done already, whatever becomes of it now. A timeout stands for its whole range.
  if (sequence < settled_ && note.kind() != wire::Note::UNSETTLED) return;
  if (sequence >= read_) return;
  if (note.kind() == wire::Note::REJECTED ||
      (note.kind() == wire::Note::THREW && ledger_.is_condemned(sequence))) {
    return on_rejection(note.tree(), sequence, note.component(), note.reason());
  }

  if (!ledger_.rewind_due()) {
    last_failure_ =
        std::format(R"(record {} failed in "{}" ({}))", sequence + 1,
                    executor_.plan().topology().components[note.component()].name, note.reason());
    status_.set_failure(last_failure_, note.component());
  }
  // Without a message id, even a spout that replays by itself cannot be told which record it is.
  const Record* const id = component_.replay == Replay::by_spout ? ids_.find(sequence) : nullptr;
  if (id != nullptr && id->sequence == sequence) return hand_back(note, id->value(0));
  ledger_.fail(sequence, cause_of(note.kind()), note.component(), now());
}

void SpoutTask::hand_back(const wire::Note& failure, Value message_id) {
  ledger_.abandon(failure.tree());
  ledger_.rejections().erase(failure.sequence());
  handed_back_.insert(failure.sequence());
  log_failure("it is handed back to the spout");
  if (now() >= paused_until_) paused_until_ = now() + hand_back_pause_.next();
  guard([&] { spout_->fail(message_id); });
  finished_ = false;
  called_back();
}

void SpoutTask::on_rejection(std::uint64_t tree, std::uint64_t sequence, std::size_t component,
                             const std::string& reason) {
  const Plan& plan = executor_.plan();
  const auto [entry, is_new] = ledger_.rejections().try_emplace(sequence, component, reason);
  SourceLedger::Rejection& rejection = entry->second;
  if (plan.handles_letters(plan.tasks()[id_].component, component)) {
    rejection.in_stream = false;
    return;
  }
  if (!is_new || !router_.has_subscribers(letter_stream_)) return;

  // The letter joins the record's tree, which is still open: its ack follows this note.
  Claims& claims = executor_.claims();
  const std::uint64_t edge = claims.new_edge();
  ledger_.toggle(tree, edge);
  Claim& claim =
      claims.open({.source = id_, .epoch = ledger_.epoch(), .tree = tree, .edges = edge});
  const DeadLetter letter = letter_for(sequence, rejection);
  std::string key;
  const std::vector<Value> values = letter_values(letter, key);
  const Tuple tuple{component_.outputs.schema(letter_stream_), values.data(),
                    records_.find(sequence)->origin(id_, ledger_.epoch()), id_};
  rejection.in_stream = true;
  router_.route(letter_stream_, tuple, values, claim, std::nullopt);
  claims.release(claim);
  if (flushed_) router_.broadcast(wire::Control::FLUSH, letter_stream_);
}

DeadLetter SpoutTask::letter_for(std::uint64_t sequence, const SourceLedger::Rejection& cause) {
  const Record& record = *records_.find(sequence);
  const Tuple::Owner nobody;
  const Tuple tuple{component_.outputs.schema(record.stream), record.slots(),
                    record.origin(id_, ledger_.epoch()), id_, nobody};
  if (record.stream == letter_stream_) return letter_from(tuple);
  DeadLetter letter{.key = tuple.origin().key,
                    .source = component_.name,
                    .component = executor_.plan().topology().components[cause.component].name,
                    .reason = cause.reason};
  spout_->describe(tuple, letter);
  return letter;
}

void SpoutTask::settle_prefix() {
  store_letters(ledger_.prefix(), false);
  const std::uint64_t first = std::exchange(settled_, ledger_.prefix());
  const auto signals = std::distance(signals_.lower_bound(first), signals_.lower_bound(settled_));
  const std::uint64_t kept_from = probe();
  signals_.erase(signals_.begin(), signals_.lower_bound(kept_from));
  acked_count_.add(settled_ - first - static_cast<std::uint64_t>(signals));
  ack_timer_.note_acked(settled_, now());
  guard([&] { for_each_id(first, settled_, &Spout::ack); });
  handed_back_.erase(handed_back_.begin(), handed_back_.lower_bound(settled_));
  if (checkpoint_) checkpoint_->advance(settled_, letter_count_.value());
  records_.release_below(kept_from);
  ids_.release_below(settled_);
  executor_.observe(id_, ledger_.epoch(), settled_);
}

void SpoutTask::store_letters(std::uint64_t end, bool only_signals) {
  auto& rejections = ledger_.rejections();
  Journal& journal = executor_.worker().journal();
  std::vector<DeadLetter> letters;
  std::uint64_t count = 0;
  for (auto entry = rejections.begin(); entry != rejections.end() && entry->first < end;) {
    if (only_signals && !signals_.contains(entry->first)) {
      ++entry;
      continue;
    }
    if (!entry->second.in_stream) {
      journal.add_letter(letters.emplace_back(letter_for(entry->first, entry->second)));
    } else if (journal.has_room_for_letter()) {
      journal.add_letter(letter_for(entry->first, entry->second));
    }
    entry = rejections.erase(entry);
    ++count;
  }
  executor_.worker().dead_letters().store(letters);
  letter_count_.add(count);
}

void SpoutTask::for_each_id(std::uint64_t first, std::uint64_t end, void (Spout::*tell)(Value)) {
  for (const Record* id = ids_.find(first); id != nullptr && id->sequence < end;
       id = ids_.find(id->sequence + 1)) {
    if (handed_back_.contains(id->sequence)) continue;
    ((*spout_).*tell)(id->value(0));
    hand_back_pause_.reset();
    called_back();
  }
}

bool SpoutTask::save_checkpoint(bool last) {
  if (!checkpoint_) return true;
  checkpoint_->advance(settled_, letter_count_.value());
  try {
    last&& finished_ ? checkpoint_->finish() : checkpoint_->save();
    if (checkpoint_->position()) status_.set_checkpoint(*checkpoint_->position());
    if (std::exchange(save_again_at_, {}) != Clock::time_point{}) show_waiting({});
    return true;
  } catch (const Unavailable& error) {
    save_again_at_ = now() + std::chrono::seconds{1};
    show_waiting(std::format("the checkpoint cannot be saved: {}", error.what()));
    return false;
  }
}

}  // namespace freshet::runtime
