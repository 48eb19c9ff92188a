#pragma once

#include <freshet/cli/pipeline/registry.hpp>

namespace freshet {

/// The whole `freshet` command, for `main`. Returns the exit status: 0 done, 1 failed, 2 bad usage
/// or configuration, 3 done with dead letters. Pipeline files can name the types in `registry`. See
/// docs/command.md.
int run_command(int argc, const char* const* argv,
                const cli::Registry& registry = cli::Registry::standard());

}  // namespace freshet
