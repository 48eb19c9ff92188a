#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <freshet/operators/elasticsearch/es_config.hpp>
#include <freshet/operators/elasticsearch/es_query.hpp>
#include <freshet/operators/elasticsearch/es_tuple_mapper.hpp>
#include <freshet/topology/bolt.hpp>

namespace freshet {

namespace elasticsearch {
class QueryTask;
}  // namespace elasticsearch

/// Tells which document a tuple wants. Each task has its own copy. Throw `BadRecord` for a tuple
/// that should become a dead letter.
class ElasticsearchGetRequest {
 public:
  virtual ~ElasticsearchGetRequest() = default;

  /// Text or an integer. With null or empty text the server is not asked, and nothing is found.
  [[nodiscard]] virtual EsValue id(const Tuple& tuple) const = 0;
  [[nodiscard]] virtual EsValue index(const Tuple& tuple) const = 0;
  /// Sent only to a server that has mapping types.
  [[nodiscard]] virtual EsValue type(const Tuple& /*tuple*/) const { return {}; }
  [[nodiscard]] virtual EsValue routing(const Tuple& /*tuple*/) const { return {}; }

  /// The index, if it is the same for all tuples; `index` is then not asked. If it is missing at
  /// start-up, the run ends at once.
  [[nodiscard]] virtual std::string fixed_index() const { return {}; }
  /// Called when the topology is built. Throws `ConfigError` if the stream lacks a needed field.
  virtual void check(const Schema& /*input*/) const {}

 protected:
  ElasticsearchGetRequest() = default;
  ElasticsearchGetRequest(const ElasticsearchGetRequest&) = default;
  ElasticsearchGetRequest& operator=(const ElasticsearchGetRequest&) = default;
};

/// Reads the tuple's fields `index` and `id`, and `type` and `routing` if it has them.
///
///     DefaultElasticsearchGetRequest{}
///     DefaultElasticsearchGetRequest{"customers", "customer_id"}
class DefaultElasticsearchGetRequest : public ElasticsearchGetRequest {
 public:
  DefaultElasticsearchGetRequest() = default;
  explicit DefaultElasticsearchGetRequest(std::string index, std::string id_field = "id")
      : index_{std::move(index)}, id_field_{std::move(id_field)} {}

  [[nodiscard]] EsValue id(const Tuple& tuple) const override { return tuple[id_field_]; }
  [[nodiscard]] EsValue index(const Tuple& tuple) const override {
    return index_.empty() ? tuple["index"] : Value{index_};
  }
  [[nodiscard]] EsValue type(const Tuple& tuple) const override {
    return tuple.find("type").value_or(Value{});
  }
  [[nodiscard]] EsValue routing(const Tuple& tuple) const override {
    return tuple.find("routing").value_or(Value{});
  }
  [[nodiscard]] std::string fixed_index() const override { return index_; }
  void check(const Schema& input) const override;

 private:
  std::string index_;
  std::string id_field_ = "id";
};

/// What was asked for, and what was found. It is valid until `to_values` returns.
struct EsLookupResult {
  std::string_view index;
  std::string_view type;  ///< Empty if the request gave none, as is `id`.
  std::string_view id;
  bool found = false;
  /// As stored, but on one line. JSON's null unless `found`.
  JsonView source;
};

/// Makes rows of a lookup. Each task has its own copy.
class EsLookupResultOutput {
 public:
  virtual ~EsLookupResultOutput() = default;

  [[nodiscard]] virtual Fields fields() const = 0;
  /// Called once for each input, found or not, in input order. Emits any number of rows. An
  /// exception makes the input a dead letter, unless it is `Unavailable` or a `FatalError`.
  virtual void to_values(const Tuple& input, const EsLookupResult& result, EsRows& rows) const = 0;

 protected:
  EsLookupResultOutput() = default;
  EsLookupResultOutput(const EsLookupResultOutput&) = default;
  EsLookupResultOutput& operator=(const EsLookupResultOutput&) = default;
};

/// One row of `index`, `type`, `id` and `source`, with null for each that there is none of.
class DefaultEsLookupResultOutput : public EsLookupResultOutput {
 public:
  [[nodiscard]] Fields fields() const override { return {"index", "type", "id", "source"}; }
  void to_values(const Tuple& input, const EsLookupResult& result, EsRows& rows) const override;
};

struct EsLookupOptions {
  EsQueryOptions query;
  /// Fetches only these members of each source. The server then reprints their numbers.
  std::vector<std::string> source_fields;
  /// Each task keeps this much of its most recently used answers, "not found" among them.
  std::size_t cache_bytes = 0;
  /// An older answer is fetched again.
  std::chrono::milliseconds cache_age = std::chrono::minutes{1};
};

/// Fetches a document for each tuple, many in a request, and emits the results in input order. A
/// missing document is a result like any other; a missing index or a failed shard is waited out.
///
///     builder.bolt<EsLookupBolt>("customer", es,
///                                DefaultElasticsearchGetRequest{"customers", "customer_id"});
///
/// Tuples count as `found` or `not_found`. See docs/percolate-and-lookup.md.
class EsLookupBolt final : public Bolt {
 public:
  template <std::derived_from<ElasticsearchGetRequest> Request = DefaultElasticsearchGetRequest,
            std::derived_from<EsLookupResultOutput> Output = DefaultEsLookupResultOutput>
  explicit EsLookupBolt(EsConfig config, Request request = {}, Output output = {},
                        EsLookupOptions options = {})
      : EsLookupBolt{std::move(config), std::move(options),
                     std::make_unique<Request>(std::move(request)),
                     std::make_unique<Output>(std::move(output))} {}
  ~EsLookupBolt() override;

  [[nodiscard]] BoltDeclaration declare() const override;
  void check(const BoltInputs& inputs) const override;
  void prepare(BoltContext& context) override;
  void execute(const Tuple& input, Emitter& out) override;
  void idle(Emitter& out) override;
  void flush(Emitter& out) override;
  void rewound() override;

 private:
  EsLookupBolt(EsConfig config, EsLookupOptions options,
               std::unique_ptr<ElasticsearchGetRequest> request,
               std::unique_ptr<EsLookupResultOutput> output);

  EsConfig config_;
  EsLookupOptions options_;
  std::unique_ptr<ElasticsearchGetRequest> request_;
  std::unique_ptr<EsLookupResultOutput> output_;
  std::unique_ptr<elasticsearch::QueryTask> task_;
};

}  // namespace freshet
