#pragma once

// The built-in subcommands that take a pipeline file.

#include <freshet/cli/pipeline/registry.hpp>

namespace freshet::cli {

void add_run_command(Registry& registry);
void add_check_command(Registry& registry);
/// `rebuild` and `rollback`.
void add_rebuild_commands(Registry& registry);

}  // namespace freshet::cli
