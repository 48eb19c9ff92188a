#pragma once

#include <functional>
#include <memory>

#include <freshet/storm/host.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::storm {

/// Adds the host's input, and a bolt that sees Storm's streams and emits to Storm. Its tuples have
/// keys, from their content, only with `keyed`.
void add_served_bolt(TopologyBuilder& builder, const std::shared_ptr<Host>& host,
                     std::function<std::unique_ptr<Bolt>()> make, bool keyed);

}  // namespace freshet::storm
