#pragma once

#include <functional>

#include <freshet/cli/pipeline/registry.hpp>
#include <freshet/cli/summary.hpp>

namespace freshet::cli {

/// A subcommand with its flags, ready to run.
using Job = std::function<Summary()>;

/// Empty if it has answered `--help`, `--version` or `keygen`. Throws `ConfigError` for bad usage.
/// `registry` must outlive the job.
Job read_flags(int argc, const char* const* argv, const Registry& registry);

}  // namespace freshet::cli
