#pragma once

#include <span>
#include <string>

#include <freshet/topology/json/json.hpp>

namespace freshet::sql::syncing {

/// Whether the two mean the same, whatever their spaces, escapes, order of members and spelling of
/// numbers. No number is rounded. Members of an object that are named in `ignored` do not count.
bool same_json(JsonView left, JsonView right, std::span<const std::string> ignored = {});

}  // namespace freshet::sql::syncing
