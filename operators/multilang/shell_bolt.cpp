#include <freshet/operators/multilang/shell_bolt.hpp>

#include <algorithm>
#include <charconv>
#include <format>
#include <utility>
#include <vector>

#include <freshet/operators/multilang/shell/child.hpp>
#include <freshet/operators/multilang/shell/docket.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet {
namespace {

using namespace multilang;

constexpr std::size_t messages_per_turn = 1024;
constexpr int pulses_per_timeout = Child::pulses_per_timeout;
constexpr std::chrono::milliseconds pause_length{2};
/// Well below the runtime's timeout for held tuples, which a stated wait suspends.
constexpr std::chrono::seconds look_period{2};
/// Tuples are numbered from 1, so a tick's id is none of theirs.
constexpr std::string_view tick_id = "0";

std::uint64_t number_in(JsonView id) {
  std::string_view digits = id.text();
  if (id.type() == JsonView::Type::string) digits = digits.substr(1, digits.size() - 2);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error == std::errc{} && end == digits.end()) return number;
  throw BadRecord{std::format("no tuple had the id {:.40}", id.text())};
}

}  // namespace

/// Joins the docket to the child and to the task's context.
class ShellBolt::Task {
 public:
  Task(ShellBolt& bolt, BoltContext& context)
      : bolt_{bolt},
        context_{context},
        surroundings_{context, bolt.shell_},
        docket_{bolt.options_.max_pending},
        child_{context,
               bolt.shell_,
               handshake(),
               {.on_input = [this] { listen(); },
                .on_ready = [this] { heartbeat_is_out_ = false; },
                .on_lost = [this](const std::string& reason) { lost(reason); },
                .on_pulse = [this] { return pulse(); }}} {
    context.every(look_period, [this] { look_for_slowness(); });
    if (bolt.options_.tick_period.count() > 0) {
      context.every(bolt.options_.tick_period, [this] { tick(); });
    }
  }

  void execute(const Tuple& input, Emitter& out) {
    std::string values;
    bolt_.to_child(input, values);
    if (values.size() > bolt_.shell_.max_message_bytes) {
      throw BadRecord{std::format("the tuple has {} bytes as JSON, and the limit for a child is {}",
                                  values.size(), bolt_.shell_.max_message_bytes)};
    }
    docket_.add({.tuple = input, .values = std::move(values), .receipt = out.hold()});
    step_soon();
  }

  void rewound() {
    docket_.drop_stale();
    step_soon();
  }

 private:
  /// The tuples of one round go out in one write.
  void step_soon() {
    if (!std::exchange(step_is_due_, true)) context_.after({}, [this] { step(); });
    context_.set_full(docket_.full());
  }

  /// Sends what may go, and tells the runtime how things stand.
  void step() {
    step_is_due_ = false;
    while (Docket::Entry* const entry = child_.ready() ? docket_.take_next() : nullptr) {
      const Tuple& tuple = entry->tuple;
      if (entry->values.empty()) {
        ack(*entry);
        continue;
      }
      append_tuple(outgoing_, std::to_string(entry->id), tuple.component(), tuple.stream(),
                   storm_task(tuple.sender()), entry->values);
    }
    child_.send(outgoing_);
    outgoing_.clear();
    context_.set_full(docket_.full());
    is_slow_ = is_slow_ && docket_.oldest_in_flight();
    context_.set_waiting(child_.ready() && is_slow_ ? "its child is slow to ack"
                                                    : child_.absence());
  }

  Handshake handshake() {
    Handshake handshake = surroundings_.handshake();
    for (const auto& [schema, grouping] : context_.inputs().subscriptions) {
      handshake.sources.push_back({.component = schema->component,
                                   .stream = schema->stream,
                                   .fields = bolt_.fields_for_child(*schema),
                                   .grouping = grouping});
    }
    if (const std::chrono::duration<double> period = bolt_.options_.tick_period;
        period.count() > 0) {
      handshake.conf = Json{JsonObject{handshake.conf}.set(
          "topology.tick.tuple.freq.secs", JsonView::trusted(std::format("{}", period.count())))};
    }
    return handshake;
  }

