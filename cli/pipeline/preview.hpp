#pragma once

#include <cstddef>

#include <freshet/cli/pipeline/pipeline.hpp>
#include <freshet/cli/summary.hpp>

namespace freshet::cli {

/// Prints the first `count` documents that would reach the sink, one on each line, and stores
/// nothing. Throws `ConfigError` for a source that would lose them.
Summary preview(Pipeline pipeline, std::size_t count);

}  // namespace freshet::cli
