#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/operators/elasticsearch/es_config.hpp>
#include <freshet/operators/elasticsearch/es_tuple_mapper.hpp>
#include <freshet/operators/elasticsearch/pump/pump_options.hpp>
#include <freshet/topology/bolt.hpp>

namespace freshet {

struct EsIndexOptions {
  PumpOptions requests;
  /// A task takes no more input while its unconfirmed writes take this much memory.
  std::size_t buffer_bytes = std::size_t{24} << 20U;
  /// A request whose reply never came is assumed to land within this time, or never.
  std::chrono::milliseconds grace_period = std::chrono::seconds{5};
  /// Makes what was written searchable when the run ends.
  bool refresh = true;
  /// Makes a `create` a dead letter if its document exists, instead of skipping it.
  bool reject_existing = false;
  /// Gives each task its way to the cluster, in place of an `EsClient`.
  std::function<std::unique_ptr<EsTransport>()> transport;
};

/// Writes each tuple to Elasticsearch or OpenSearch, in bulk, and acks it once the server has
/// confirmed it. Through any retries and replays, the index ends as the input applied in order.
///
///     builder.bolt<EsIndexBolt>("index", es,
///     DefaultEsTupleMapper{}).parallelism(2).from("orders");
///
/// Each tuple that is not rejected counts as `indexed`, `deleted` or `skipped`. `retries` counts
/// writes that were sent again. See docs/indexing.md.
class EsIndexBolt final : public Bolt {
 public:
  explicit EsIndexBolt(EsConfig config, EsIndexOptions options = {});

  template <std::derived_from<EsTupleMapper> Mapper>
  EsIndexBolt(EsConfig config, Mapper mapper, EsIndexOptions options = {})
      : EsIndexBolt{std::move(config), std::move(options),
                    [mapper = std::move(mapper)] { return std::make_unique<Mapper>(mapper); }} {}

  ~EsIndexBolt() override;

  [[nodiscard]] BoltDeclaration declare() const override;
  void check(const BoltInputs& inputs) const override;
  void prepare(BoltContext& context) override;
  void execute(const Tuple& input, Emitter& out) override;
  void idle(Emitter& out) override;
  void flush(Emitter& out) override;
  void rewound() override;
  void cleanup() override;

 private:
  using MapperFactory = std::function<std::unique_ptr<EsTupleMapper>()>;
  class Task;

  EsIndexBolt(EsConfig config, EsIndexOptions options, MapperFactory make_mapper);

  EsConfig config_;
  EsIndexOptions options_;
  MapperFactory make_mapper_;
  std::unique_ptr<Task> task_;
};

}  // namespace freshet
