#pragma once

#include <filesystem>
#include <string>

#include <freshet/cli/options.hpp>
#include <freshet/runtime/run.hpp>

namespace freshet::cli {

/// The flags that every subcommand which moves data has.
struct RunFlags {
  std::filesystem::path state_dir;
  std::string workers;
  std::string worker;
  std::filesystem::path cluster_key_file;

  void declare(Options& add);
  /// Also those that spread a job over hosts.
  void declare_with_workers(Options& add);

  /// Throws `ConfigError` for flags that do not go together.
  [[nodiscard]] RunOptions options() const;
};

}  // namespace freshet::cli
