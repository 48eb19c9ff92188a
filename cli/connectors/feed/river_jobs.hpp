#pragma once

#include <chrono>
#include <mutex>
#include <stop_token>
#include <string>

#include <freshet/cli/pipeline/job.hpp>
#include <freshet/operators/feed/rivers_spout.hpp>

namespace freshet::cli {

/// `whole` with the river's feed as its source, the river's index in its sink, and its own name.
Pipeline pipeline_of(const Pipeline& whole, const River& river);

/// Runs the polls of a pipeline's rivers, and adds up their reports. Safe from any thread.
class RiverJobs {
 public:
  /// With `--once`, a river is given up when its writes make no progress for `write_timeout`.
  RiverJobs(const PipelineJob& whole, std::chrono::milliseconds write_timeout)
      : whole_{whole}, write_timeout_{write_timeout} {}

  /// A `RiverPoll`.
  std::string poll(const River& river, const std::stop_token& stop);
  /// Adds the polls' counters and dead letters.
  void add_to(Summary& summary) const;

 private:
  void count(const Summary& poll);

  const PipelineJob& whole_;
  std::chrono::milliseconds write_timeout_;
  mutable std::mutex mutex_;
  Summary totals_;
};

}  // namespace freshet::cli
