#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace freshet::file {

/// Stays with a file when it is renamed. The time of birth tells apart files that had one inode.
/// The device is left out, since its number can change at a reboot.
struct FileId {
  std::uint64_t inode = 0;
  std::int64_t born = 0;  ///< Nanoseconds, or zero where the file system keeps none.

  friend auto operator<=>(const FileId&, const FileId&) = default;
  [[nodiscard]] std::string to_text() const;
};

/// A regular file, as it was at one moment.
struct Sighting {
  std::filesystem::path path;
  FileId id;
  std::uint64_t size = 0;
  std::chrono::system_clock::time_point modified;
  std::chrono::system_clock::time_point changed;  ///< Also by a rename.
  bool deleted = false;

  [[nodiscard]] bool quiet_for(std::chrono::milliseconds time) const;
};

/// Nothing unless `path` is a regular file. With a `descriptor`, that is looked at instead.
std::optional<Sighting> look_at(const std::filesystem::path& path, int descriptor = -1);
/// The regular files that match a shell pattern, by absolute path.
std::vector<Sighting> files_matching(const std::string& pattern);
/// A pattern that matches only `path`.
std::string pattern_for(const std::filesystem::path& path);

/// What a file shares with its rotated copies: the path up to the first dot in its name.
std::string family_of(const std::filesystem::path& path);
/// Families by name, and within one the oldest first.
void sort_for_reading(std::vector<Sighting>& files);

}  // namespace freshet::file
