#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace freshet {

// Files in the state directory. They are for their owner alone, since they hold users' records.
// Every failure throws `FatalError` with the path and the cause.

/// `$XDG_STATE_HOME/freshet`, or `~/.local/state/freshet`.
std::filesystem::path default_state_dir();

/// A file name for any `key`: its start in harmless characters, then its hash.
std::string state_file_name(std::string_view key);

/// An open file, made along with its folders if it is missing.
class StateFile {
 public:
  explicit StateFile(std::filesystem::path path);
  StateFile(StateFile&& other) noexcept
      : path_{std::move(other.path_)}, descriptor_{std::exchange(other.descriptor_, -1)} {}
  StateFile& operator=(StateFile&& other) noexcept {
    std::swap(path_, other.path_);
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  StateFile(const StateFile&) = delete;
  StateFile& operator=(const StateFile&) = delete;
  ~StateFile();

  /// Waits for the lock of the file that has this name then, which its holder may rename or remove.
  static StateFile locked(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// False if another holder has the lock. It lasts until the file is closed or the process dies.
  [[nodiscard]] bool try_lock();
  void append(std::string_view bytes);
  /// Makes the content and the name durable.
  void sync();

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

/// Nothing if there is no such file.
std::optional<std::string> read_state_file(const std::filesystem::path& path);
/// Durable when it returns. A crash leaves the old content or the new.
void replace_state_file(const std::filesystem::path& path, std::string_view content);

}  // namespace freshet
