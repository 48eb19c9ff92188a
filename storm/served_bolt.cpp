#include <freshet/storm/served_bolt.hpp>

#include <algorithm>
#include <format>
#include <optional>
#include <utility>
#include <vector>

#include <freshet/storm/host_input.hpp>
#include <freshet/topology/forwarding_context.hpp>

namespace freshet::storm {
namespace {

BoltInputs inputs_of(const Host& host) {
  BoltInputs inputs{.bolt = host.handshake().component};
  for (const multilang::Handshake::Link& source : host.handshake().sources) {
    inputs.subscriptions.push_back(
        {.schema = &Schema::intern({source.component, source.stream, source.fields})});
  }
  return inputs;
}

/// What the served bolt sees. Receipts are the runtime's own; only emits take another way.
class Stage final : public ForwardingContext<BoltContext>, public Emitter {
 public:
  Stage(BoltContext& outer, Host& host, const BoltDeclaration& declaration)
      : ForwardingContext{outer},
        outer_{outer},
        host_{host},
        task_{host.task(outer.task().state_dir)},
        inputs_{inputs_of(host)},
        outputs_{task_.component, declaration.fields, declaration.streams} {}

  [[nodiscard]] const TaskInfo& task() const override { return task_; }
  [[nodiscard]] Emitter& emitter() override { return *this; }
  [[nodiscard]] const BoltInputs& inputs() const override { return inputs_; }
  void set_full(bool full) override { outer_.set_full(full); }
  [[nodiscard]] std::uint64_t acked_prefix(std::uint32_t source) const override {
    return outer_.acked_prefix(source);
  }
  [[nodiscard]] Receipt hold() override { return outer_.emitter().hold(); }
  void reject_withheld(const Receipt& signal, std::uint64_t sequence,
                       std::string_view reason) override {
    outer_.emitter().reject_withheld(signal, sequence, reason);
  }

  void execute(Bolt& bolt, const Tuple& input, bool keyed) {
    const auto source = std::ranges::find(outer_.inputs().subscriptions, &input.schema(),
                                          &BoltInputs::Subscription::schema) -
                        outer_.inputs().subscriptions.begin();
    values_.resize(input.size());
    for (std::size_t at = 0; Value& value : values_) value = input[at++];
    Origin origin = input.origin();
    if (!keyed) origin.key = {};
    const auto leave = [](std::optional<Origin>* executing) { executing->reset(); };
    const std::unique_ptr<std::optional<Origin>, decltype(leave)> scope{&(executing_ = origin)};
    bolt.execute(Tuple{*inputs_.subscriptions.begin()[source].schema, values_.data(), origin},
                 *this);
  }

 private:
  void send(Values values) override { send(values, {}); }

  void send(Values values, const EmitOptions& options) override {
    std::ignore = outputs_.checked_position(options.stream, values);
    if (options.task) {
      throw ConfigError{"a direct emit from a child ends Storm's worker: use another grouping"};
    }
    anchors_.clear();
    if (options.anchors.empty() && executing_) anchors_.push_back(*executing_);
    for (const Receipt& anchor : options.anchors) {
      if (!anchor) throw_settled_anchor(task_.component);
      anchors_.push_back(anchor.origin());
    }
    host_.emit(options.stream, values, anchors_);
  }

  // It issues no receipts, so none comes back to it.
  void settle(const Receipt& /*receipt*/, Receipt::Outcome /*outcome*/, std::string_view /*reason*/,
              std::string_view /*content*/) noexcept override {}
  [[nodiscard]] bool is_stale(const Receipt& receipt) const override { return receipt.stale(); }

  BoltContext& outer_;
  Host& host_;
  TaskInfo task_;
  BoltInputs inputs_;
  Outputs outputs_;
  std::vector<Value> values_;
  std::optional<Origin> executing_;
  std::vector<Origin> anchors_;
};

class ServedBolt final : public Bolt {
 public:
  ServedBolt(std::shared_ptr<Host> host, std::unique_ptr<Bolt> bolt, bool keyed)
      : host_{std::move(host)}, bolt_{std::move(bolt)}, keyed_{keyed} {}

  void check(const BoltInputs& /*inputs*/) const override {
    const BoltDeclaration declaration = bolt_->declare();
    host_->check_outputs(declaration.fields, declaration.streams);
    bolt_->check(inputs_of(*host_));
  }
  void prepare(BoltContext& context) override {
    bolt_->prepare(stage_.emplace(context, *host_, bolt_->declare()));
  }
  void execute(const Tuple& input, Emitter& /*out*/) override {
    stage_->execute(*bolt_, input, keyed_);
  }
  void idle(Emitter& /*out*/) override { bolt_->idle(*stage_); }
  void flush(Emitter& /*out*/) override { bolt_->flush(*stage_); }
  void rewound() override { bolt_->rewound(); }
  void cleanup() override { bolt_->cleanup(); }

 private:
  std::shared_ptr<Host> host_;
  std::optional<Stage> stage_;
  std::unique_ptr<Bolt> bolt_;
  bool keyed_;
};

}  // namespace

void add_served_bolt(TopologyBuilder& builder, const std::shared_ptr<Host>& host,
                     std::function<std::unique_ptr<Bolt>()> make, bool keyed) {
  const std::size_t sources = host->handshake().sources.size();
  if (sources == 0) {
    throw ConfigError{std::format("Storm's {:?} has no input: declare it as a bolt, with a stream",
                                  host->handshake().component)};
  }
  builder.spout<HostInput>("storm", host);
  BoltSpec& bolt = builder.add_bolt("bolt", [host, make = std::move(make), keyed] {
    return std::make_unique<ServedBolt>(host, make(), keyed);
  });
  for (std::size_t source = 0; source < sources; ++source) {
    bolt.from({"storm", std::to_string(source)});
  }
}

}  // namespace freshet::storm
