#pragma once

#include <freshet/cli/pipeline/pipeline.hpp>
#include <freshet/cli/summary.hpp>
#include <freshet/runtime/run.hpp>

namespace freshet::cli {

/// One run of a pipeline, as the subcommands prepare it.
struct PipelineJob {
  /// Sets up the checkpoints and dead letters, and connects to nothing. `definition` must outlive
  /// it.
  PipelineJob(const Pipeline& definition, RunOptions run_options);

  /// Runs it under a progress display.
  [[nodiscard]] Summary run() const;

  const Pipeline* pipeline;
  RunOptions options;
  SourceContext source;
};

}  // namespace freshet::cli
