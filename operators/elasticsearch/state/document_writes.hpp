#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include <freshet/operators/elasticsearch/es_index_bolt.hpp>
#include <freshet/operators/elasticsearch/es_state.hpp>
#include <freshet/operators/elasticsearch/state/inner_task.hpp>
#include <freshet/topology/transactional/state.hpp>

namespace freshet::elasticsearch {

/// Writes a batch's tuples through an `EsIndexBolt`, and waits for it.
///
/// A mapper's documents have no room for a stamp, so the fence is an external version: the attempt,
/// then the tuple's place in the batch. The server drops whatever an older attempt still sends.
class DocumentWrites {
 public:
  DocumentWrites(const EsConfig& config, std::shared_ptr<const EsTupleMapper> mapper,
                 const EsStateOptions& options, TaskContext& context);

  void write(std::span<const Tuple> tuples, StateCollector& out);
  void cleanup() { bolt_.cleanup(); }

 private:
  [[nodiscard]] bool takes_no_version(const Tuple& tuple) const;
  void wait_for_all();

  std::shared_ptr<const EsTupleMapper> mapper_;
  std::optional<std::uint64_t> version_;  // for the tuple that is being encoded
  bool allow_unfenced_;
  bool versioned_ = true;
  InnerTask task_;
  EsIndexBolt bolt_;
};

}  // namespace freshet::elasticsearch
