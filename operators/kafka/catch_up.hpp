#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <ranges>

#include <freshet/operators/kafka/consumer.hpp>

namespace freshet::kafka {

/// Tells when each partition has been read to where it ended at first, however fast it grows.
class CatchUp {
 public:
  void start(const Offsets& partitions) {
    goals_.clear();
    for (const Partition& partition : partitions | std::views::keys) goals_[partition] = unknown;
  }

  void note(const Fetched& fetched, const Consumer& consumer) {
    if (goals_.empty()) return;
    for_each_run(fetched.messages, [&](const Partition& partition, auto run) {
      const auto goal = goals_.find(partition);
      if (goal == goals_.end()) return;
      if (goal->second < 0) goal->second = consumer.known_end(partition);
      if (goal->second >= 0 && run.back()->offset + 1 >= goal->second) goals_.erase(goal);
    });
    for (const Partition& partition : fetched.ends | std::views::keys) goals_.erase(partition);
  }

  [[nodiscard]] bool done() const { return goals_.empty(); }

 private:
  static constexpr std::int64_t unknown = -1;

  Offsets goals_;
};

}  // namespace freshet::kafka
