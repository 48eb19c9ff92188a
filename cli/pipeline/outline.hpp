#pragma once

// What a pipeline file may hold, told from the options that read it.

#include <string>
#include <string_view>

#include <freshet/cli/pipeline/registry.hpp>

namespace freshet::cli {

/// A JSON Schema, for editors.
std::string pipeline_schema(const Registry& registry);

/// A file for the source type `kind`, with every other key as a comment. Throws `ConfigError` if
/// there is no such type.
std::string starter_pipeline(const Registry& registry, std::string_view kind);

}  // namespace freshet::cli
