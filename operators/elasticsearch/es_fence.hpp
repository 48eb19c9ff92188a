#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/operators/elasticsearch/es_checkpoints.hpp>

namespace freshet {

/// Keeps a process from writing once another may have taken its place, so that it cannot put an
/// older document over a newer one. Writes with versions need none. Safe from any thread.
///
///     const auto fence = takeover_fence(es, {.key = "orders"});
///     const EsIndexOptions options{.transport = [fence] { return fence->transport(5s); }};
class EsFence {
 public:
  EsFence() = default;
  EsFence(const EsFence&) = delete;
  EsFence& operator=(const EsFence&) = delete;
  virtual ~EsFence() = default;

  /// A client whose bulk requests leave only while that is safe. Once it never will be again, its
  /// `send` throws `FatalError`. `grace_period` is that of `EsIndexOptions`.
  [[nodiscard]] virtual std::unique_ptr<EsTransport> transport(
      std::chrono::milliseconds grace_period) = 0;

  /// Spares the next process its wait, unless a request may still land. Call it after the run.
  virtual void release() {}
};

struct TakeoverOptions {
  /// Names the job and its target.
  std::string key;
  std::string checkpoint_index = EsCheckpointOptions{}.index;
  /// Lets a process that is restarted in place know that its predecessor is dead. May be empty.
  std::filesystem::path state_dir;

  std::size_t worker = 0;
  std::size_t workers = 1;
  /// All that decides which worker writes which documents. A change replaces every worker.
  std::string layout;

  /// How long a look at the fence allows writing. A look that takes longer allows none.
  std::chrono::milliseconds term = std::chrono::seconds{3};
};

/// For a job with one live process, or one for each worker. The last to connect holds the fence,
/// and first waits for a term and a grace period if its predecessor may be alive.
std::shared_ptr<EsFence> takeover_fence(EsConfig config, TakeoverOptions options);

/// For a process whose work goes to others when it falls silent, as in a Kafka group. It may not
/// write again once it has not run for `limit`.
std::shared_ptr<EsFence> freeze_fence(EsConfig config, std::chrono::milliseconds limit);

}  // namespace freshet
