#include <freshet/operators/multilang/shell_spout.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <freshet/operators/multilang/shell/child.hpp>

namespace freshet {
namespace {

using namespace multilang;
using namespace std::chrono_literals;

constexpr std::size_t messages_per_turn = 256;
/// For the last acks to reach the child.
constexpr auto parting_patience = 4s;

}  // namespace

class ShellSpout::Task {
 public:
  Task(ShellSpout& spout, SpoutContext& context)
      : spout_{spout},
        context_{context},
        surroundings_{context, spout.shell_},
        seed_{Value{context.task().component}.hash(
            Value{context.task().topology}.hash(context.task().index))},
        child_{context,
               spout.shell_,
               surroundings_.handshake(),
               {.on_input = [this] { has_news_ = true; },
                .on_ready = [this] { activate(); },
                .on_lost = [this](const std::string& /*reason*/) { forget(); },
                // What the task has no room to read yet is no silence of the child's.
                .on_pulse = [this] { return unanswered_ > 0 && !has_news_; }}} {}

  Next next(SpoutEmitter& out) {
    for (std::size_t count = 0; has_news_; ++count) {
      if (count == messages_per_turn) return Next::more;
      const std::optional<Message> message = child_.receive();
      has_news_ = message.has_value();
      try {
        if (message) handle(*message, out);
      } catch (const BadRecord& error) {
        if (out.next_sequence() == 0) {
          throw ConfigError{std::format("its child's first tuple does not fit: {}", error.what())};
        }
        child_.restart(std::format("broke the protocol: {}", error.what()));
      }
    }
    context_.set_waiting(child_.absence());
    if (child_.ready() && unanswered_ == 0) {
      if (const std::optional<Next> rest = pause_after_an_empty_answer()) return *rest;
      command(Command::next, "");
      asked_ = true;
      emitted_ = false;
    }
    send();
    return Next::asleep;
  }

  /// `message_id` is the child's own, after the number of the child that gave it.
  void settle(Command verdict, std::string_view message_id) {
    --unsettled_;
    if (!message_id.starts_with(life_) || !child_.ready()) return;
    if (verdict == Command::ack) child_.note_progress();
    // `next` is not called during a drain, or while the topology is full.
    if (outgoing_.empty()) child_.after({}, [this] { send(); });
    command(verdict, JsonView::trusted(message_id.substr(life_.size())));
    quiet_since_.reset();
  }

  void close() {
    if (!child_.ready()) return;
    command(Command::deactivate, "");
    send();
    // What it emits now is never acked, so it will emit that again.
    const Clock::time_point deadline = Clock::now() + parting_patience;
    while (unanswered_ > 0 && Clock::now() < deadline) {
      const std::optional<Message> message = child_.receive(deadline);
      if (!message) break;
      if (message->command == Command::sync) --unanswered_;
      if (message->command == Command::emit && message->wants_task_ids()) {
        append_task_ids(outgoing_, {});
        send();
      }
    }
  }

 private:
  void activate() {
    life_ = std::format("{} ", ++lives_);
    command(Command::activate, "");
  }

  void forget() {
    outgoing_.clear();
    unanswered_ = 0;
    asked_ = false;
    quiet_since_.reset();
  }

  void command(Command name, Value id) {
    append_command(outgoing_, name, id);
    ++unanswered_;
  }

  void send() {
    child_.send(outgoing_);
    outgoing_.clear();
  }

  std::optional<Next> pause_after_an_empty_answer() {
    if (!std::exchange(asked_, false) || emitted_) return std::nullopt;
    const Clock::time_point now = context_.now();
    if (unsettled_ > 0 || !quiet_since_) quiet_since_ = now;
    const auto& quiet = spout_.options_.finish_when_quiet;
    return quiet && unsettled_ == 0 && now - *quiet_since_ >= *quiet ? Next::finished : Next::idle;
  }

  void handle(const Message& message, SpoutEmitter& out) {
    if (message.command == Command::sync) {
      // After an error, pystorm sends one that nobody asked for.
      unanswered_ -= std::min<std::size_t>(unanswered_, 1);
    } else if (message.command == Command::emit) {
      pass_on(message, out);
    } else {
      throw BadRecord{"a spout cannot ack or fail"};
    }
  }

  void pass_on(const Message& message, SpoutEmitter& out) {
    const Surroundings::Emit emit = surroundings_.read_emit(message);
    SpoutEmitOptions options{.stream = emit.stream, .task = emit.task};
    if (message.id.is_null()) {
      options.key = {.high = run_.high + out.next_sequence(), .low = run_.low};
      child_.note_progress();
    } else {
      // With the content, since many spouts count their ids from 0 again when they restart.
      options.key = key_of_content(emit.values, Value{message.id}.hash(seed_));
      options.message_id = message_id_.assign(life_).append(message.id.text());
      if (spout_.options_.replay != Replay::never) ++unsettled_;
    }
    spout_.from_child(emit.values, options, out);
    if (message.wants_task_ids()) surroundings_.append_receivers(outgoing_, emit);
    emitted_ = true;
    quiet_since_.reset();
  }

  ShellSpout& spout_;
  SpoutContext& context_;
  Surroundings surroundings_;
  std::uint64_t seed_;
  RecordKey run_ = RecordKey::random();
  std::size_t lives_ = 0;
  std::string life_;
  std::string message_id_;
  std::string outgoing_;

  bool has_news_ = false;
  std::size_t unanswered_ = 0;  // commands
  std::size_t unsettled_ = 0;   // records
  bool asked_ = false;
  bool emitted_ = false;  // since it was last asked
  std::optional<Clock::time_point> quiet_since_;
  Child child_;
};

ShellSpout::ShellSpout(ShellOptions shell, ShellSpoutOptions options)
    : shell_{std::move(shell)}, options_{options} {
  shell_.check();
}

ShellSpout::~ShellSpout() = default;

SpoutDeclaration ShellSpout::declare() const {
  return {.fields = shell_.fields, .streams = shell_.streams, .replay = options_.replay};
}

void ShellSpout::open(SpoutContext& context) { task_ = std::make_unique<Task>(*this, context); }
Next ShellSpout::next(SpoutEmitter& out) { return task_->next(out); }
void ShellSpout::ack(Value message_id) { task_->settle(Command::ack, message_id.as_text()); }
void ShellSpout::fail(Value message_id) { task_->settle(Command::fail, message_id.as_text()); }

void ShellSpout::close() { std::exchange(task_, nullptr)->close(); }

void ShellSpout::from_child(Values values, const SpoutEmitOptions& options, SpoutEmitter& out) {
  out.emit(values, options);
}

}  // namespace freshet
