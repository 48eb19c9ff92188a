#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include <freshet/cli/options.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/runtime/status/status_server.hpp>

namespace freshet::cli {

/// The flags that every subcommand which moves data has.
struct RunFlags {
  std::filesystem::path state_dir;
  std::string workers;
  std::string worker;
  std::filesystem::path cluster_key_file;
  StatusOptions status;

  /// The flags of the log take effect as they are read.
  void declare(Options& add);
  /// For a subcommand that has no run to show.
  void declare_without_status(Options& add);
  /// Also those that spread a job over hosts.
  void declare_with_workers(Options& add);

  /// The first call starts any status server, which then shows each run that has these options.
  /// Throws `ConfigError` for flags that do not go together.
  [[nodiscard]] RunOptions options() const;

 private:
  mutable std::shared_ptr<StatusServer> server_;
};

}  // namespace freshet::cli
