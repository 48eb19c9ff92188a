#pragma once

#include <functional>
#include <memory>

#include <freshet/storm/host.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::storm {

/// Adds a spout that takes itself for Storm's task, and a bolt that holds its tuples until Storm
/// has asked for them and acked or failed them.
void add_served_spout(TopologyBuilder& builder, const std::shared_ptr<Host>& host,
                      const std::function<std::unique_ptr<Spout>()>& make);

/// Answers Storm with nothing until it goes, since it takes a child's exit for a crash.
void idle_until_the_host_goes(Host& host);

}  // namespace freshet::storm
