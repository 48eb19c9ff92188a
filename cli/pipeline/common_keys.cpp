#include <freshet/cli/pipeline/common_keys.hpp>

#include <freshet/cli/common_options.hpp>

namespace freshet::cli {

CommonKeys::CommonKeys(const Registry& registry) {
  top.text("name", "NAME", name, "Its checkpoints are kept under that name").required();
  top.count("parallelism", parallelism, 1, 256, "Tasks of each transform and the sink [1]");
  for (const auto& [key, make] : registry.source_wrappers) (wrappers[key] = make())->declare(top);

  declare_connection(cluster, connection, "The URLs of the cluster's nodes");
  declare_index(cluster, "checkpoint_index", checkpoint_index,
                "Holds the checkpoints [freshet-checkpoints]");
}

void declare_step(Options& add, Step& step, std::optional<std::size_t>& worker) {
  step.declare(add);
  add.count("worker", worker, 0, 1023, "The worker that runs it").without_flag();
}

}  // namespace freshet::cli
