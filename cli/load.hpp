#pragma once

#include <filesystem>

#include <freshet/cli/connection.hpp>
#include <freshet/cli/indexing.hpp>
#include <freshet/cli/run_flags.hpp>
#include <freshet/cli/summary.hpp>
#include <freshet/operators/elasticsearch/es_index_bolt.hpp>
#include <freshet/operators/file/file_options.hpp>

namespace freshet::cli {

struct LoadFlags {
  FileOptions files;
  DocumentFlags documents;
  ConnectionFlags connection;
  EsIndexOptions indexing;
  RunFlags run;
};

/// `freshet load`: runs a `FileSpout` into an `EsIndexBolt`. Throws `ConfigError` for bad usage.
Summary load(const LoadFlags& flags);

}  // namespace freshet::cli
