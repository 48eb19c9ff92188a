#pragma once

#include <filesystem>

#include <freshet/cli/connection.hpp>
#include <freshet/cli/indexing.hpp>
#include <freshet/cli/pipeline/registry.hpp>
#include <freshet/cli/run_flags.hpp>
#include <freshet/cli/summary.hpp>
#include <freshet/operators/elasticsearch/es_index_bolt.hpp>

namespace freshet::cli {

struct RetryFlags {
  std::filesystem::path file;
  bool overwrite = false;
  /// The pipeline to send them through, in place of any that they name.
  std::filesystem::path through;
  /// These two override what a load's letters say.
  DocumentFlags documents;
  ConnectionFlags connection;
  EsIndexOptions indexing;
  /// The first flag that set any of the three above.
  std::string first_load_flag;
  RunFlags run;
};

/// `freshet retry`: sends a file's dead letters again, and leaves in it those that are still dead.
/// Throws `ConfigError` for bad usage.
Summary retry(const RetryFlags& flags, const Registry& registry);

}  // namespace freshet::cli
