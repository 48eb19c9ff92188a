#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace freshet::testing {

/// A new, empty directory that is removed with its contents on destruction.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  /// Creates or replaces a file, with any folders above it, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content);

 private:
  std::filesystem::path path_;
};

/// The bytes of a file. Throws if it cannot be read.
std::string read_file(const std::filesystem::path& path);

}  // namespace freshet::testing