  /// A child that is not read blocks on its output, which is its back-pressure.
  bool pauses() {
    if (paused_ || !surroundings_.is_held_up()) return paused_;
    context_.after(pause_length, [this] {
      paused_ = false;
      listen();
    });
    return paused_ = true;
  }

  void listen() {
    std::size_t count = 0;
    for (; count < messages_per_turn && !pauses(); ++count) {
      const std::optional<Message> message = child_.receive();
      if (!message) break;
      try {
        handle(*message);
      } catch (const BadRecord& error) {
        child_.restart(std::format("broke the protocol: {}", error.what()));
      }
    }
    if (count == messages_per_turn) context_.poster()([this] { listen(); });
    step();
  }

  void handle(const Message& message) {
    if (message.command == Command::emit) return pass_on(message);
    if (message.command == Command::sync) {
      heartbeat_is_out_ = false;
      return;
    }
    // A tick, or a tuple that it has settled before.
    Docket::Entry* const entry = docket_.find(number_in(message.id));
    if (entry == nullptr) return;
    const std::string error = child_.take_error();
    if (message.command == Command::ack) {
      child_.note_progress();
      ack(*entry);
    } else {
      docket_.failed(*entry,
                     std::format("its child failed it{}{}", error.empty() ? "" : ": ", error));
    }
  }

  void ack(Docket::Entry& entry) {
    if (!entry.has_output && entry.matters()) {
      bolt_.without_output(entry.tuple, entry.receipt, context_.emitter());
    }
    docket_.acked(entry);
  }

  void pass_on(const Message& message) {
    const Surroundings::Emit emit = surroundings_.read_emit(message);
    find_anchors(message.anchors);
    const bool had_anchors = !anchors_.empty();
    std::erase_if(anchors_, [](const Docket::Entry* anchor) { return !anchor->matters(); });
    if (!had_anchors || !anchors_.empty()) emit_anchored(emit);
    if (message.wants_task_ids()) surroundings_.append_receivers(outgoing_, emit);
  }

  void find_anchors(JsonView ids) {
    anchors_.clear();
    if (ids.is_null()) return;
    for (const JsonView id :
         ids.type() == JsonView::Type::array ? ids.elements() : std::vector{ids}) {
      const std::uint64_t number = number_in(id);
      if (number == 0) continue;
      Docket::Entry* const entry = docket_.find(number);
      if (entry == nullptr) throw BadRecord{"it anchored to a tuple that it had acked or failed"};
      anchors_.push_back(entry);
    }
    std::ranges::sort(anchors_, {}, &Docket::Entry::id);
    anchors_.erase(std::ranges::unique(anchors_).begin(), anchors_.end());
  }

  void emit_anchored(const Surroundings::Emit& emit) {
    // An emit takes its anchors side by side.
    receipts_.clear();
    for (Docket::Entry* anchor : anchors_) receipts_.push_back(std::move(anchor->receipt));
    try {
      bolt_.from_child(emit.values, anchors_.empty() ? nullptr : &anchors_.back()->tuple,
                       {.stream = emit.stream, .anchors = receipts_, .task = emit.task},
                       context_.emitter());
    } catch (const BadRecord& error) {
      if (anchors_.empty()) throw;
      receipts_.back().reject(error.what(), anchors_.back()->tuple.to_json().text());
    }
    for (std::size_t at = 0; Docket::Entry* anchor : anchors_) {
      anchor->receipt = std::move(receipts_[at++]);
      anchor->has_output = true;
    }
  }

  void lost(const std::string& reason) {
    outgoing_.clear();
    docket_.lost(reason);
    step();
  }

