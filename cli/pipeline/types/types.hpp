#pragma once

#include <freshet/cli/pipeline/registry.hpp>

namespace freshet::cli {

void add_file_source(Registry& registry);
/// `lookup` and `percolate`.
void add_query_transforms(Registry& registry);
void add_index_sink(Registry& registry);
void add_aggregate_sink(Registry& registry);
/// Those of the connectors that are in this build.
void add_connectors(Registry& registry);

}  // namespace freshet::cli
