#include <algorithm>
#include <array>
#include <deque>
#include <format>
#include <utility>

#include <freshet/cli/connectors/multilang/multilang.hpp>
#include <freshet/cli/connectors/multilang/record_shape.hpp>
#include <freshet/storm/host_input.hpp>

namespace freshet::cli {
namespace {

using storm::Host;

constexpr std::string_view needs_storm =
    "a pipeline with a storm step runs only under Storm: give freshet storm-bolt FILE as the "
    "command of a ShellBolt";
constexpr std::string_view id_advice =
    "so a replay would double the document: emit an id, give the sink an id_field, or give the "
    "source content_ids: true if equal tuples are one document";

/// Stands in where there is no host, so that the pipeline can be checked.
class Absent final : public Spout {
 public:
  [[nodiscard]] SpoutDeclaration declare() const override { return {.fields = record_fields()}; }
  Next next(SpoutEmitter& /*out*/) override { throw ConfigError{std::string{needs_storm}}; }
};

class RecordInput final : public storm::HostInput {
 public:
  struct Rules {
    bool needs_ids;
    bool has_transforms;
  };

  RecordInput(const std::shared_ptr<Host>& host, Rules rules) : HostInput{host}, rules_{rules} {
    for (const multilang::Handshake::Link& source : host->handshake().sources) {
      if (rules.needs_ids && !source.fields.position("id")) {
        throw ConfigError{std::format("{:?} emits {}, with no id, {}", source.component,
                                      source.fields.to_string(), id_advice)};
      }
      const bool has_source = source.fields.position("source").has_value();
      sources_.emplace_back(RecordMaker{source.fields},
                            has_source ? source.fields.position("params") : std::nullopt);
    }
  }

  [[nodiscard]] SpoutDeclaration declare() const override {
    Fields fields = record_fields();
    fields.emplace_back("params");
    return {.fields = std::move(fields)};
  }
  void describe(const Tuple& record, DeadLetter& letter) const override {
    describe_record(record, letter);
  }

 private:
  struct Source {
    RecordMaker records;
    std::optional<std::size_t> params;
  };

  void deliver(std::size_t source, Values values, SpoutEmitOptions options,
               SpoutEmitter& out) override {
    auto& [records, params_position] = sources_[source];
    const Record record = records.make(values);
    if (rules_.needs_ids && record.id.is_null()) {
      throw BadRecord{std::format("the id is null, {}", id_advice)};
    }
    const Value params = params_position ? values[*params_position] : Value{};
    if (rules_.has_transforms && !params.is_null() && params.data() != "{}") {
      throw BadRecord{"params do not pass through transforms: use the sink's keys instead"};
    }
    std::array<Value, Record::field_count + 1> all;
    *std::ranges::copy(record.values(), all.begin()).out = params;
    out.emit(all, options);
  }

  void reject(DeadLetter letter, SpoutEmitter& out) override {
    forbid_retry(letter);
    HostInput::reject(std::move(letter), out);
  }

  Rules rules_;
  std::deque<Source> sources_;
};

class StormSource final : public Source {
 public:
  explicit StormSource(std::shared_ptr<Host> host) : host_{std::move(host)} {}

  void declare(Options& add) override {
    add.boolean("content_ids", content_ids_, "A tuple without an id gets one from its content");
  }

  [[nodiscard]] bool gives_ids() const override { return true; }
  [[nodiscard]] bool names_indices() const override { return true; }

  [[nodiscard]] std::unique_ptr<Spout> make_spout(const SourceContext& context) const override {
    if (!host_) return std::make_unique<Absent>();
    return std::make_unique<RecordInput>(
        host_, RecordInput::Rules{.needs_ids = context.needs_ids && !content_ids_,
                                  .has_transforms = !context.transforms.empty()});
  }

 private:
  std::shared_ptr<Host> host_;
  bool content_ids_ = false;
};

/// Emits each record back into Storm, with the fields that Storm was told of.
class Emit final : public Bolt {
 public:
  Emit(std::shared_ptr<Host> host, std::string stream)
      : host_{std::move(host)}, stream_{std::move(stream)} {}

  void prepare(BoltContext& /*context*/) override {
    if (!host_) throw ConfigError{std::string{needs_storm}};
    const multilang::Handshake& handshake = host_->handshake();
    const auto declared = handshake.outputs.find(stream_);
    if (declared == handshake.outputs.end() || declared->second.empty()) {
      throw ConfigError{std::format(
          "Storm's {:?} declares no fields on stream {:?}: declare those that it is to emit, "
          "such as source and id",
          handshake.component, stream_)};
    }
    tuples_.emplace(declared->second);
  }

  void execute(const Tuple& input, Emitter& /*out*/) override {
    host_->emit(stream_, tuples_->make(reader_.read(input)), {&input.origin(), 1});
  }

 private:
  std::shared_ptr<Host> host_;
  std::string stream_;
  RecordReader reader_;
  std::optional<TupleMaker> tuples_;
};

class StormSink final : public Sink {
 public:
  explicit StormSink(std::shared_ptr<Host> host) : host_{std::move(host)} {}

  void declare(Options& add) override {
    add.text("stream", "NAME", stream_, "The stream that it emits on [default]");
  }
  [[nodiscard]] SinkNeeds needs() const override { return {.uses_cluster = false, .order = false}; }
  void attach(Flow& flow) const override {
    flow.add_bolt(
        [host = host_, stream = stream_] { return std::make_unique<Emit>(host, stream); });
  }

 private:
  std::shared_ptr<Host> host_;
  std::string stream_{default_stream};
};

}  // namespace

void add_storm_steps(Registry& registry, const std::shared_ptr<Host>& host) {
  registry.sources["storm"] = [host] { return std::make_unique<StormSource>(host); };
  registry.sinks["storm"] = [host] { return std::make_unique<StormSink>(host); };
}

}  // namespace freshet::cli
