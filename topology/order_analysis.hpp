#pragma once

#include <freshet/topology/topology.hpp>

namespace freshet {

/// Works out `inputs.order` and `inputs.disordered_by` for the topology's last component, a bolt.
void find_order_of_last(Topology& topology);

}  // namespace freshet
