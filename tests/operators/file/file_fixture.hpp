#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/operators/file/file_options.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/dead_letter.hpp>

namespace freshet::testing {

/// What a run of the spout gave.
struct Loaded {
  std::vector<std::string> documents;
  std::vector<std::string> ids;
  std::vector<std::int64_t> lines;
  std::vector<RecordKey> keys;
  std::vector<DeadLetter> letters;
  std::string error;
  int status = 0;
};

/// Runs the spout in the real runtime.
class FileFixture : public ::testing::Test {
 protected:
  /// Reads `options.paths`, with the state that earlier calls left.
  Loaded run_spout(const FileOptions& options);
  /// Writes a file and reads it to its end.
  Loaded load(const std::string& name, std::string_view content, FileOptions options = {});

  TempDir folder;
  std::size_t tasks = 1;
  /// Called by the bolt before it takes each document.
  std::function<void(const Loaded& so_far, std::string_view document)> on_document;
  std::stop_source stop;
};

std::string gzipped(std::string_view text);

}  // namespace freshet::testing
