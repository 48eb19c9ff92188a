#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <freshet/operators/feed/rivers/listing.hpp>
#include <freshet/operators/feed/rivers_spout.hpp>
#include <freshet/topology/backoff.hpp>

namespace freshet::feed {

/// Decides when each river is polled, and when the definitions are read. It does no I/O, and is
/// handed the time.
class RiverSchedule {
 public:
  /// `options` must outlive it.
  explicit RiverSchedule(const RiversOptions& options) : options_{options} {}

  /// Takes the definitions as they were at some time after `asked`. Returns the rivers whose polls
  /// must be stopped, as they no longer match.
  std::vector<std::string> update(const Listing& listing, Clock::time_point asked);
  /// The rivers to poll now. Each counts as running until `ended`.
  std::vector<River> start_due(Clock::time_point now);
  /// `error` is empty after a success.
  void ended(const std::string& name, std::string error, Clock::time_point now);

  [[nodiscard]] Clock::time_point next_listing() const;
  /// When a river that waits for a place will get one at the latest.
  [[nodiscard]] Clock::time_point next_start(Clock::time_point now) const;
  /// With `once`: whether every river has had its poll.
  [[nodiscard]] bool finished() const;

  [[nodiscard]] std::size_t active() const;
  [[nodiscard]] std::size_t failing() const;
  /// Names the failing rivers and their causes. Empty if there are none.
  [[nodiscard]] std::string troubles() const;

 private:
  static constexpr Clock::time_point never = Clock::time_point::max();

  struct Entry {
    std::string text;            // of its document; empty once that is removed
    std::optional<River> river;  // unless it is paused, wrong or removed
    std::string trouble;
    Clock::time_point due = never;
    std::optional<Clock::time_point> running_since;
    bool outdated = false;  // the poll that is running is of an earlier definition
    Backoff retry_pause{std::chrono::seconds{1}, std::chrono::minutes{1}};
  };

  void define(const std::string& name, Entry& entry, JsonView document, Clock::time_point now);
  [[nodiscard]] bool is_ready(const Entry& entry) const;

  const RiversOptions& options_;
  std::map<std::string, Entry> entries_;
  std::optional<Clock::time_point> listed_;
};

}  // namespace freshet::feed
