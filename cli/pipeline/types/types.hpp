#pragma once

#include <freshet/cli/pipeline/registry.hpp>

namespace freshet::cli {

void add_file_source(Registry& registry);
/// `lookup` and `percolate`.
void add_query_transforms(Registry& registry);
/// `index` and `aggregate`.
void add_elasticsearch_sinks(Registry& registry);
/// Those of the connectors that are in this build.
void add_connectors(Registry& registry);

}  // namespace freshet::cli
