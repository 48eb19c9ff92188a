#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <utility>

namespace freshet {

/// A password, key or token. It is read anew for each use, so it can be rotated while a run goes
/// on, and it has no printed form.
class Secret {
 public:
  /// The empty text.
  Secret();

  static Secret literal(std::string value);
  static Secret environment(std::string variable);
  /// The file's content, less the line breaks at its end.
  static Secret file(std::filesystem::path path);
  /// `read` is called for every request, on an I/O thread, so it should cache what is slow to get.
  static Secret callback(std::function<std::string()> read);

  /// Throws `ConfigError`, naming the variable or the file, if there is nothing to read.
  [[nodiscard]] std::string reveal() const { return read_(); }

 private:
  explicit Secret(std::function<std::string()> read) : read_{std::move(read)} {}

  std::function<std::string()> read_;
};

}  // namespace freshet
