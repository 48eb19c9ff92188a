#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/cli/summary.hpp>
#include <freshet/operators/file/file_options.hpp>
#include <freshet/runtime/run.hpp>

namespace freshet::cli {

/// How far a job has come.
struct Progress {
  std::uint64_t records = 0;  ///< Done with.
  std::uint64_t dead_letters = 0;
  double records_per_second = 0;
  std::optional<double> share;  ///< From 0 to 1; unknown for a pipe.
  std::optional<std::chrono::seconds> left;

  /// "42%  120,000 records  31,500/s  0:05 left"
  [[nodiscard]] std::string figures() const;
  /// The figures, after a bar if there is room for one, in at most `columns` of ASCII.
  [[nodiscard]] std::string bar(std::size_t columns) const;
};

/// While it lives, keeps a bar below the log if standard error is a terminal, and otherwise logs a
/// line every few seconds.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(std::shared_ptr<const FileProgress> input, bool allow_bar = true);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  /// For `RunOptions::on_progress`.
  void show(const Report& report);

 private:
  struct Sample {
    double seconds = 0;
    std::uint64_t records = 0;
  };

  Progress measure(const Report& report);
  /// Writes `line`, which is whole or empty, where the bar was, and the bar after it.
  void draw(std::string_view line) const;

  std::shared_ptr<const FileProgress> input_;
  bool has_bar_;
  std::deque<Sample> recent_{Sample{}};
  Sample logged_;
  double share_ = 0;  // The highest estimate so far, since a bar must not go back.
  std::mutex mutex_;  // Guards `bar_` and the terminal, since any thread may log.
  std::string bar_;
};

/// Runs `topology` under a `ProgressDisplay`.
Summary run_with_progress(const Topology& topology, RunOptions options,
                          std::shared_ptr<const FileProgress> input, bool allow_bar = true);

}  // namespace freshet::cli
