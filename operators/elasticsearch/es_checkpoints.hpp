#pragma once

#include <chrono>
#include <memory>
#include <stop_token>
#include <string>

#include <freshet/operators/elasticsearch/es_config.hpp>
#include <freshet/topology/checkpoint.hpp>

namespace freshet {

struct EsCheckpointOptions {
  /// Created if it is missing. Any number of jobs can share it.
  std::string index = "freshet-checkpoints";
  /// A call that has not succeeded by then throws `Unavailable`.
  std::chrono::milliseconds deadline = std::chrono::seconds{10};
  /// Ends any wait early.
  std::stop_token stop;
};

/// Checkpoints in an index, one document for each key, written by compare-and-set.
///
/// `load` takes a key over at once. Its earlier owner, be that alive or paused, gets `FatalError`
/// from its next `save`. Nothing is sent before the first `load`, which also checks the connection.
std::shared_ptr<CheckpointStore> es_checkpoints(EsConfig config, EsCheckpointOptions options = {});

}  // namespace freshet
