#include <freshet/cli/pipeline/fencing.hpp>

#include <format>

#include <freshet/cli/pipeline/job.hpp>

namespace freshet::cli {

std::shared_ptr<EsFence> fence_for(const PipelineJob& job, const std::string& index) {
  const Pipeline& pipeline = *job.pipeline;
  const SinkNeeds needs = pipeline.sink.step->needs();
  if (!needs.uses_cluster || !needs.version_field.empty() || job.source.exact) return nullptr;

  const ClusterOptions& cluster = job.options.cluster;
  const bool has_peers = cluster.workers.size() > 1;
  const TakeoverOptions takeover{
      .key = index.empty() ? pipeline.name : std::format("{} > {}", pipeline.name, index),
      .checkpoint_index = pipeline.checkpoint_index,
      .state_dir = job.options.state_dir,
      .worker = has_peers ? cluster.worker : 0,
      .workers = has_peers ? cluster.workers.size() : 1,
      .layout =
          has_peers ? std::format("{} tasks on {}", pipeline.parallelism, cluster.workers) : ""};

  const Source& source = *pipeline.bare_source;
  if (const auto* const brokered = dynamic_cast<const BrokeredSource*>(&source)) {
    return brokered->fence(job.source, takeover);
  }
  const bool has_ids = !needs.id_field.empty() || !source.id_field().empty() || source.gives_ids();
  if (!has_ids || !source.rereadable() || source.reassembles()) return nullptr;
  return takeover_fence(pipeline.cluster, takeover);
}

}  // namespace freshet::cli
