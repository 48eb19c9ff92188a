#pragma once

// The options that `load` and `retry` share with pipeline files.

#include <freshet/cli/connection.hpp>
#include <freshet/cli/indexing.hpp>
#include <freshet/cli/options.hpp>
#include <freshet/operators/elasticsearch/es_index_bolt.hpp>
#include <freshet/operators/file/file_options.hpp>

namespace freshet::cli {

void declare_documents(Options& add, DocumentFlags& flags);
/// The same, without the index.
void declare_actions(Options& add, DocumentFlags& flags);
/// How files are read, but not which.
void declare_input(Options& add, FileOptions& files);
void declare_connection(Options& add, ConnectionFlags& flags, std::string nodes_help);
void declare_requests(Options& add, PumpOptions& requests);
/// Includes `declare_requests`.
void declare_writes(Options& add, EsIndexOptions& writes);

/// An option for the name of an index that is written to.
Option& declare_index(Options& add, std::string key, std::string& name, std::string help);

}  // namespace freshet::cli
