#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <freshet/topology/origin.hpp>

namespace freshet::file {

struct InputFile {
  std::filesystem::path path;       ///< As it was given.
  std::filesystem::path real_path;  ///< Empty for a stream, which can be read only once.
  std::uint64_t size = 0;
  bool shares_name = false;  ///< Another input has this name, in another folder.
  /// What its keys start from. `SentFiles` chooses it; a stream's is random.
  RecordKey seed;

  [[nodiscard]] bool is_stream() const { return real_path.empty(); }
  /// For messages.
  [[nodiscard]] std::string name() const { return path == "-" ? "stdin" : path.string(); }
};

/// Each of `paths` once, in order. Throws `ConfigError` for one that is missing or a folder, and
/// `FatalError` for one that may not be read.
std::vector<InputFile> find_inputs(const std::vector<std::filesystem::path>& paths);

/// A key that no other call gives.
RecordKey random_key();

}  // namespace freshet::file
