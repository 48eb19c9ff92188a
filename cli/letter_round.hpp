#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace freshet::cli {

/// One attempt at the letters that a file holds when this is made, and what becomes of each.
///
/// The file is not touched until `commit`, which replaces it in one step, so a crash loses nothing.
/// Lines are numbered from 1. One thread reads; outcomes may be recorded from any.
class LetterRound {
 public:
  struct Line {
    std::size_t number = 0;
    std::string text;
  };

  struct Superseded {
    std::uint64_t removed = 0;
    std::uint64_t kept = 0;
  };

  /// Throws `ConfigError` if there is no such file.
  explicit LetterRound(const std::filesystem::path& path);

  /// The next line that is neither blank nor superseded. After the last, it starts again.
  std::optional<Line> next();
  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// How many bytes `next` has come.
  [[nodiscard]] std::uint64_t position() const { return position_; }

  /// The letter is not to be sent. It leaves the file only if the `later` one does.
  void supersede(std::size_t line, std::size_t later);
  /// The letter is still dead.
  void reject(std::size_t line, std::string component, std::string reason);
  /// The letter has been dealt with, so it leaves the file unless it was rejected.
  void settle(std::size_t line);

  /// Takes the delivered letters out of the file, gives the rejected ones their new reasons, and
  /// removes the file if that empties it. A line that was added or edited meanwhile stays as it is.
  Superseded commit();

 private:
  struct Entry {
    std::uint64_t hash = 0;
    std::size_t superseded_by = 0;
    std::optional<std::streamoff> rejection;  // in `rejections_`
    bool settled = false;
  };

  struct Rejection {
    std::string component;
    std::string reason;
  };

  Superseded settle_superseded();
  std::streamoff store(const Rejection& rejection);
  Rejection stored_at(std::streamoff offset);
  /// Nothing if the line is to go.
  [[nodiscard]] std::optional<std::string> outcome_of(Line line);

  std::filesystem::path path_;
  std::ifstream file_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
  std::size_t lines_read_ = 0;

  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::fstream rejections_;  // a file without a name, since reasons are long
};

}  // namespace freshet::cli
