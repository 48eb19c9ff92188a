#include <algorithm>
#include <array>
#include <utility>

#include <freshet/cli/common_options.hpp>
#include <freshet/cli/pipeline/types/types.hpp>
#include <freshet/operators/elasticsearch/es_state.hpp>

namespace freshet::cli {
namespace {

class IndexSink final : public Sink {
 public:
  void declare(Options& add) override {
    declare_documents(add, documents_);
    declare_writes(add, writes_);
  }

  [[nodiscard]] SinkNeeds needs() const override {
    // The bolt drops a write that a later one has overtaken, which is right only if that replaces
    // it.
    const bool replaces = std::ranges::contains(
        std::array<std::string_view, 3>{"", "index", "delete"}, documents_.action);
    return {.index = documents_.index,
            .id_field = documents_.id_field,
            .version_field = documents_.version_field,
            .order = !replaces || !documents_.routing_field.empty()};
  }

  void attach(Flow& flow) const override {
    const Flow::Settings& settings = flow.settings();
    DocumentFlags documents = documents_;
    documents.id_field = settings.id_field;
    const RecordMapper mapper{
        settings.retrying ? documents.retry_mapping(settings.overwrite) : documents.mapping(),
        documents.routing_field, settings.ids_picked ? "" : settings.id_field,
        settings.equal_version_wins};
    if (documents.replaces_whole_documents()) flow.keep_last_letters(documents.routing_field);
    EsIndexOptions writes = writes_;
    writes.reject_existing = settings.retrying;
    flow.add_bolt([cluster = settings.cluster, mapper, writes] {
      return std::make_unique<EsIndexBolt>(cluster, mapper, writes);
    });
  }

 private:
  DocumentFlags documents_;
  EsIndexOptions writes_;
};

class AggregateSink final : public Sink {
 public:
  void declare(Options& add) override {
    declare_index(add, "index", index_, "Gets one document for each key").required();
    add.text("group_by", "FIELD", key_, "The fields whose values make a key").required();
    add.text("sum", "FIELD", sums_, "Stored as sum.FIELD");
    add.text("min", "FIELD", minima_, "Stored as min.FIELD");
    add.text("max", "FIELD", maxima_, "Stored as max.FIELD");
    add.count("commit_size", stream_.batch_records, 1, 100'000'000,
              "The most records in a transaction [1000000]");
    add.duration("commit_interval", stream_.batch_interval, "Between transactions [100ms]");
    declare_writes(add, writes_);
  }

  [[nodiscard]] SinkNeeds needs() const override {
    std::vector<std::string> fields;
    for (const auto* list : {&key_, &sums_, &minima_, &maxima_}) {
      for (const std::string& field : *list) {
        if (!std::ranges::contains(fields, field)) fields.push_back(field);
      }
    }
    return {.index = index_, .order = false, .exact_fields = std::move(fields)};
  }

  void attach(Flow& flow) const override {
    std::vector<Aggregate> aggregates{count()};
    for (const std::string& field : sums_) aggregates.push_back(sum(field));
    for (const std::string& field : minima_) aggregates.push_back(min(field));
    for (const std::string& field : maxima_) aggregates.push_back(max(field));
    const Flow::Settings& settings = flow.settings();
    const EsStateFactory state{
        settings.cluster, index_, {.writes = writes_, .progress_index = settings.checkpoint_index}};
    flow.stream(stream_)
        .members_of("source", needs().exact_fields)
        .group_by(key_)
        .persistent_aggregate(state, std::move(aggregates));
  }

 private:
  std::string index_;
  std::vector<std::string> key_;
  std::vector<std::string> sums_;
  std::vector<std::string> minima_;
  std::vector<std::string> maxima_;
  StreamOptions stream_;
  EsIndexOptions writes_;
};

}  // namespace

void add_elasticsearch_sinks(Registry& registry) {
  registry.add<IndexSink>("index");
  registry.add<AggregateSink>("aggregate");
}

}  // namespace freshet::cli
