#pragma once

#include <freshet/operators/elasticsearch/bulk/indices.hpp>
#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet::elasticsearch {

/// Finds out whether an index has an ingest pipeline of its own, which could send two writes with
/// one id to different documents.
class PipelineProbe {
 public:
  PipelineProbe(EsTransport& transport, TaskContext& context)
      : transport_{transport}, post_{context.poster()} {}

  /// Sets `index.without_pipeline` when the answer comes. It asks at most every few seconds.
  void look_at(Index& index, Clock::time_point now);

 private:
  EsTransport& transport_;
  Poster post_;
};

}  // namespace freshet::elasticsearch
