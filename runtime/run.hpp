#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>

#include <freshet/runtime/report.hpp>
#include <freshet/topology/checkpoint.hpp>
#include <freshet/topology/json/json.hpp>
#include <freshet/topology/topology.hpp>

namespace freshet {

struct RunOptions {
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
};

/// Runs `topology` until its input ends, it is stopped, or it fails. Failures are in the report.
Report run(const Topology& topology, const RunOptions& options = {});

/// For `main`: runs `topology`, logs the report and returns its exit status. It reads the flags
/// `--state-dir DIR` and `--json`, up to a `--`, and leaves all others alone.
int run(const Topology& topology, int argc, const char* const* argv, RunOptions options = {});

}  // namespace freshet
