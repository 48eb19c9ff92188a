#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <freshet/topology/dead_letter.hpp>

namespace freshet::runtime {

/// An NDJSON file of dead letters, made when the first one comes. Safe from any thread. Whoever
/// moves the file away takes its lock first, with `StateFile::locked`.
class DeadLetterFile {
 public:
  DeadLetterFile(std::filesystem::path path, Json retry)
      : path_{std::move(path)}, retry_{std::move(retry)} {}

  /// Durable when it returns; throws `FatalError` otherwise. A record that an earlier run stored
  /// is not stored again.
  void store(std::span<DeadLetter> letters);
  [[nodiscard]] bool used() const { return used_; }

 private:
  [[nodiscard]] std::vector<std::uint64_t> read_fingerprints() const;
  [[nodiscard]] bool ends_mid_line() const;

  std::filesystem::path path_;
  Json retry_;
  std::mutex mutex_;
  std::optional<std::vector<std::uint64_t>> earlier_;  // sorted
  std::atomic<bool> used_ = false;
};

}  // namespace freshet::runtime
