#include <freshet/topology/transactional/source_reader.hpp>

#include <algorithm>
#include <format>
#include <utility>
#include <vector>

namespace freshet::transactional {
namespace {

/// What the runtime keeps for a record besides its values, roughly.
constexpr std::size_t record_overhead = 48;

}  // namespace

SourceReader::SourceReader(Spout& spout, SpoutContext& context, const Progress& progress,
                           std::function<void(std::size_t)> on_record)
    : ForwardingContext{context},
      spout_{spout},
      context_{context},
      on_record_{std::move(on_record)},
      first_record_{progress.resumption.at.records},
      point_{progress.resumption.at},
      committed_{progress.committed},
      pending_{progress.pending},
      checkpoint_{Checkpoint::of_stream(progress.resumption.position, [this] { return mark(); })},
      at_position_{point_},
      numbers_{{0, committed_.records - first_record_}},
      ack_schema_{Schema::intern({.fields = {"message_id"}})} {
  spout_.open(*this);
  if (checkpoint_used_) return;
  spout_.close();
  throw ConfigError{
      "a transactional stream needs input that can be read again after a crash, which a pipe "
      "cannot: give it files, or a spout that calls checkpoint() in open()"};
}

Checkpoint& SourceReader::checkpoint() {
  checkpoint_used_ = true;
  return checkpoint_;
}

std::uint64_t SourceReader::mark() {
  // An idle spout may mark at every poll.
  if (marks_.empty() || marks_.back().records != point_.records) marks_.push_back(point_);
  return point_.records;
}

void SourceReader::withhold_from(std::uint64_t /*sequence*/) {
  throw ConfigError{"the spout of a transactional stream cannot commit in two phases itself"};
}

Next SourceReader::next(SpoutEmitter& out) {
  out_ = &out;
  if (given_up_) return Next::asleep;
  if (finished_) return Next::finished;
  const bool skipping = point_.records < committed_.records;
  const Next next = spout_.next(*this);
  finished_ = next == Next::finished;
  if (finished_ && point_.records < pending_.value_or(committed_).records) give_up("ends before");
  if (given_up_) return Next::asleep;
  return skipping && release_acks() && !finished_ ? Next::more : next;
}

bool SourceReader::admit(Values content, Value message_id) {
  if (given_up_) return false;
  ++point_.records;
  for (const Value value : content) point_.hash = value.hash(point_.hash);
  const auto misses = [&](Point known) {
    return point_.records == known.records && point_.hash != known.hash;
  };
  if (misses(committed_) || (pending_ && misses(*pending_))) {
    give_up("has changed within");
    return false;
  }
  if (point_.records > committed_.records) return true;
  if (!message_id.is_null()) defer_ack(message_id);
  return false;
}

/// From a timer, an exception ends the run at once. From `next` it would wait for a drain, and so
/// for a batch that can never be whole.
void SourceReader::give_up(std::string_view problem) {
  if (std::exchange(given_up_, true)) return;
  after({}, [message = std::format(
                 "the input {} the first {} records, which an earlier run counted or began to "
                 "count: restore it, or delete the stream's state to start from the beginning",
                 problem, pending_.value_or(committed_).records)] { throw FatalError{message}; });
}

void SourceReader::send(Values values) {
  if (!admit(values)) return;
  out_->emit(values);
  on_record_(stored_size(values) + record_overhead);
}

void SourceReader::send(Values values, const SpoutEmitOptions& options) {
  if (options.signal) throw ConfigError{"the spout of a transactional stream cannot emit signals"};
  if (!admit(values, options.message_id)) return;
  out_->emit(values, options);
  on_record_(stored_size(values) + record_overhead);
}

void SourceReader::reject(DeadLetter letter, Value message_id) {
  if (!admit({Bytes{letter.original}}, message_id)) return;
  const std::size_t bytes =
      stored_size({letter.place, letter.reason, letter.original}) + (4 * record_overhead);
  out_->reject(std::move(letter), message_id);
  on_record_(bytes);
}

std::uint64_t SourceReader::signal(Values values, std::string_view stream, Value message_id) {
  out_->emit(values, {.stream = stream, .message_id = message_id, .signal = true});
  numbers_[out_->next_sequence()] = next_sequence();
  return out_->next_sequence();
}

void SourceReader::describe(const Tuple& record, DeadLetter& letter) const {
  Origin origin = record.origin();
  const auto [sequence, number] = *std::prev(numbers_.upper_bound(origin.sequence));
  origin.sequence = origin.sequence - sequence + number;
  const std::vector<Value> values = record.values();
  spout_.describe(Tuple{record.schema(), values.data(), origin, record.sender()}, letter);
}

Resumption SourceReader::commit(Point end, std::uint64_t end_sequence) {
  numbers_.erase(numbers_.begin(), numbers_.lower_bound(end_sequence));
  checkpoint_.advance(end.records, 0);
  for (; !marks_.empty() && marks_.front().records <= end.records; marks_.pop_front()) {
    at_position_ = marks_.front();
  }
  return {.position = checkpoint_.position(), .at = at_position_};
}

void SourceReader::defer_ack(Value message_id) { acks_.add(ack_schema_, {message_id}); }

bool SourceReader::release_acks() {
  const std::vector<Tuple> acks = std::exchange(acks_.tuples(), {});
  for (const Tuple& ack : acks) spout_.ack(ack[0]);
  // The first entry of `numbers_` is that of the first record which is not committed.
  spout_.processed(std::min(numbers_.begin()->second, next_sequence()));
  return !acks.empty();
}

}  // namespace freshet::transactional
