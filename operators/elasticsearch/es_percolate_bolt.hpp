#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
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

/// A registered query that a document matches.
struct EsMatch {
  std::string_view index;
  std::string_view id;
  std::optional<double> score;  ///< With `EsPercolateOptions::scores`.
  JsonView fields;              ///< An object of the `stored_fields`, or null without that option.

  /// `{"index": ..., "id": ...}`, with `score` and `fields` if it has them.
  [[nodiscard]] Json to_json() const;
};

/// A document and all of its matches. It is valid until `to_values` returns.
struct EsPercolateResult {
  Value source;                      ///< As the mapper gave it.
  std::span<const EsMatch> matches;  ///< Ordered by index, then by id.
};

/// Makes rows of a document's matches. Each task has its own copy.
class EsPercolateOutput {
 public:
  virtual ~EsPercolateOutput() = default;

  [[nodiscard]] virtual Fields fields() const = 0;
  /// Called once for each input, also if nothing matched, in input order. Emits any number of rows.
  /// An exception makes the input a dead letter, unless it is `Unavailable` or a `FatalError`.
  virtual void to_values(const Tuple& input, const EsPercolateResult& result,
                         EsRows& rows) const = 0;

 protected:
  EsPercolateOutput() = default;
  EsPercolateOutput(const EsPercolateOutput&) = default;
  EsPercolateOutput& operator=(const EsPercolateOutput&) = default;
};

/// A row of `source` and `match`, which is `EsMatch::to_json`, for each match.
class DefaultEsPercolateOutput : public EsPercolateOutput {
 public:
  [[nodiscard]] Fields fields() const override { return {"source", "match"}; }
  void to_values(const Tuple& input, const EsPercolateResult& result, EsRows& rows) const override;
};

struct EsPercolateOptions {
  EsQueryOptions query;
  /// The field of type `percolator`.
  std::string field = "query";
  /// Gives each match its score. Every document then needs a search of its own, which is slower.
  bool scores = false;
  /// Members that were stored beside each query, to come with its matches.
  std::vector<std::string> stored_fields;
  /// Queries in one page of a reply. No more than the index's `max_result_window`.
  std::size_t page_size = 10'000;
};

/// Matches each tuple's document against the queries in an index, many documents in a request, and
/// emits every match, in input order. Of the mapper it asks only `source` and the index.
///
///     builder.bolt<EsPercolateBolt>("match", es, DefaultEsTupleMapper{"alerts"}).from("orders");
///
/// It counts `percolated` tuples and their `matches`. See docs/percolate-and-lookup.md.
class EsPercolateBolt final : public Bolt {
 public:
  template <std::derived_from<EsTupleMapper> Mapper = DefaultEsTupleMapper,
            std::derived_from<EsPercolateOutput> Output = DefaultEsPercolateOutput>
  explicit EsPercolateBolt(EsConfig config, Mapper mapper = {}, Output output = {},
                           EsPercolateOptions options = {})
      : EsPercolateBolt{std::move(config), std::move(options),
                        std::make_unique<Mapper>(std::move(mapper)),
                        std::make_unique<Output>(std::move(output))} {}

  template <std::derived_from<EsTupleMapper> Mapper>
  EsPercolateBolt(EsConfig config, Mapper mapper, EsPercolateOptions options)
      : EsPercolateBolt{std::move(config), std::move(mapper), DefaultEsPercolateOutput{},
                        std::move(options)} {}
  ~EsPercolateBolt() override;

  [[nodiscard]] BoltDeclaration declare() const override;
  void check(const BoltInputs& inputs) const override;
  void prepare(BoltContext& context) override;
  void execute(const Tuple& input, Emitter& out) override;
  void idle(Emitter& out) override;
  void flush(Emitter& out) override;
  void rewound() override;

 private:
  EsPercolateBolt(EsConfig config, EsPercolateOptions options,
                  std::unique_ptr<EsTupleMapper> mapper, std::unique_ptr<EsPercolateOutput> output);

  EsConfig config_;
  EsPercolateOptions options_;
  std::unique_ptr<EsTupleMapper> mapper_;
  std::unique_ptr<EsPercolateOutput> output_;
  std::unique_ptr<elasticsearch::QueryTask> task_;
};

}  // namespace freshet
