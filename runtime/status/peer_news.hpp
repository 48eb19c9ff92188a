#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include <freshet/runtime/task_status.hpp>

namespace freshet::runtime {

/// What passes between a worker's network thread and its observer: the state of each link, and
/// serialized samples both ways. A sample that was not taken is replaced by the next.
class PeerNews {
 public:
  /// Written by the network's thread.
  struct Link {
    Shown<bool> up;
    Shown<bool> wants_samples;
    Counter bytes_sent;
    Counter bytes_received;
    Counter losses;
  };

  explicit PeerNews(std::size_t workers) : links_(workers) {}

  [[nodiscard]] Link& link(std::size_t peer) { return links_[peer]; }
  [[nodiscard]] const std::deque<Link>& links() const { return links_; }

  void set_own_sample(std::string sample) {
    const std::scoped_lock lock{mutex_};
    own_ = std::move(sample);
  }
  /// Empty if there is no new one.
  [[nodiscard]] std::string take_own_sample() {
    const std::scoped_lock lock{mutex_};
    return std::exchange(own_, {});
  }

  void set_sample_of(std::size_t peer, std::string sample) {
    const std::scoped_lock lock{mutex_};
    received_[peer] = std::move(sample);
  }
  /// By peer.
  [[nodiscard]] std::map<std::size_t, std::string> take_samples() {
    const std::scoped_lock lock{mutex_};
    return std::exchange(received_, {});
  }

 private:
  std::deque<Link> links_;
  std::mutex mutex_;
  std::string own_;
  std::map<std::size_t, std::string> received_;
};

}  // namespace freshet::runtime
