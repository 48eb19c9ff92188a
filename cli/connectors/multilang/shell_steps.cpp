#include <utility>

#include <freshet/cli/connectors/multilang/multilang.hpp>
#include <freshet/cli/connectors/multilang/record_shape.hpp>
#include <freshet/operators/multilang/shell_bolt.hpp>
#include <freshet/operators/multilang/shell_spout.hpp>
#include <freshet/topology/outputs.hpp>

namespace freshet::cli {
namespace {

using Names = std::vector<std::string>;

Fields or_source(const Names& fields) { return fields.empty() ? Fields{"source"} : Fields{fields}; }

/// The keys that the source and the transform share.
class ShellKeys {
 public:
  void declare(Options& add) {
    add.text("command", "WORD", shell_.command, "The program, then each argument").required();
    add.text("fields", "FIELD", fields_, "Of the tuples that it emits [source]");
    add.path("directory", shell_.directory, "Where it runs [the working directory]");
    const auto read_variable = [this](const std::string& pair) {
      const std::size_t equals = pair.find('=');
      if (equals == std::string::npos) throw ConfigError{"it takes a map from names to values"};
      shell_.environment[pair.substr(0, equals)] = pair.substr(equals + 1);
    };
    add.parsed("environment", "NAME=VALUE", read_variable, "Variables for it").as_pairs('=');
    add.json("conf", shell_.conf, "What it gets as the topology's configuration");
    add.duration("timeout", shell_.timeout, "It is restarted if it hangs for this long [30s]");
    add.duration("start_timeout", shell_.start_timeout, "To answer the handshake [2m]");
    add.size("max_message_size", shell_.max_message_bytes, "In either direction [16MiB]");
  }

  [[nodiscard]] ShellOptions options() const {
    ShellOptions shell = shell_;
    shell.fields = or_source(fields_);
    return shell;
  }

  void validate() const {
    shell_.check();
    const Outputs refuses_repeated_names{"the command", or_source(fields_), {}};
  }

 private:
  ShellOptions shell_;
  Names fields_;
};

class RecordSpout final : public ShellSpout {
 public:
  RecordSpout(const ShellOptions& shell, ShellSpoutOptions options)
      : ShellSpout{shell, options}, fields_{shell.fields}, records_{shell.fields} {}

  [[nodiscard]] SpoutDeclaration declare() const override { return {.fields = record_fields()}; }
  void describe(const Tuple& record, DeadLetter& letter) const override {
    describe_record(record, letter);
  }

 private:
  void from_child(Values values, const SpoutEmitOptions& options, SpoutEmitter& out) override {
    try {
      out.emit(records_.make(values).values(), options);
    } catch (const BadRecord& error) {
      DeadLetter letter{.key = options.key, .reason = error.what()};
      const Schema schema{.fields = fields_};
      letter.set_original(Tuple{schema, values.data()}.to_json().text());
      forbid_retry(letter);
      out.reject(std::move(letter), options.message_id);
    }
  }

  Fields fields_;
  RecordMaker records_;
};

class ShellSource final : public Source {
 public:
  void declare(Options& add) override {
    keys_.declare(add);
    add.duration("quiet_period", quiet_period_,
                 "With --once, it has caught up when it emits nothing for this long [2s]");
  }
  void validate() const override { keys_.validate(); }

  [[nodiscard]] bool gives_ids() const override { return emits("id"); }
  [[nodiscard]] bool names_indices() const override { return emits("source") && emits("index"); }

  [[nodiscard]] std::unique_ptr<Spout> make_spout(const SourceContext& context) const override {
    ShellSpoutOptions options;
    if (context.once) options.finish_when_quiet = quiet_period_;
    return std::make_unique<RecordSpout>(keys_.options(), options);
  }
  void check(const SourceContext& /*context*/) const override {
    std::ignore = keys_.options().find_program();
  }

 private:
  [[nodiscard]] bool emits(std::string_view field) const {
    return keys_.options().fields.position(field).has_value();
  }

  ShellKeys keys_;
  std::chrono::milliseconds quiet_period_ = std::chrono::seconds{2};
};

class RecordBolt final : public ShellBolt {
 public:
  RecordBolt(const ShellOptions& shell, ShellBoltOptions options, Fields input, bool drops_delete)
      : ShellBolt{shell, options},
        input_{std::move(input)},
        tuples_{input_},
        records_{shell.fields},
        drops_delete_{drops_delete} {}

  [[nodiscard]] BoltDeclaration declare() const override { return {.fields = record_fields()}; }

 private:
  [[nodiscard]] Fields fields_for_child(const Schema& /*input*/) const override { return input_; }

  void to_child(const Tuple& input, std::string& array) override {
    const Record record = reader_.read(input);
    if (record.is_delete()) return;
    multilang::append_values(array, tuples_.make(record), multilang::Nested::as_json);
  }

  void without_output(const Tuple& input, Receipt& receipt, Emitter& out) override {
    Record record = reader_.read(input);
    if (drops_delete_) record.action = "delete";
    if (record.is_delete()) out.emit(record.values(), receipt);
  }

  void from_child(Values values, const Tuple* anchor, const EmitOptions& options,
                  Emitter& out) override {
    if (anchor == nullptr) {
      throw ConfigError{
          "the command emitted a tuple without an anchor, which a crash would lose: have it "
          "anchor each emit to its input"};
    }
    const Record record = reader_.read(*anchor);
    const Value document = records_.make(values, record.source.as_json()).source;
    out.emit(record.with_source(document).values(), options);
  }

  Fields input_;
  RecordReader reader_;
  TupleMaker tuples_;
  RecordMaker records_;
  bool drops_delete_;
};

class ShellTransform final : public Transform {
 public:
  void declare(Options& add) override {
    keys_.declare(add);
    add.text("input", "FIELD", input_, "Of the tuples that it gets [source]");
    add.duration("tick_period", options_.tick_period, "Between tick tuples [none]");
    add.count("max_pending", options_.max_pending, 1, 1'000'000, "Its unacked tuples [1000]");
  }
  void validate() const override {
    keys_.validate();
    const Fields fields = keys_.options().fields;
    if (fields.position("source") && fields.size() > 1) {
      throw ConfigError{
          "a transform changes only the document: give as fields either source alone, or the "
          "members that it sets"};
    }
  }

  [[nodiscard]] Effects effects() const override {
    const Fields fields = keys_.options().fields;
    return fields.position("source") ? Effects{} : Effects{.writes = fields};
  }

  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(const TransformContext& context) const override {
    return std::make_unique<RecordBolt>(keys_.options(), options_, or_source(input_),
                                        context.drops_delete);
  }
  void check(const TransformContext& /*context*/, EsTransport& /*cluster*/) const override {
    std::ignore = keys_.options().find_program();
  }

 private:
  ShellKeys keys_;
  ShellBoltOptions options_;
  Names input_;
};

}  // namespace

void add_shell_steps(Registry& registry) {
  registry.add<ShellSource>("shell");
  registry.add<ShellTransform>("shell");
}

}  // namespace freshet::cli
