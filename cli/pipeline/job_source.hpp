#pragma once

#include <string>

#include <freshet/cli/pipeline/job.hpp>

namespace freshet::cli {

/// A source that stands for many jobs, each with the pipeline's transforms and a copy of its sink.
class JobSource : public Source {
 public:
  /// Takes the place of running `whole`.
  [[nodiscard]] virtual Summary run_jobs(const PipelineJob& whole) const = 0;
  /// The job whose dead letters have that `part` in their `retry`. Throws `FatalError`.
  [[nodiscard]] virtual Pipeline job_named(const Pipeline& whole,
                                           const std::string& part) const = 0;
};

}  // namespace freshet::cli
