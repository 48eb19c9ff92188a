#include <freshet/cli/run_flags.hpp>

#include <freshet/topology/state_files.hpp>

namespace freshet::cli {

void RunFlags::declare(Options& add) {
  add.text("state_dir", "DIR", state_dir,
           "For dead letters and other state [~/.local/state/freshet]");
}

void RunFlags::declare_with_workers(Options& add) {
  declare(add);
  add.heading("Several hosts");
  add.text("workers", "HOST:PORT,...", workers, "All workers, the same on each");
  add.text("worker", "N", worker, "Which of them this is, from 0");
  add.path("cluster_key_file", cluster_key_file, "Or set FRESHET_CLUSTER_KEY");
}

RunOptions RunFlags::options() const {
  RunOptions options{.state_dir = state_dir.empty() ? default_state_dir() : state_dir};
  set_workers(options.cluster, workers, worker);
  options.cluster.key_file = cluster_key_file;
  return options;
}

}  // namespace freshet::cli
