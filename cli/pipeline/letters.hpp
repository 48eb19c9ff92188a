#pragma once

// A pipeline's dead letters: what they say of it, and their way back through it.

#include <filesystem>
#include <memory>
#include <string>

#include <freshet/cli/letter_round.hpp>
#include <freshet/cli/pipeline/pipeline.hpp>
#include <freshet/topology/topology.hpp>

namespace freshet::cli {

/// The `retry` of its letters. It names the file, but holds nothing of its content.
Json retry_note(const Pipeline& pipeline);
std::string retry_advice(const Pipeline& pipeline, const std::filesystem::path& letters);

/// Whether a dead letter with this `retry` was made by `freshet run`.
bool is_of_pipeline(JsonView retry);

/// The topology for `freshet retry`: the round's letters through the pipeline in `file` or, if that
/// is empty, through the one that the letters name.
Topology retry_topology(const std::shared_ptr<LetterRound>& round,
                        const std::filesystem::path& file, bool overwrite,
                        std::shared_ptr<FileProgress> progress, const Registry& registry);

}  // namespace freshet::cli
