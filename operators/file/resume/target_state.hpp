#pragma once

#include <filesystem>
#include <string>

#include <freshet/operators/file/file_options.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet::file {

/// One version stands for all the notes in a folder. It is added if there is none, and an unknown
/// one throws `FatalError`.
void require_known_folder(const std::filesystem::path& folder);

/// The folder in the state directory that belongs to one target. When the target is made anew, the
/// folder is emptied.
class TargetState {
 public:
  /// A target with no name stands for whatever the task's topology writes to.
  TargetState(const FileTarget& target, const TaskInfo& task);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// As far as is known. A target that does not exist holds nothing that was sent before.
  [[nodiscard]] bool exists() const { return exists_; }
  [[nodiscard]] bool keeps_first_write() const { return keeps_first_write_; }

  /// Asks whether the target has come to exist, and stores its identity if so. False if there was
  /// no answer.
  bool look_again();

 private:
  const FileTarget& target_;
  std::filesystem::path folder_;
  bool keeps_first_write_;
  bool exists_ = true;
};

}  // namespace freshet::file
