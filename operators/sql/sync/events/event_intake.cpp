#include <freshet/operators/sql/sync/events/event_intake.hpp>

#include <bit>
#include <utility>

#include <freshet/topology/log.hpp>

namespace freshet::sql::syncing {
namespace {

constexpr std::size_t most_events = 2000;
constexpr std::size_t most_bytes = std::size_t{2} << 20U;
/// One is served while the next waits.
constexpr std::size_t most_requests = 2;

}  // namespace

/// Holds the inner checkpoint, which is stored as a part of the outer one.
class EventIntake::Store final : public CheckpointStore {
 public:
  std::optional<Json> load(const std::string& /*key*/) override { return state; }
  void save(const std::string& /*key*/, JsonView latest) override { state = Json{latest}; }
  void erase(const std::string& /*key*/) override { state.reset(); }

  std::optional<Json> state;
};

EventIntake::EventIntake(std::unique_ptr<Spout> spout, SpoutContext& outer,
                         std::optional<Json> state)
    : ForwardingContext{outer},
      spout_{std::move(spout)},
      buffer_bytes_{outer.buffer_bytes()},
      schema_{Schema::intern({"events", std::string{default_stream}, spout_->declare().fields})},
      store_{std::make_shared<Store>()} {
  if (!schema_.fields.position("source")) {
    throw ConfigError{R"(the spout of change events must emit the field "source")"};
  }
  store_->state = std::move(state);
  spout_->open(*this);
}

EventIntake::~EventIntake() {
  try {
    for (const Pending& event : pending_) {
      if (!event.id.is_null()) spout_->fail(event.id);
    }
    spout_->close();
  } catch (const std::exception& error) {
    log::warn("{}: cannot close the source of change events: {}", task().component, error.what());
  }
}

Next EventIntake::pass_on(Handoff& handoff) {
  if (handoff.open_requests() >= most_requests) return Next::asleep;
  const Next next = finished_ ? Next::finished : gather();
  finished_ = next == Next::finished;
  if (next_sequence() > passed_on_) {
    gathered_.events_end = passed_on_ = next_sequence();
    gathered_bytes_ = 0;
    handoff.request(std::exchange(gathered_, {}));
  } else if (pending_.empty()) {
    ack_first(acked_);  // the position can move with no event, as when a file is rotated
  }
  return next;
}

Next EventIntake::gather() {
  if (paused_until_ && now() < *paused_until_) return Next::idle;
  try {
    Next next = Next::more;
    for (std::size_t calls = 0; next == Next::more && calls < most_events; ++calls) {
      if (gathered_.events.size() >= most_events || gathered_bytes_ >= most_bytes) break;
      next = spout_->next(*this);
    }
    if (std::exchange(paused_until_, std::nullopt)) set_waiting({});
    outage_pause_.reset();
    return next;
  } catch (const Unavailable& outage) {
    paused_until_ = now() + outage_pause_.next();
    set_waiting(outage.what());
    return Next::idle;
  }
}

void EventIntake::ack_first(std::uint64_t count) {
  for (; acked_ < count; ++acked_, pending_.pop_front()) {
    if (const Value id = pending_.front().id; !id.is_null()) spout_->ack(id);
  }
  if (!checkpoint_) return;
  checkpoint_->advance(acked_, 0);
  finished_&& pending_.empty() ? checkpoint_->finish() : checkpoint_->save();
}

const std::optional<Json>& EventIntake::state() const { return store_->state; }

Checkpoint& EventIntake::checkpoint() {
  if (!checkpoint_) checkpoint_.emplace(store_, "events", [this] { return next_sequence(); });
  return *checkpoint_;
}

void EventIntake::withhold_from(std::uint64_t /*sequence*/) {
  throw ConfigError{"a spout of change events cannot withhold acks"};
}

void EventIntake::keep(Value message_id) {
  Pending& event = pending_.emplace_back(message_id);
  if (!message_id.borrows()) return;
  event.data = std::make_unique<const std::string>(message_id.data());
  event.id = message_id.moved_by(std::bit_cast<std::uintptr_t>(event.data->data()) -
                                 std::bit_cast<std::uintptr_t>(message_id.data().data()));
}

void EventIntake::send(Values values, const SpoutEmitOptions& options) {
  keep(options.message_id);
  if (options.stream != default_stream || options.signal) return;
  const Record event = reader_.read(Tuple{schema_, values.data()});
  gathered_bytes_ += event.source.data().size();
  if (event.source.is_null()) {
    // A tombstone. Debezium's follows an event that says more, and its key is no id.
    const std::string id = event.id.is_null() ? "" : event.id.to_string();
    if (!id.empty() && !id.starts_with('{')) gathered_.ids.push_back(id);
  } else if (event.source.kind() == Value::Kind::json) {
    gathered_.events.emplace_back(event.source.as_json());
  } else if (auto json = Json::try_parse(event.source.data())) {
    gathered_.events.push_back(*std::move(json));
  } else {
    gathered_.unfit.add_unfit({}, json.error(), event.source.data());
  }
}

void EventIntake::reject(DeadLetter letter, Value message_id) {
  keep(message_id);
  gathered_bytes_ += letter.original.size();
  gathered_.unfit.add_unfit({}, letter.reason, letter.original);
}

}  // namespace freshet::sql::syncing
