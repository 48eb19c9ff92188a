#pragma once

#include <functional>

#include <freshet/cli/summary.hpp>

namespace freshet::cli {

/// A subcommand with its flags, ready to run.
using Job = std::function<Summary()>;

/// Empty if it has answered `--help` or `--version`. Throws `ConfigError` for bad usage.
Job read_flags(int argc, const char* const* argv);

}  // namespace freshet::cli
