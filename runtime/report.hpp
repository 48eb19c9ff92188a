#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace freshet {

/// How a run went, or is going.
struct Report {
  enum class Outcome : std::uint8_t {
    running,
    finished,       ///< The input ended, and all of it is done with.
    stopped,        ///< Asked to stop, and all that was read is done with.
    failed,         ///< See `error`. What was not confirmed was not acknowledged.
    misconfigured,  ///< As `failed`, through a `ConfigError`.
  };

  struct Component {
    std::string name;
    std::size_t tasks = 0;
    /// The operator's own, and the runtime's: read, acked, replayed, rewinds and dead_letters of a
    /// spout; executed, emitted, failed and rejected of a bolt, which count a replay again.
    std::map<std::string, std::uint64_t, std::less<>> counters;
    std::string waiting;  ///< What one of its tasks is waiting for.
  };

  Outcome outcome = Outcome::running;
  std::string error;
  std::chrono::duration<double> elapsed{};
  std::vector<Component> components;
  /// Made by interrupted runs of the job that this run took up.
  std::uint64_t earlier_dead_letters = 0;
  /// Empty unless the run, or one that it took up, has letters in it.
  std::filesystem::path dead_letter_file;
  /// The same of the other workers, by their address.
  std::map<std::string, std::filesystem::path> remote_dead_letter_files;

  /// The sum over all components of the counter `name`.
  [[nodiscard]] std::uint64_t total(std::string_view name) const;
  /// 0 done, 1 failed, 2 bad configuration, 3 done with dead letters.
  [[nodiscard]] int exit_status() const;
  /// One object, with at least `read`, `indexed`, `deleted`, `skipped` and `dead_letters`.
  [[nodiscard]] std::string to_json() const;
  /// Logs the totals, any error, and where any dead letters are.
  void log() const;
};

}  // namespace freshet
