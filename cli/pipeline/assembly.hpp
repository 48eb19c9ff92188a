#pragma once

#include <memory>

#include <freshet/cli/letter_round.hpp>
#include <freshet/cli/pipeline/pipeline.hpp>
#include <freshet/operators/elasticsearch/es_fence.hpp>
#include <freshet/topology/topology.hpp>

namespace freshet::cli {

struct AssemblyOptions {
  /// From `Pipeline::source_context`. The sink writes to its `index`.
  SourceContext source;
  /// If set, these letters take the place of the source.
  std::shared_ptr<LetterRound> letters;
  bool overwrite = false;
  /// From `fence_for`. May be null.
  std::shared_ptr<EsFence> fence;
};

/// Throws `ConfigError`, with file and line, for steps that cannot work together.
Topology assemble(const Pipeline& pipeline, const AssemblyOptions& options);

}  // namespace freshet::cli
