#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <stop_token>

#include <freshet/operators/file/file_options.hpp>
#include <freshet/operators/file/input_file.hpp>
#include <freshet/operators/file/resume/mark.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::file {

// For a file that no longer starts with what a target, or a transactional stream, has had of it.
ConfigError edited_file_error(std::string_view file, std::uint64_t records,
                              std::string_view target);
FatalError counted_file_error(std::string_view file);

/// What a target has had of each file: the name that seeds the file's keys, and how many records
/// were, or may have been, sent. Notes outlast a killed process. The first is synced, and then
/// one each second.
///
/// A file goes by its bare name, so that it keeps its keys in another folder or on another machine.
/// Only if another file has that name does it go by its whole path.
class SentFiles {
 public:
  /// With `target_is_new`, no earlier record can be doubled.
  SentFiles(std::filesystem::path folder, const FileOptions& options, bool target_is_new)
      : folder_{std::move(folder)}, options_{options}, target_is_new_{target_is_new} {}

  /// Sets the file's seed. Throws `ConfigError` if it no longer starts with what was sent of it.
  void admit(InputFile& input, const std::stop_token& stop);
  /// To be called before the records up to `mark` are emitted.
  void note_sent(const InputFile& input, const Mark& mark);
  /// For when it turns out that nothing has arrived.
  void forget_sent();

 private:
  struct Note {
    bool by_path = false;
    Mark sent;
  };

  [[nodiscard]] bool guards() const {
    return !options_.target.name.empty() && options_.id_field.empty();
  }
  Note first_note(const InputFile& input, const std::stop_token& stop);
  [[nodiscard]] bool starts_with(InputFile input, const Note& note,
                                 const std::stop_token& stop) const;
  [[nodiscard]] std::filesystem::path note_file(const std::filesystem::path& path) const;
  [[nodiscard]] std::optional<Note> read(const std::filesystem::path& path) const;
  void write(const std::filesystem::path& path, const Note& note);

  std::filesystem::path folder_;
  const FileOptions& options_;
  bool target_is_new_;
  std::map<std::filesystem::path, Note> admitted_;
  std::chrono::steady_clock::time_point sync_at_;
};

}  // namespace freshet::file
