#pragma once

#include <string>

#include <freshet/cli/pipeline/pipeline.hpp>
#include <freshet/cli/summary.hpp>
#include <freshet/operators/elasticsearch/es_alias.hpp>
#include <freshet/runtime/run.hpp>

namespace freshet::cli {

/// One run of a pipeline, as the subcommands prepare it.
struct PipelineJob {
  /// Sets up the checkpoints and dead letters, and connects to nothing. `definition` must outlive
  /// it.
  PipelineJob(const Pipeline& definition, RunOptions run_options);

  /// Whether its index stands behind an alias that `freshet rebuild` can move.
  [[nodiscard]] bool can_rebuild() const;
  /// Has it write to `generation`, and use that one's checkpoints.
  void aim_at(const EsGeneration& generation);
  /// Has it start from the beginning, and store no checkpoint.
  void forget_checkpoints();

  /// Creates its index, if that is missing and the sink says how. `run` does so by itself.
  void create_index() const;

  /// Runs it under a progress display. Unless it is aimed, it first creates a missing index, and
  /// goes on with whichever index comes to stand behind the alias.
  [[nodiscard]] Summary run() const;

  const Pipeline* pipeline;
  RunOptions options;
  SourceContext source;

 private:
  void bind_checkpoints(const std::string& index);
  [[nodiscard]] Summary run_topology() const;
  [[nodiscard]] Summary follow_alias() const;

  std::string identity_;  // of the generation that it is aimed at
  bool keeps_checkpoints_ = true;
};

}  // namespace freshet::cli