  void tick() {
    if (!child_.ready() || paused_) return;
    const std::chrono::duration<double> period = bolt_.options_.tick_period;
    append_tuple(outgoing_, tick_id, system_component, tick_stream, system_task,
                 std::format("[{}]", period.count()));
    step();
  }

  void look_for_slowness() {
    const std::optional<std::uint64_t> oldest = docket_.oldest_in_flight();
    is_slow_ = oldest && *oldest <= last_id_at_look_;
    last_id_at_look_ = docket_.last_id();
    step();
  }

  bool pulse() {
    if (paused_) return false;
    const std::optional<std::uint64_t> oldest = docket_.oldest_in_flight();
    oldest_pulses_ = std::exchange(oldest_, oldest) == oldest && oldest ? oldest_pulses_ + 1 : 0;
    if (oldest_pulses_ == 0) sent_with_oldest_ = docket_.last_id();
    fruitless_pulses_ = docket_.fruitless().empty() ? 0 : fruitless_pulses_ + 1;
    if (fruitless_pulses_ > 2 * pulses_per_timeout) {
      throw FatalError{
          std::format("its child has not got through a single tuple: {}", docket_.fruitless())};
    }
    // A child that answers heartbeats but not a lone tuple may be waiting to fill a batch.
    if (docket_.is_isolating_from_others() && !heartbeat_is_out_ &&
        oldest_pulses_ == pulses_per_timeout / 2) {
      docket_.stop_isolating();
    }
    if (oldest_pulses_ > pulses_per_timeout) {
      const std::string fault =
          std::format("neither acked nor failed a tuple for {:g} s",
                      std::chrono::duration<double>{bolt_.shell_.timeout}.count());
      if (!docket_.overdue(sent_with_oldest_, "its child " + fault)) child_.restart(fault);
    }
    if (child_.ready() && !std::exchange(heartbeat_is_out_, true)) {
      append_tuple(outgoing_, tick_id, {}, heartbeat_stream, system_task, "[]");
    }
    step();
    return true;
  }

  ShellBolt& bolt_;
  BoltContext& context_;
  Surroundings surroundings_;
  Docket docket_;
  std::string outgoing_;
  bool step_is_due_ = false;
  std::vector<Docket::Entry*> anchors_;
  std::vector<Receipt> receipts_;

  bool heartbeat_is_out_ = false;
  std::optional<std::uint64_t> oldest_;
  std::uint64_t sent_with_oldest_ = 0;  // the last tuple that was out when it became that
  int oldest_pulses_ = 0;               // for which that tuple has been the oldest
  std::uint64_t last_id_at_look_ = 0;
  bool is_slow_ = false;  // a tuple has been out from one look to the next
  bool paused_ = false;
  int fruitless_pulses_ = 0;  // for which the docket has been so
  Child child_;
};

ShellBolt::ShellBolt(ShellOptions shell, ShellBoltOptions options)
    : shell_{std::move(shell)}, options_{options} {}

ShellBolt::~ShellBolt() = default;

BoltDeclaration ShellBolt::declare() const {
  return {.fields = shell_.fields, .streams = shell_.streams};
}

void ShellBolt::check(const BoltInputs& /*inputs*/) const {
  shell_.check();
  if (options_.max_pending == 0) throw ConfigError{"max_pending must be at least 1"};
  if (options_.tick_period.count() < 0) throw ConfigError{"tick_period must not be negative"};
}

void ShellBolt::prepare(BoltContext& context) { task_ = std::make_unique<Task>(*this, context); }
void ShellBolt::execute(const Tuple& input, Emitter& out) { task_->execute(input, out); }
void ShellBolt::rewound() { task_->rewound(); }
void ShellBolt::cleanup() { task_.reset(); }

void ShellBolt::to_child(const Tuple& input, std::string& array) {
  append_values(array, input.values(), Nested::as_json);
}

void ShellBolt::from_child(Values values, const Tuple* /*anchor*/, const EmitOptions& options,
                           Emitter& out) {
  out.emit(values, options);
}

}  // namespace freshet
