#include <algorithm>
#include <utility>

#include <freshet/cli/common_options.hpp>
#include <freshet/cli/pipeline/types/types.hpp>
#include <freshet/operators/elasticsearch/es_state.hpp>

namespace freshet::cli {
namespace {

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

void add_aggregate_sink(Registry& registry) { registry.add<AggregateSink>("aggregate"); }

}  // namespace freshet::cli
