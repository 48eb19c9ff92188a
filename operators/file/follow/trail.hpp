#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/operators/file/follow/sighting.hpp>
#include <freshet/operators/file/resume/mark.hpp>

namespace freshet::file {

/// What the checkpoint knows of one file.
struct Trail {
  /// One equal line is no sign that two files are copies.
  static constexpr std::uint64_t head_records = 2;

  std::filesystem::path first_path;  ///< Gives the format and the family, whatever the name is now.
  FileId id;
  RecordKey seed;
  RecordKey head;  ///< The key after `head_records`, if that many were read.
  Mark mark;
  std::uint64_t last_digest = 0;  ///< Of the record before `mark` alone, which outlasts an edit.
  /// The key of a last record after `mark` that was emitted without its end, and may yet grow.
  RecordKey tail;
  bool tail_is_document = false;

  /// A document after `mark` that was emitted without its end, for its whole record to replace.
  struct Stub {
    Mark sent;              ///< Its number, or zero if there is none, and the key that it had.
    std::uint64_t end = 0;  ///< The size of the file then.
    RecordKey last_bytes;  ///< The digest of those before `end`, which tells growth from a rewrite.
  };
  Stub stub;

  [[nodiscard]] std::string to_text() const;
  static std::optional<Trail> from_text(std::string_view text);
};

}  // namespace freshet::file
