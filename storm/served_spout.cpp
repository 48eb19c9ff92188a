#include <freshet/storm/served_spout.hpp>

#include <deque>
#include <map>
#include <optional>
#include <utility>

#include <freshet/operators/multilang/protocol/messages.hpp>
#include <freshet/topology/forwarding_context.hpp>

namespace freshet::storm {
namespace {

using namespace multilang;

/// One `next` may pass `topology.max.spout.pending` by this much.
constexpr std::size_t tuples_per_next = 100;
constexpr std::size_t queue_bytes = std::size_t{256} * 1024;

class Stage final : public ForwardingContext<SpoutContext> {
 public:
  Stage(SpoutContext& outer, const Host& host)
      : ForwardingContext{outer}, outer_{outer}, task_{host.task(outer.task().state_dir)} {}

  [[nodiscard]] const TaskInfo& task() const override { return task_; }
  [[nodiscard]] Checkpoint& checkpoint() override { return outer_.checkpoint(); }
  void withhold_from(std::uint64_t sequence) override { outer_.withhold_from(sequence); }
  [[nodiscard]] std::size_t buffer_bytes() const override { return outer_.buffer_bytes(); }

 private:
  SpoutContext& outer_;
  TaskInfo task_;
};

class ServedSpout final : public Spout {
 public:
  ServedSpout(std::shared_ptr<Host> host, std::unique_ptr<Spout> spout)
      : host_{std::move(host)}, spout_{std::move(spout)} {}

  [[nodiscard]] SpoutDeclaration declare() const override { return spout_->declare(); }
  void open(SpoutContext& context) override { spout_->open(stage_.emplace(context, *host_)); }
  Next next(SpoutEmitter& out) override { return spout_->next(out); }
  void ack(Value message_id) override { spout_->ack(message_id); }
  void fail(Value message_id) override { spout_->fail(message_id); }
  void processed(std::uint64_t sequence) override { spout_->processed(sequence); }
  void rewound() override { spout_->rewound(); }
  void describe(const Tuple& record, DeadLetter& letter) const override {
    spout_->describe(record, letter);
  }
  void close() override { spout_->close(); }

 private:
  std::shared_ptr<Host> host_;
  std::optional<Stage> stage_;
  std::unique_ptr<Spout> spout_;
};

/// Answers the commands of Storm's `ShellSpout`.
class HostOutput final : public Bolt {
 public:
  explicit HostOutput(std::shared_ptr<Host> host) : host_{std::move(host)} {}

  void prepare(BoltContext& context) override {
    context_ = &context;
    host_->channel().on_input([this, post = context.poster()] { post([this] { answer(); }); });
  }

  void execute(const Tuple& input, Emitter& out) override {
    values_.clear();
    append_values(values_, input.values(), Nested::as_text);
    Emit emit{.id = std::to_string(++last_id_), .receipt = out.hold()};
    const bool tracked = input.origin().source != Origin::no_source;
    append_emit(emit.message, input.stream(), values_, {}, tracked ? Value{emit.id} : Value{});
    queued_bytes_ += emit.message.size();
    queue_.push_back(std::move(emit));
    context_->set_full(queued_bytes_ >= queue_bytes);
  }

  void rewound() override {
    while (!queue_.empty() && queue_.front().receipt.stale()) dequeue();
    std::erase_if(emitted_, [](const auto& entry) { return entry.second.stale(); });
  }

 private:
  struct Emit {
    std::string id;
    std::string message;
    Receipt receipt;
  };

  void answer() {
    Channel& channel = host_->channel();
    while (const std::optional<Channel::Received> received = channel.receive()) {
      const Message message = Message::read(received->json.value_or(JsonView{}));
      if (message.command == Command::none) {
        throw ConfigError{"Storm sent no spout's command: declare this with a ShellSpout"};
      }
      answer_.clear();
      if (message.command == Command::next) emit_some();
      if (message.command == Command::ack || message.command == Command::fail) settle(message);
      append_command(answer_, Command::sync);
      channel.send(answer_);
    }
    if (channel.ended()) host_->leave();
  }

  void emit_some() {
    for (std::size_t count = 0; count < tuples_per_next && !queue_.empty(); ++count) {
      Emit emit = dequeue();
      answer_ += emit.message;
      if (emit.receipt.origin().source == Origin::no_source) {
        emit.receipt.ack();
      } else {
        emitted_.emplace(std::move(emit.id), std::move(emit.receipt));
      }
    }
  }

  void settle(const Message& message) {
    auto held = emitted_.extract(message.id.as_text());
    if (!held) return;  // from before a rewind
    message.command == Command::ack ? held.mapped().ack() : held.mapped().fail("Storm failed it");
  }

  Emit dequeue() {
    Emit emit = std::move(queue_.front());
    queue_.pop_front();
    queued_bytes_ -= emit.message.size();
    context_->set_full(queued_bytes_ >= queue_bytes);
    return emit;
  }

  std::shared_ptr<Host> host_;
  BoltContext* context_ = nullptr;
  std::deque<Emit> queue_;
  std::size_t queued_bytes_ = 0;
  std::map<std::string, Receipt> emitted_;
  std::uint64_t last_id_ = 0;
  std::string values_;
  std::string answer_;
};

}  // namespace

void add_served_spout(TopologyBuilder& builder, const std::shared_ptr<Host>& host,
                      const std::function<std::unique_ptr<Spout>()>& make) {
  const SpoutDeclaration declaration = make()->declare();
  host->check_outputs(declaration.fields, declaration.streams);
  builder.add_spout("spout", [host, make] { return std::make_unique<ServedSpout>(host, make()); });
  // On a thread of its own, it answers Storm in time even while the spout blocks.
  BoltSpec& output = builder.bolt<HostOutput>("storm", host).own_thread().from("spout");
  for (const auto& [stream, fields] : declaration.streams) {
    if (stream != dead_letter_stream) output.from({"spout", stream});
  }
}

void idle_until_the_host_goes(Host& host) {
  std::string sync;
  append_command(sync, Command::sync);
  while (host.channel().receive_by(Clock::time_point::max())) host.channel().send(sync);
}

}  // namespace freshet::storm
