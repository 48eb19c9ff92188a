#pragma once

#include <filesystem>
#include <string>

#include <freshet/cli/options.hpp>
#include <freshet/cli/summary.hpp>

namespace freshet::cli {

struct Registry;

/// A subcommand whose one argument is a pipeline file. `Registry::add` gives it its name.
class Subcommand {
 public:
  struct Help {
    std::string summary;  ///< One line.
    std::string footer;   ///< Starts with "Examples:".
  };

  Subcommand() = default;
  Subcommand(const Subcommand&) = delete;
  Subcommand& operator=(const Subcommand&) = delete;
  virtual ~Subcommand() = default;

  [[nodiscard]] virtual Help help() const = 0;
  /// Binds its flags, other than `--json`, to its members.
  virtual void declare(Options& add) = 0;
  /// Throws `ConfigError` for bad usage.
  virtual Summary run(const std::filesystem::path& pipeline_file, const Registry& registry) = 0;

  /// Set before `run`: the report will be printed, and nothing else may go to standard output.
  bool reports_json = false;
};

}  // namespace freshet::cli
