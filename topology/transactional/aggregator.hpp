#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <freshet/topology/transactional/aggregate.hpp>
#include <freshet/topology/transactional/document_layout.hpp>
#include <freshet/topology/transactional/group_key.hpp>
#include <freshet/topology/transactional/state.hpp>

namespace freshet::transactional {

/// The updater behind `persistent_aggregate`. For each key of a batch it reads the document, folds
/// the tuples in, and writes it back unless someone else has written since.
class Aggregator final : public StateUpdater<MapState> {
 public:
  /// Throws `ConfigError` for aggregates that do not fit in one document.
  Aggregator(const Fields& key, std::vector<Aggregate> aggregates);

  /// What it reads: the key's fields, then those of the aggregates.
  [[nodiscard]] const Fields& inputs() const { return inputs_; }
  /// What it stores and emits: the key's fields, then the aggregates.
  [[nodiscard]] const Fields& outputs() const { return outputs_; }

  void update_state(MapState& state, std::span<const Tuple> tuples, StateCollector& out) override;

 private:
  struct Group {
    std::string key;
    std::vector<const Tuple*> tuples;
    // From the latest `fold`.
    std::vector<Total> totals;
    std::vector<std::pair<const Tuple*, std::string>> faults;
  };

  std::vector<Group> group(const MapState& state, std::span<const Tuple> tuples,
                           StateCollector& out);
  /// Returns those that met a conflict.
  std::vector<Group> try_to_store(MapState& state, std::vector<Group> groups, StateCollector& out);
  void fold(Group& group, JsonView base) const;
  [[nodiscard]] std::string render(const Group& group, JsonView base) const;
  void conclude(const Group& group, StateCollector& out) const;

  std::size_t key_size_;
  std::vector<Aggregate> aggregates_;
  Fields inputs_;
  Fields outputs_;
  GroupKey key_;
  DocumentLayout layout_;
};

}  // namespace freshet::transactional
