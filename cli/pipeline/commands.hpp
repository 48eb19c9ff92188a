#pragma once

// The subcommands that take a pipeline file. They throw `ConfigError` for bad usage.

#include <filesystem>
#include <optional>

#include <freshet/cli/letter_round.hpp>
#include <freshet/cli/pipeline/registry.hpp>
#include <freshet/cli/summary.hpp>
#include <freshet/runtime/run.hpp>

namespace freshet::cli {

struct RunFlags {
  std::filesystem::path file;
  bool once = false;
  std::filesystem::path state_dir;
  std::string workers;
  std::string worker;
  std::filesystem::path cluster_key_file;
  std::optional<PlanFormat> plan;
};

/// `freshet run`.
Summary run_pipeline(const RunFlags& flags, const Registry& registry);

/// `freshet check`: validates the file, and tries its files and connections, writing nothing.
Summary check_pipeline(const std::filesystem::path& file, const Registry& registry);

/// Whether a dead letter with this `retry` was made by `freshet run`.
bool is_of_pipeline(JsonView retry);

/// The topology for `freshet retry`: the round's letters through the pipeline in `file` or, if that
/// is empty, through the one that the letters name.
Topology retry_topology(const std::shared_ptr<LetterRound>& round,
                        const std::filesystem::path& file, bool overwrite,
                        std::shared_ptr<FileProgress> progress, const Registry& registry);

}  // namespace freshet::cli
