#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/operators/file/file_options.hpp>
#include <freshet/operators/file/input_file.hpp>
#include <freshet/operators/file/resume/mark.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::file {

/// One word, which is equal for options that make the same documents.
std::string job_of(const FileOptions& options);
/// For a position of another job, where records may not be repeated.
ConfigError changed_options_error();

/// A task's checkpoint: a mark for each group of files, which is known by its first.
class Position {
 public:
  /// With more files than this, neighbours share a mark, so that the checkpoint stays small.
  static constexpr std::size_t most_groups = 32;

  /// A stored position counts only for options that make the same documents.
  explicit Position(const FileOptions& options) : job_{job_of(options)} {}

  /// Takes over the mark of `first` from `stored`, if that counts and has one.
  void restore(const InputFile& first, JsonView stored);
  /// Keeps the marks of files that this run does not read, too. False if `stored` is another job's.
  bool restore_all(JsonView stored);
  [[nodiscard]] std::optional<Mark> find(const InputFile& first) const;
  void set(const InputFile& first, const Mark& mark);
  void erase(const InputFile& first);

  [[nodiscard]] std::string to_text() const;

 private:
  std::string job_;
  std::map<std::string, Mark, std::less<>> marks_;
};

}  // namespace freshet::file
