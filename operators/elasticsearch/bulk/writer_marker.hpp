#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include <freshet/topology/state_files.hpp>

namespace freshet::elasticsearch {

/// Tells the next run whether requests of this one could still land.
///
/// A writer keeps a locked file in the state directory, and removes it only if it has abandoned
/// nothing. So a file that is not locked was left by a writer that may have.
class WriterMarker {
 public:
  /// Looks for the files that writers to `cluster` have left. With no `state_dir` it does nothing.
  WriterMarker(const std::filesystem::path& state_dir, std::string_view cluster);

  [[nodiscard]] bool found_orphans() const { return !orphans_.empty(); }
  /// Their grace period has passed.
  void remove_orphans();

  /// To be called before a write whose late landing would do harm.
  void place() {
    if (!file_ && !folder_.empty()) create();
  }
  void remove();

 private:
  void create();

  std::filesystem::path folder_;
  std::vector<std::filesystem::path> orphans_;
  std::filesystem::path path_;
  std::optional<StateFile> file_;
};

}  // namespace freshet::elasticsearch
