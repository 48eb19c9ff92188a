#pragma once

#include <freshet/cli/pipeline/registry.hpp>

namespace freshet::cli {

/// The source and the sink `kafka`.
void add_kafka(Registry& registry);

}  // namespace freshet::cli
