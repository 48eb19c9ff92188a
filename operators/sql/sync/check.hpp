#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/sql/sync/source_query.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::sql {

/// Runs the source's query and those of its joins for no rows, and returns the columns of the
/// first. Throws `ConfigError` for bad SQL, and for a column that is named but missing.
Columns check_queries(const SourceQuery& source);

/// A line for each column whose values an index with these `mappings` would refuse or cut short.
/// Fields for which `is_changed` holds are left out, since a transform decides what they are.
std::vector<std::string> mapping_clashes(
    const SourceQuery& source, JsonView mappings,
    const std::function<bool(std::string_view field)>& is_changed = {});

}  // namespace freshet::sql
