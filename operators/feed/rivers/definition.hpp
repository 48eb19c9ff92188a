#pragma once

#include <optional>
#include <string>

#include <freshet/operators/feed/rivers_spout.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::feed {

/// The river that `document` defines, or nothing if it is paused. Its values are taken as they are
/// spelled, with no variables. Throws `ConfigError` for one that is wrong, or is not allowed.
std::optional<River> read_river(const std::string& name, JsonView document,
                                const RiversOptions& options);

/// Throws `ConfigError` unless `options` allow rivers to write to `index`.
void check_river_index(const std::string& index, const RiversOptions& options);

}  // namespace freshet::feed
