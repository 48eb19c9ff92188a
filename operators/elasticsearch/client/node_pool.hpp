#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <freshet/operators/http/url.hpp>

namespace freshet {

/// Chooses the node for each request. It does no I/O, is handed the time, and takes no lock.
///
/// Nodes take turns. One that fails rests, then gets a single request as a trial, and rests twice
/// as long if that fails too. Sniffed nodes come before the configured ones, the seeds.
class NodePool {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::seconds first_rest{1};
  static constexpr std::chrono::seconds longest_rest{30};

  class Node {
   public:
    explicit Node(Url url) : url_{std::move(url)} {}
    /// Never changes, so it may be read from any thread.
    [[nodiscard]] const Url& url() const { return url_; }

    /// Both return whether that is news.
    bool mark_failed(Clock::time_point now);
    bool mark_working();

   private:
    friend class NodePool;

    Url url_;
    std::chrono::seconds rest_{0};
    Clock::time_point back_at_ = Clock::time_point::min();
  };
  using NodePtr = std::shared_ptr<Node>;

  explicit NodePool(const std::vector<Url>& seeds);

  /// A node not in `tried`, or null. If all of those rest, the one that is due back first.
  NodePtr pick(Clock::time_point now, std::span<const NodePtr> tried = {});
  /// Replaces the sniffed nodes. Those already known keep their state.
  void set_sniffed(const std::vector<Url>& urls);

  [[nodiscard]] const std::vector<NodePtr>& seeds() const { return seeds_; }

 private:
  std::vector<NodePtr> seeds_;
  std::vector<NodePtr> sniffed_;
  std::size_t next_seed_ = 0;
  std::size_t next_sniffed_ = 0;
};

}  // namespace freshet
