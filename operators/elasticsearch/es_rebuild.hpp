#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include <freshet/operators/elasticsearch/es_alias.hpp>
#include <freshet/operators/elasticsearch/es_checkpoints.hpp>

namespace freshet {

struct EsRebuildOptions {
  /// Any of `settings` and `mappings`. What it lacks comes from the live index.
  Json definition;
  /// The share of the live index's documents that the new one may lack.
  double tolerance = 0.1;
  /// Swaps even if the new index is smaller than that, or does not become healthy.
  bool force = false;
  /// If the alias's name is that of an index, the swap deletes that index.
  bool replace_index = false;
  /// Holds the lock.
  std::string checkpoint_index = EsCheckpointOptions{}.index;
  /// A rebuild that gives no sign of life for this long counts as killed.
  std::chrono::milliseconds lease = std::chrono::seconds{8};
  std::chrono::milliseconds health_deadline = std::chrono::minutes{30};
  std::stop_token stop;
};

/// A new index for an alias. Unless `swap` succeeds, it is deleted again with this object.
///
///     EsRebuild rebuild{es, "products"};
///     ...run a topology that writes to rebuild.target()...
///     rebuild.seal();
///     ...run it again, to catch up...
///     rebuild.swap();
///
/// Its calls wait out an outage, and throw `FatalError` for all else. See docs/rebuilding.md.
class EsRebuild {
 public:
  /// What other processes need in order to help with the load.
  struct Invitation {
    EsGeneration target;
    std::optional<std::string> position;
  };

  /// Refuses if another rebuild of `alias` is running, and clears up after one that was killed.
  EsRebuild(const EsConfig& cluster, std::string alias, EsRebuildOptions options = {});
  EsRebuild(const EsRebuild&) = delete;
  EsRebuild& operator=(const EsRebuild&) = delete;
  ~EsRebuild();

  /// It has no replicas and is not refreshed until `seal`.
  [[nodiscard]] const EsGeneration& target() const;
  /// Lets `await_invitation` return. `position` is where the source stood before the load.
  void invite(std::optional<std::string> position);
  /// Merges the index, gives it its real settings, and waits until it is healthy.
  void seal();
  /// Compares the counts, and moves the alias in one step. The index that was live is kept for
  /// `rollback`, and older ones that Freshet made are deleted.
  void swap();

  /// Waits until a live rebuild of `alias` has called `invite`.
  static Invitation await_invitation(const EsConfig& cluster, const std::string& alias,
                                     const EsRebuildOptions& options = {});
  /// Swaps the live index with the previous one, and returns the name of the one that is now live.
  static std::string rollback(const EsConfig& cluster, const std::string& alias,
                              const EsRebuildOptions& options = {});

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace freshet
