#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <freshet/runtime/report.hpp>

namespace freshet::cli {

/// What the command says when it ends.
struct Summary {
  Report report;
  /// What to do about dead letters.
  std::string retry_advice;
  /// The size that the dead-letter file had before the run.
  std::uintmax_t first_new_letter = 0;
  /// False for a job that runs until it is stopped.
  bool has_end = true;
  /// False for a command that only looks, and so has no totals to log.
  bool moved_records = true;

  /// For a command that has done its job without moving records.
  static Summary quiet() {
    return {.report = {.outcome = Report::Outcome::finished}, .moved_records = false};
  }
  /// A `retry_advice`.
  static std::string advise_running(std::string_view command);

  /// Takes in a later run of the same job: its outcome, and its counts on top.
  void add(Summary later);

  /// The report, then the first dead letters' reasons and what to do about them.
  void log() const;
  /// As the report's, except that a job that was stopped before its end has failed.
  [[nodiscard]] int exit_status() const;
};

}  // namespace freshet::cli
