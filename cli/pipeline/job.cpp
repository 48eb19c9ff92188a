#include <freshet/cli/pipeline/job.hpp>

#include <format>
#include <utility>

#include <freshet/cli/indexing.hpp>
#include <freshet/cli/pipeline/assembly.hpp>
#include <freshet/cli/pipeline/letters.hpp>
#include <freshet/cli/progress.hpp>
#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/elasticsearch/es_target.hpp>
#include <freshet/topology/state_files.hpp>

namespace freshet::cli {

PipelineJob::PipelineJob(const Pipeline& definition, RunOptions run_options)
    : pipeline{&definition}, options{std::move(run_options)}, source{definition.source_context()} {
  const SinkNeeds needs = definition.sink.step->needs();
  const Destination destination = Destination::of(definition.cluster, {.index = needs.index});
  const std::string job = std::format("run-{} {}", definition.name, destination.to_json().text());
  options.dead_letter_file =
      options.state_dir / "dead-letters" / (state_file_name(job) + ".ndjson");
  options.retry = retry_note(definition);
  if (!needs.uses_cluster && !definition.names_cluster) return;

  definition.reader.at(definition.cluster_line, "elasticsearch", [&] {
    options.checkpoints = source.store =
        es_checkpoints(definition.cluster, {.index = definition.checkpoint_index});
    // A transactional stream knows by itself what it has counted, and into which index.
    if (needs.index.empty() || !needs.exact_fields.empty()) return;
    const auto client = std::make_shared<EsClient>(definition.cluster);
    options.checkpoints = bind_to_target(options.checkpoints, client, needs.index);
    source.target = destination.file_target(client);
  });
}

Summary PipelineJob::run() const {
  Summary summary =
      run_with_progress(assemble(*pipeline, {.source = source}), options, source.progress);
  summary.retry_advice = retry_advice(*pipeline, options.dead_letter_file);
  summary.has_end = source.once;
  summary.report.error = pipeline->reader.reword(summary.report.error);
  return summary;
}

}  // namespace freshet::cli
