#include <freshet/operators/file/follow/cursor.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::file {

Cursor::Cursor(Trail trail, Sighting seen, const FileOptions& options, bool forbids_repeats,
               std::stop_token stop)
    : trail_{std::move(trail)},
      options_{options},
      forbids_repeats_{forbids_repeats},
      input_{.path = seen.path, .real_path = trail_.first_path, .seed = trail_.seed},
      file_{std::move(seen), std::move(stop)} {
  trail_.id = file_.seen().id;
}

void Cursor::see(Sighting seen) {
  if (seen.size != file_.seen().size || seen.modified != file_.seen().modified) {
    checked_ = drained_ = false;
    if (file_.ended()) reader_.reset();
  }
  input_.path = seen.path;
  file_.see(std::move(seen));
}

bool Cursor::holds_trail() {
  if (!checked_) checked_ = reader_ ? file_.is_intact() : reach_mark();
  return checked_;
}

RecordKey Cursor::read_head() {
  Mark mark;
  try {
    if (start(false)) {
      reader_->skip(Trail::head_records);
      mark = reader_->mark();
    }
  } catch (const FatalError& error) {
    log::debug("{}", error.what());  // It is no copy, if it cannot be read as the original was.
  }
  reader_.reset();
  return mark.records == Trail::head_records ? mark.key : RecordKey{};
}

bool Cursor::has_last_record() {
  const std::uint64_t records = trail_.mark.records;
  bool found = false;
  try {
    if (records > 0 && start(true)) reader_->skip(records / 2);
    for (std::uint64_t at = records / 2; reader_ && !found && at <= records * 2; ++at) {
      reader_->skip(1);
      if (reader_->mark().records <= at) break;
      found = reader_->last_digest() == trail_.last_digest;
    }
  } catch (const FatalError& error) {
    log::debug("{}", error.what());  // It is no edit, if it cannot be read as the original was.
  }
  reader_.reset();
  return found;
}

std::unique_ptr<Block> Cursor::read(std::size_t most, bool to_end) {
  if (!reader_ && !reach_mark()) {
    checked_ = false;
    throw Outdated{};
  }
  while (true) {
    const Mark before = reader_ ? reader_->mark() : Mark{};
    std::unique_ptr<Block> block = read_block(most, to_end);
    if (!block) break;
    advance(*block, before);
    if (!block->records.empty()) return block;
  }
  drained_ = true;
  unfinished_ = !file_.ended() && (!reader_ || reader_->is_within_record());
  return nullptr;
}

/// False if the file is too short to show its format.
bool Cursor::start(bool to_end) {
  reader_.reset();
  std::unique_ptr<ByteSource> bytes = file_.from_start();
  if (to_end) file_.end();
  try {
    reader_.emplace(input_, options_, std::move(bytes), trail_.first_path);
  } catch (const Starved&) {
    return false;
  }
  return true;
}

bool Cursor::reach_mark() {
  if (trail_.mark.records == 0) return true;
  try {
    if (!start(false)) start(true);
    reader_->skip(trail_.mark.records);
    if (reader_->mark().records < trail_.mark.records) {
      file_.end();
      reader_->skip(trail_.mark.records - reader_->mark().records);
    }
  } catch (const Outdated&) {
    reader_.reset();
    throw;
  } catch (const FatalError&) {
    reader_.reset();
    if (!file_.ended()) throw;
    return false;  // it breaks off before the mark
  }
  if (reader_->mark() != trail_.mark) reader_.reset();
  return reader_.has_value();
}

std::unique_ptr<Block> Cursor::read_block(std::size_t most, bool to_end) {
  if (!reader_ && !start(false) && !(to_end && start(true))) return nullptr;
  std::unique_ptr<Block> block = reader_->read(most);
  if (block || !to_end) return block;
  file_.end();
  return reader_->read(most);
}

/// Moves the trail past `block`, and takes out of it what was emitted as the tail before.
void Cursor::advance(Block& block, const Mark& before) {
  std::vector<Record>& records = block.records;
  const auto old_tail = std::ranges::find(records, trail_.tail, &Record::key);
  if (forbids_repeats_ && trail_.tail_is_document && before == trail_.mark &&
      old_tail == records.end()) {
    throw FatalError{std::format(
        "{}:{}: the record has grown since it was counted without its line end: restore it, or "
        "delete the stream's state to start from the beginning",
        input_.name(), records.front().line)};
  }
  if (before.records < Trail::head_records &&
      before.records + records.size() >= Trail::head_records) {
    trail_.head = records[Trail::head_records - before.records - 1].key;
  }
  const bool is_tail = file_.ended();
  trail_.mark = is_tail ? before : reader_->mark();
  if (!is_tail) trail_.last_digest = reader_->last_digest();
  trail_.tail = is_tail ? records.back().key : RecordKey{};
  trail_.tail_is_document =
      is_tail && std::ranges::contains(records, Record::Kind::document, &Record::kind);
  replace_stub(records, before);
  if (old_tail != records.end()) records.erase(records.begin(), old_tail + 1);
  block.file = input_.name();
}

/// Gives the record that a stub has grown into the stub's key, and notes any new stub.
void Cursor::replace_stub(std::vector<Record>& records, const Mark& before) {
  Trail::Stub& stub = trail_.stub;
  const std::uint64_t last = before.records + records.size();
  if (stub.sent.records > before.records && stub.sent.records <= last) {
    Record& grown = records[stub.sent.records - before.records - 1];
    if (digest_of(file_.bytes_before(stub.end)) != stub.last_bytes) {
      stub = {};
    } else if (replaces_stubs) {
      grown.key = stub.sent.key;
    } else if (grown.key != stub.sent.key) {
      log::warn("{}:{}: the record has grown since it was sent, and its first part stays beside it",
                input_.name(), grown.line);
    }
  }
  if (file_.ended() && records.back().kind == Record::Kind::document) {
    stub = {.sent = {.records = last, .key = records.back().key},
            .end = file_.offset(),
            .last_bytes = digest_of(file_.recent())};
  } else if (stub.sent.records <= trail_.mark.records) {
    stub = {};
  }
}

}  // namespace freshet::file
