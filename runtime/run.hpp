#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/runtime/report.hpp>
#include <freshet/topology/checkpoint.hpp>
#include <freshet/topology/json/json.hpp>
#include <freshet/topology/topology.hpp>

namespace freshet {

/// Runs one topology across several processes, each started with the same `workers` and `key`.
/// See docs/deployment.md.
struct ClusterOptions {
  /// `HOST:PORT` of each worker. With fewer than two, the run stays in this process.
  std::vector<std::string> workers;
  /// Which of them this process is, from 0.
  std::size_t worker = 0;
  /// The secret that links are authenticated and encrypted with: any text of 32 characters or more.
  /// Empty means the content of `key_file` or, without one, of `FRESHET_CLUSTER_KEY`. With no key
  /// at all, only loopback addresses are accepted.
  std::string key;
  std::filesystem::path key_file;
  /// A link on which nothing arrives for this long is dropped and made anew.
  std::chrono::milliseconds silence_limit = std::chrono::seconds{4};
};

/// Reads the values of `--workers` and `--worker`; either may be empty. Throws `ConfigError`.
void set_workers(ClusterOptions& cluster, std::string_view workers, std::string_view worker);

/// A new random key.
std::string make_cluster_key();

enum class PlanFormat : std::uint8_t { text, graphviz };

/// Which tasks share a thread, and on which worker they run. Throws `ConfigError`.
std::string describe_plan(const Topology& topology, const ClusterOptions& cluster,
                          PlanFormat format);

class StatusServer;

struct RunOptions {
  ClusterOptions cluster;

  /// Empty means `default_state_dir()`.
  std::filesystem::path state_dir;
  /// Null means files in the state directory.
  std::shared_ptr<CheckpointStore> checkpoints;
  /// Empty means a file in the state directory, named after the topology.
  std::filesystem::path dead_letter_file;
  /// Stored in each dead letter, for `freshet retry`. It must hold no secret.
  Json retry;

  /// Drains the topology: spouts stop, and what they emitted is finished.
  std::stop_token stop;
  /// SIGTERM and SIGINT drain too, and a second one gives up. Earlier handlers are restored.
  bool handle_signals = true;
  /// A drain that takes longer fails the run.
  std::chrono::milliseconds drain_deadline = std::chrono::seconds{30};

  /// A tuple that a bolt holds this long, while that is neither full nor waiting, is replayed.
  std::chrono::milliseconds message_timeout = std::chrono::seconds{30};
  /// A spout task pauses while its unacked records take this much memory.
  std::size_t source_buffer_bytes = std::size_t{32} << 20U;
  /// What may be queued for one task, shared among its senders.
  std::size_t task_buffer_bytes = std::size_t{4} << 20U;

  /// Called on the thread that called `run`, about five times a second.
  std::function<void(const Report&)> on_progress;
  /// Shows the run as a page and as metrics. One server can show one run after another.
  std::shared_ptr<StatusServer> status;
};

/// Runs `topology` until its input ends, it is stopped, or it fails. Failures are in the report.
Report run(const Topology& topology, const RunOptions& options = {});

/// For `main`: runs `topology`, logs the report and returns its exit status. Up to a `--`, it reads
/// `--state-dir DIR`, `--json`, `--workers HOST:PORT,...`, `--worker N`, `--cluster-key-file FILE`,
/// `--plan` or `--plan=dot`, and the `--status` and `--log` flags of docs/monitoring.md. It leaves
/// all other flags alone.
int run(const Topology& topology, int argc, const char* const* argv, RunOptions options = {});

}  // namespace freshet
