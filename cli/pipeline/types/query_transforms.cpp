#include <format>
#include <utility>

#include <freshet/cli/common_options.hpp>
#include <freshet/cli/pipeline/types/types.hpp>
#include <freshet/operators/elasticsearch/es_lookup_bolt.hpp>
#include <freshet/operators/elasticsearch/es_percolate_bolt.hpp>
#include <freshet/operators/elasticsearch/es_target.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::cli {
namespace {

void emit_with(const Tuple& record, std::string_view into, JsonView value, EsRows& rows) {
  thread_local RecordReader reader;
  const Record input = reader.read(record);
  if (input.is_delete()) return rows.emit(input.values());
  rows.emit(input.with_source(with_field(input.source.as_json(), into, value)).values());
}

/// Asks an index about each record, and adds the answer to it.
class QueryTransform : public Transform {
 public:
  [[nodiscard]] Effects effects() const final {
    return {.writes = {{into()}}, .changes_count = false, .repeatable = false};
  }

  void check(const TransformContext& /*context*/, EsTransport& cluster) const final {
    if (identify_target(cluster, index()).kind != EsTarget::Kind::missing) return;
    throw ConfigError{
        std::format("there is no index {:?}: create it, or correct the name", index())};
  }

 protected:
  void declare_query(Options& add, EsQueryOptions& query) {
    add.text("index", "NAME", index_, "The index or alias to ask").required();
    add.text("into", "FIELD", into_, "The name or dotted path that gets the answer").required();
    declare_requests(add, query.requests);
  }

  [[nodiscard]] const std::string& index() const { return index_; }
  [[nodiscard]] const std::string& into() const { return into_; }

 private:
  std::string index_;
  std::string into_;
};

class RecordRequest final : public ElasticsearchGetRequest {
 public:
  RecordRequest(std::string index, std::string id_field, std::string routing_field)
      : index_{std::move(index)},
        id_field_{std::move(id_field)},
        routing_field_{std::move(routing_field)} {}

  [[nodiscard]] EsValue id(const Tuple& tuple) const override { return key(tuple, id_field_); }
  [[nodiscard]] EsValue index(const Tuple& /*tuple*/) const override { return Value{index_}; }
  [[nodiscard]] EsValue routing(const Tuple& tuple) const override {
    return routing_field_.empty() ? EsValue{} : key(tuple, routing_field_);
  }
  [[nodiscard]] std::string fixed_index() const override { return index_; }

 private:
  /// Null if the record has none, so that it finds nothing.
  static EsValue key(const Tuple& record, std::string_view field) {
    if (record["source"].is_null()) return {};
    const JsonView value = record["source"].as_json().find(field).value_or(JsonView{});
    if (value.is_null()) return {};
    if (value.type() == JsonView::Type::number) return value.text();
    if (value.type() == JsonView::Type::string) return value.as_text();
    throw BadRecord{std::format("{:?} is {}, but a lookup needs a string or a number", field,
                                describe(value.type()))};
  }

  std::string index_;
  std::string id_field_;
  std::string routing_field_;
};

class FoundInto final : public EsLookupResultOutput {
 public:
  explicit FoundInto(std::string into) : into_{std::move(into)} {}

  [[nodiscard]] Fields fields() const override { return record_fields(); }
  void to_values(const Tuple& input, const EsLookupResult& result, EsRows& rows) const override {
    emit_with(input, into_, result.source, rows);
  }

 private:
  std::string into_;
};

class Lookup final : public QueryTransform {
 public:
  void declare(Options& add) override {
    declare_query(add, options_.query);
    add.text("id_field", "FIELD", id_field_, "The field with the id of the document to fetch")
        .required();
    add.text("routing_field", "FIELD", routing_field_, "The field with that document's routing");
    add.text("fields", "FIELD", options_.source_fields, "Fetch only these [all]");
    add.size("cache_size", options_.cache_bytes, "Of answers that each task keeps [none]");
    add.duration("cache_age", options_.cache_age, "An older answer is fetched again [1m]");
  }

  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(const TransformContext& context) const override {
    return std::make_unique<EsLookupBolt>(context.cluster,
                                          RecordRequest{index(), id_field_, routing_field_},
                                          FoundInto{into()}, options_);
  }

 private:
  std::string id_field_;
  std::string routing_field_;
  EsLookupOptions options_;
};

class PercolatedRecord final : public DefaultEsTupleMapper {
 public:
  using DefaultEsTupleMapper::DefaultEsTupleMapper;

  /// A delete keeps its place in line by asking about nothing.
  [[nodiscard]] EsValue source(const Tuple& tuple) const override {
    const Value document = tuple["source"];
    return document.is_null() ? Value{JsonView::trusted("{}")} : document;
  }
};

class MatchesInto final : public EsPercolateOutput {
 public:
  MatchesInto(std::string into, bool whole) : into_{std::move(into)}, whole_{whole} {}

  [[nodiscard]] Fields fields() const override { return record_fields(); }
  void to_values(const Tuple& input, const EsPercolateResult& result, EsRows& rows) const override {
    JsonArray matches;
    for (const EsMatch& match : result.matches) {
      whole_ ? matches.add(match.to_json()) : matches.add(match.id);
    }
    emit_with(input, into_, matches, rows);
  }

 private:
  std::string into_;
  bool whole_;  // each match as an object, and not only its id
};

class Percolate final : public QueryTransform {
 public:
  void declare(Options& add) override {
    declare_query(add, options_.query);
    add.text("field", "FIELD", options_.field, "The index's field of type percolator [query]");
    add.boolean("scores", options_.scores, "Give each match its score, which is slower");
    add.text("stored_fields", "FIELD", options_.stored_fields, "Come with each match");
    add.count("page_size", options_.page_size, 1, 1'000'000, "Queries in one reply [10000]");
  }

  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(const TransformContext& context) const override {
    const bool whole = options_.scores || !options_.stored_fields.empty();
    return std::make_unique<EsPercolateBolt>(context.cluster, PercolatedRecord{index()},
                                             MatchesInto{into(), whole}, options_);
  }

 private:
  EsPercolateOptions options_;
};

}  // namespace

void add_query_transforms(Registry& registry) {
  registry.add<Lookup>("lookup");
  registry.add<Percolate>("percolate");
}

}  // namespace freshet::cli
