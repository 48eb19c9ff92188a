#pragma once

// The settings and mappings that a new index gets.

#include <optional>
#include <string>

#include <freshet/operators/elasticsearch/rebuild/admin.hpp>
#include <freshet/operators/elasticsearch/rebuild/alias_state.hpp>

namespace freshet::elasticsearch {

/// Flat, as in `index.number_of_replicas`.
Json settings_of(const Admin& admin, const std::string& index);

/// Without the settings that belong to that one index, such as its UUID and its blocks.
Json definition_of(const Admin& admin, const std::string& index);

/// What templates would give an index of that name, or nothing if it would be a data stream.
std::optional<Json> templated_definition(const Admin& admin, const std::string& name);

/// Each of `settings` and `mappings` from `given` if that has it, and else from `fallback`.
Json completed(JsonView given, JsonView fallback);

/// The reply is a success, or says why the index was not made. That it exists may be due to an
/// attempt whose reply was lost.
Admin::Reply put_index(const Admin& admin, const std::string& index, JsonView definition,
                       const Aliases& aliases = {});

}  // namespace freshet::elasticsearch
