#pragma once

#include <atomic>
#include <chrono>
#include <expected>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include <freshet/operators/elasticsearch/es_fence.hpp>
#include <freshet/operators/elasticsearch/state/checkpoint_index.hpp>
#include <freshet/topology/state_files.hpp>

namespace freshet::elasticsearch {

/// One worker's right to write. A document in the checkpoint index names the holder for each
/// worker. Holders only read it, and each look that finds their name allows one more term, counted
/// from before the look. So no clocks are compared. Safe from any thread.
class Lease {
 public:
  Lease(EsConfig config, TakeoverOptions options);

  /// Takes over, and returns once no write of the last holder can land. Later calls do nothing.
  void acquire(std::chrono::milliseconds grace_period, const std::stop_token& stop);
  void release();

  [[nodiscard]] EsRequest look() const;
  /// Takes the answer to a `look` that was sent at `asked`, by `since_boot`. Gives the reason if
  /// writing is not allowed now.
  std::expected<void, std::string> renew(std::chrono::milliseconds asked, const EsResult& answer);

  [[nodiscard]] bool is_valid() const;
  [[nodiscard]] bool wants_renewal() const;
  /// Throws `FatalError` if another process has taken over.
  void check_not_lost() const;

 private:
  struct Holders;

  void choose_name();
  /// Whether an earlier holder may still be writing.
  bool claim(CheckpointIndex& index) const;
  /// Changes this worker's entry from `from` to `to`. False if it is neither.
  bool exchange(CheckpointIndex& index, const std::string& from, const std::string& to) const;
  [[nodiscard]] std::string waiting_name() const { return name_ + " (waiting)"; }

  EsConfig config_;
  TakeoverOptions options_;
  std::string key_;
  std::mutex acquiring_;
  bool acquired_ = false;
  std::optional<StateFile> lock_;
  std::string name_;
  std::atomic<std::chrono::milliseconds> valid_until_{};
  std::atomic<bool> lost_ = false;
};

}  // namespace freshet::elasticsearch
