#pragma once

// Keys as the ids of documents. `SourceQuery::key` has the spelling.

#include <cstddef>
#include <span>
#include <string>

#include <freshet/operators/sql/row.hpp>

namespace freshet::sql::syncing {

/// Appends the id that the cells at `key` make. False, with `out` as it was, if one is null.
bool append_id(std::string& out, Row row, std::span<const std::size_t> key);

std::string id_of(const Key& key);

}  // namespace freshet::sql::syncing
