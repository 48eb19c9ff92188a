#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include <freshet/operators/elasticsearch/es_config.hpp>
#include <freshet/operators/feed/feed_options.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet {

/// A feed and the index that it goes to, as a document defines them.
struct River {
  std::string name;  ///< The document's id.
  std::string index;
  FeedOptions feed;  ///< For a `FeedSpout` that ends by itself.
};

/// A server that rivers may read from, and how to talk to it.
struct RiverOrigin {
  std::string url;  ///< Scheme, host and port alone.
  HttpAuth auth;
  HttpOptions http;
};

/// Whoever can write a document may not have the process's rights, so these bound what it can say.
struct RiversOptions {
  /// The index with one document for each river.
  std::string definitions;
  std::vector<RiverOrigin> origins;
  /// The indices that a document may name. `*` stands for any text, other than a leading dot.
  std::vector<std::string> indices;
  /// For a document that names none.
  std::string default_index;
  /// Never written to, whatever `indices` matches. Nor is `definitions`.
  std::vector<std::string> protected_indices{"freshet-checkpoints"};
  /// What a document leaves out. The URL, `poll`, the origins and the credentials are not used.
  FeedOptions defaults;

  /// Has each river catch up and then finishes, or fails if any river did.
  bool once = false;
  /// The definitions are read before each poll, and at least this often.
  std::chrono::milliseconds refresh = std::chrono::seconds{5};
  /// Polls at a time. One that has taken a second no longer counts, so it holds up no other.
  std::size_t concurrency = 8;

  /// Throws `ConfigError` for options that cannot work.
  void validate() const;
};

/// Runs a topology from `river.feed` to `river.index`, under a name of the river's own, until it
/// ends or `stop` is requested. Returns why it failed, or empty text. Many run side by side.
using RiverPoll = std::function<std::string(const River& river, std::stop_token stop)>;

/// Keeps any number of rivers going, which are added, changed, paused and removed as documents.
///
/// Each poll is a run of its own, because records that share a source are acked in order: one
/// index that takes no writes would hold up all the rest. This spout only decides when to poll,
/// and emits `river` and `error` (text or null) after each poll. See docs/feeds.md.
class RiversSpout final : public Spout {
 public:
  RiversSpout(EsConfig cluster, RiversOptions options, RiverPoll poll);
  ~RiversSpout() override;

  [[nodiscard]] SpoutDeclaration declare() const override;
  void open(SpoutContext& context) override;
  Next next(SpoutEmitter& out) override;
  /// Stops the polls, and waits for them.
  void close() override;

 private:
  class Task;

  EsConfig cluster_;
  RiversOptions options_;
  RiverPoll poll_;
  std::unique_ptr<Task> task_;
};

}  // namespace freshet
