#pragma once

#include <memory>

#include <freshet/cli/pipeline/registry.hpp>

namespace freshet::storm {
class Host;
}

namespace freshet::cli {

/// The `shell` source and transform.
void add_shell_steps(Registry& registry);
/// The `storm` source and sink. Without a `host`, they can be checked but not run.
void add_storm_steps(Registry& registry, const std::shared_ptr<storm::Host>& host);
void add_storm_command(Registry& registry);

void add_multilang(Registry& registry);

}  // namespace freshet::cli
