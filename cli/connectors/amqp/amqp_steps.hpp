#pragma once

#include <freshet/cli/pipeline/registry.hpp>

namespace freshet::cli {

/// The source and the sink `amqp`.
void add_amqp(Registry& registry);

}  // namespace freshet::cli
