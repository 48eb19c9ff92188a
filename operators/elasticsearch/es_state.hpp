#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <freshet/operators/elasticsearch/es_checkpoints.hpp>
#include <freshet/operators/elasticsearch/es_index_bolt.hpp>
#include <freshet/topology/transactional/state.hpp>

namespace freshet {

struct EsStateOptions {
  /// As for an `EsIndexBolt`. `requests` holds for reads too.
  EsIndexOptions writes;
  /// Where the stream keeps its progress, unless `StreamOptions::progress` says otherwise.
  std::string progress_index = EsCheckpointOptions{}.index;
  /// Lets `EsUpdater` send what takes no version: a create, update or upsert with an id, or URL
  /// parameters. A replaced process that wakes can then repeat its last batch over newer ones.
  bool allow_unfenced_writes = false;
};

/// Names the index, or the mapper, of an `EsState`. See docs/transactions.md.
///
///     stream.group_by({"account"}).persistent_aggregate(EsStateFactory{es, "totals"}, {count()});
///     stream.partition_persist(EsStateFactory{es, DefaultEsTupleMapper{}}, fields, EsUpdater{});
class EsStateFactory final : public StateFactory {
 public:
  /// For aggregates, or for tuples that a `DefaultEsTupleMapper` reads, in one index.
  EsStateFactory(EsConfig config, std::string index, EsStateOptions options = {});

  template <std::derived_from<EsTupleMapper> Mapper>
  EsStateFactory(EsConfig config, Mapper mapper, EsStateOptions options = {})
      : EsStateFactory{std::move(config), std::move(options),
                       [mapper = std::move(mapper)] { return std::make_unique<Mapper>(mapper); }} {}

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] Grouping grouping() const override;
  void check(const StateUse& use) const override;
  std::unique_ptr<State> make_state(TaskContext& context, const StateUse& use) override;
  std::optional<std::string> identity(TaskContext& context) override;
  std::shared_ptr<CheckpointStore> progress_store(TaskContext& context) override;

 private:
  friend class EsState;
  using MapperFactory = std::function<std::unique_ptr<EsTupleMapper>()>;

  EsStateFactory(EsConfig config, EsStateOptions options, MapperFactory make_mapper);

  EsConfig config_;
  EsStateOptions options_;
  MapperFactory make_mapper_;
  std::shared_ptr<EsTransport> transport_;  // made by the first `identity`
};

/// One task's part of a state in Elasticsearch or OpenSearch. Each call blocks until the server has
/// confirmed all of it, and waits out an outage.
class EsState final : public MapState {
 public:
  EsState(const EsStateFactory& factory, TaskContext& context, const StateUse& use);
  ~EsState() override;

  void cleanup() override;

  /// Writes the mapper's document for each tuple. Those that the server refuses go to `out`.
  void update_state(std::span<const Tuple> tuples, StateCollector& out);

  void check_key(std::string_view key) const override;
  std::vector<std::optional<Entry>> get(std::span<const std::string_view> keys) override;
  std::vector<Outcome> put(std::span<const Put> puts) override;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// Stores each tuple as the document that the state's mapper makes of it.
class EsUpdater final : public StateUpdater<EsState> {
 public:
  void update_state(EsState& state, std::span<const Tuple> tuples, StateCollector& out) override {
    state.update_state(tuples, out);
  }
};

}  // namespace freshet
