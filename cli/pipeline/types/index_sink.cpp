#include <algorithm>
#include <array>
#include <format>
#include <mutex>
#include <set>
#include <utility>

#include <freshet/cli/common_options.hpp>
#include <freshet/cli/pipeline/fencing.hpp>
#include <freshet/cli/pipeline/types/index_pattern.hpp>
#include <freshet/cli/pipeline/types/types.hpp>
#include <freshet/operators/elasticsearch/bulk/indices.hpp>
#include <freshet/operators/elasticsearch/es_alias.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::cli {
namespace {

/// Sees to each index that records name, before the first write to it. Safe from any thread.
class Doorkeeper {
 public:
  Doorkeeper(const Flow::Settings& settings, Json definition)
      : cluster_{settings.cluster},
        checkpoint_index_{settings.checkpoint_index},
        definition_{std::move(definition)} {}

  void admit(std::string_view index) {
    if (index == checkpoint_index_) throw BadRecord{"the record names the checkpoint index"};
    if (definition_.text() == "{}" || index.ends_with(elasticsearch::write_alias_suffix)) return;
    const std::scoped_lock lock{mutex_};
    if (known_.contains(index)) return;
    if (const auto fault = elasticsearch::index_name_fault(index)) throw BadRecord{*fault};
    if (!connection_) connection_.emplace(cluster_);
    connection_->create(std::string{index}, definition_);
    known_.emplace(index);
  }

 private:
  EsConfig cluster_;
  std::string checkpoint_index_;
  Json definition_;
  std::mutex mutex_;
  std::optional<EsIndexCreator> connection_;
  std::set<std::string, std::less<>> known_;
};

/// For records that do not all go to one index: a record's own `index` wins over the sink's.
class RoutedMapper final : public RecordMapper {
 public:
  RoutedMapper(RecordMapper base, std::optional<IndexPattern> pattern,
               std::shared_ptr<Doorkeeper> doorkeeper)
      : RecordMapper{std::move(base)},
        pattern_{std::move(pattern)},
        doorkeeper_{std::move(doorkeeper)} {}

  [[nodiscard]] std::string fixed_index() const override { return {}; }
  void check(const Schema& /*input*/) const override {}

  [[nodiscard]] EsValue index(const Tuple& tuple) const override {
    const Record record = reader_.read(tuple);
    if (!record.index.is_null()) return admitted(record.index);
    if (!pattern_) return RecordMapper::index(tuple);
    if (record.source.is_null()) {
      throw BadRecord{"the index is named after fields of the document, which this delete lacks"};
    }
    pattern_->name_of(record.source.as_json(), name_);
    return admitted(name_);
  }

 private:
  Value admitted(Value index) const {
    if (index.kind() != Value::Kind::text || index.data() == last_admitted_) return index;
    doorkeeper_->admit(index.data());
    last_admitted_ = index.data();
    return index;
  }

  std::optional<IndexPattern> pattern_;
  std::shared_ptr<Doorkeeper> doorkeeper_;
  mutable RecordReader reader_;
  mutable std::string name_;
  mutable std::string last_admitted_;
};

class IndexSink final : public Sink {
 public:
  void declare(Options& add) override {
    const auto read_index = [this](const std::string& text) {
      if (IndexPattern::is_pattern(text)) {
        pattern_.emplace(text);
      } else if (const auto fault = elasticsearch::index_name_fault(text)) {
        throw ConfigError{*fault};
      } else {
        documents_.index = text;
      }
    };
    add.parsed(
        "index", "NAME", read_index,
        "The index, alias or data stream; {field} and {field:%Y.%m.%d} come from the record");
    add.json("settings", settings_, "Of an index that it creates");
    add.json("mappings", mappings_, "Of an index that it creates");
    declare_actions(add, documents_);
    declare_writes(add, writes_);
  }

  void validate() const override {
    for (const JsonView part : {settings_.view(), mappings_.view()}) {
      if (part.is_null() || part.type() == JsonView::Type::object) continue;
      throw ConfigError{R"(settings and mappings each take lines of "key: value")"};
    }
  }

  [[nodiscard]] SinkNeeds needs() const override {
    // The bolt drops a write that a later one has overtaken, which is right only if that replaces
    // it.
    const bool replaces = std::ranges::contains(
        std::array<std::string_view, 3>{"", "index", "delete"}, documents_.action);
    return {.index = documents_.index,
            .id_field = documents_.id_field,
            .version_field = documents_.version_field,
            .order = !replaces || !documents_.routing_field.empty(),
            .keeps_first_write = documents_.action == "create"};
  }

  [[nodiscard]] Json index_definition() const override {
    JsonObject definition;
    if (!settings_.view().is_null()) definition.add("settings", settings_);
    if (!mappings_.view().is_null()) definition.add("mappings", mappings_);
    return Json{definition};
  }

  void attach(Flow& flow) const override {
    const Flow::Settings& settings = flow.settings();
    if (documents_.index.empty() && !pattern_ && !settings.indices_named) {
      throw ConfigError{R"(it needs the key "index": the index, alias or data stream to write to)"};
    }
    DocumentFlags documents = documents_;
    if (!settings.index.empty()) documents.index = settings.index;
    documents.id_field = settings.id_field;
    const RecordMapper mapper{
        settings.retrying ? documents.retry_mapping(settings.overwrite) : documents.mapping(),
        documents.routing_field, settings.ids_picked ? "" : settings.id_field,
        settings.equal_version_wins};
    if (documents.replaces_whole_documents() && !pattern_) {
      flow.keep_last_letters(documents.routing_field);
    }
    if (pattern_ || settings.indices_named) {
      add_bolt(flow, RoutedMapper{mapper, pattern_,
                                  std::make_shared<Doorkeeper>(settings, index_definition())});
    } else {
      add_bolt(flow, mapper);
    }
  }

 private:
  void add_bolt(Flow& flow, const auto& mapper) const {
    EsIndexOptions writes = writes_;
    writes.reject_existing = flow.settings().retrying;
    if (const auto* const fenced = dynamic_cast<const FencedFlow*>(&flow);
        fenced != nullptr && fenced->fence()) {
      writes.transport = [fence = fenced->fence(), grace = writes.grace_period] {
        return fence->transport(grace);
      };
    }
    flow.add_bolt([cluster = flow.settings().cluster, mapper, writes] {
      return std::make_unique<EsIndexBolt>(cluster, mapper, writes);
    });
  }

  DocumentFlags documents_;
  std::optional<IndexPattern> pattern_;
  Json settings_;
  Json mappings_;
  EsIndexOptions writes_;
};

}  // namespace

void add_index_sink(Registry& registry) { registry.add<IndexSink>("index"); }

}  // namespace freshet::cli
