#pragma once

#include <filesystem>

#include <freshet/cli/connection.hpp>
#include <freshet/cli/indexing.hpp>
#include <freshet/cli/summary.hpp>
#include <freshet/operators/elasticsearch/es_index_bolt.hpp>

namespace freshet::cli {

struct RetryFlags {
  std::filesystem::path file;
  bool overwrite = false;
  /// These two override what the letters say.
  DocumentFlags documents;
  ConnectionFlags connection;
  EsIndexOptions indexing;
  std::filesystem::path state_dir;
};

/// `freshet retry`: sends a file's dead letters again, and leaves in it those that are still dead.
/// Throws `ConfigError` for bad usage.
Summary retry(const RetryFlags& flags);

}  // namespace freshet::cli
