#pragma once

#include <mutex>
#include <string>
#include <thread>

#include <freshet/operators/elasticsearch/es_rebuild.hpp>
#include <freshet/operators/elasticsearch/state/checkpoint_index.hpp>

namespace freshet::elasticsearch {

/// The right to move one alias. It is a document in the checkpoint index that its holder keeps
/// rewriting, so that others can tell a live holder from a killed one without comparing clocks.
class RebuildLock {
 public:
  /// Throws `FatalError` if another process has it.
  RebuildLock(const EsConfig& cluster, const std::string& alias, const EsRebuildOptions& options);
  RebuildLock(const RebuildLock&) = delete;
  RebuildLock& operator=(const RebuildLock&) = delete;
  ~RebuildLock();

  /// Waits out an outage. Throws `FatalError` if the lock was taken over.
  void confirm();
  /// Has the lock carry `note`, an object that is not empty.
  void post(Json note);
  /// Waits for a live holder's note.
  static Json await_note(const EsConfig& cluster, const std::string& alias,
                         const EsRebuildOptions& options);

 private:
  void renew();

  CheckpointIndex index_;
  std::string key_;
  std::stop_token stop_;
  std::mutex mutex_;  // guards `note_`, and lets one thread write at a time
  Json note_ = Json::parse("{}");
  std::jthread renewer_;
};

}  // namespace freshet::elasticsearch
