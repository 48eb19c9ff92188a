#include <freshet/cli/run_flags.hpp>

#include <freshet/topology/log_settings.hpp>
#include <freshet/topology/state_files.hpp>

namespace freshet::cli {

void RunFlags::declare_without_status(Options& add) {
  add.text("state_dir", "DIR", state_dir,
           "For dead letters and other state [~/.local/state/freshet]");
  add.parsed(
      "log_format", "FORMAT", [](const auto& text) { log::set_format(log::parse_format(text)); },
      "text or json [text]");
  add.parsed(
      "log_level", "LEVEL", [](const auto& text) { log::set_level(log::parse_level(text)); },
      "debug, info, warning, error or off [info]");
}

void RunFlags::declare(Options& add) {
  declare_without_status(add);
  add.text("status", "[HOST:]PORT", status.address, "Serve a live page, metrics and probes");
  add.path("status_token_file", status.token_file,
           "Needed beyond loopback; or set FRESHET_STATUS_TOKEN");
  add.text("status_host", "NAME", status.hosts, "Another name to answer to; repeatable");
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
  if (!server_ && !status.address.empty()) server_ = std::make_shared<StatusServer>(status);
  options.status = server_;
  return options;
}

}  // namespace freshet::cli
