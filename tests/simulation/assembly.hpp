#pragma once

#include <freshet/tests/simulation/flaky_server.hpp>
#include <freshet/tests/simulation/operators.hpp>
#include <freshet/topology/topology.hpp>

namespace freshet::simulation {

/// The job's nodes, and below them the real index bolts or a real stream, with random settings.
Topology assemble(Surroundings& surroundings, FlakyServer& server, std::chrono::milliseconds grace);

}  // namespace freshet::simulation
