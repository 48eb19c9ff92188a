#pragma once

#include <cstdint>
#include <string>

#include <freshet/runtime/report.hpp>

namespace freshet::cli {

/// What the command says when it ends.
struct Summary {
  Report report;
  /// What to run once the dead letters are repaired.
  std::string retry_command;
  /// The size that the dead-letter file had before the run.
  std::uintmax_t first_new_letter = 0;

  /// The report, then the first dead letters' reasons and the command that retries them.
  void log() const;
  /// As the report's, except that a job that was stopped has failed: it had an end to reach.
  [[nodiscard]] int exit_status() const;
};

}  // namespace freshet::cli
