#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <freshet/topology/emitter.hpp>

namespace freshet::multilang {

/// Decides which tuples a bolt's child gets when, and what becomes of them. It does no I/O.
///
/// A child cannot say whether a tuple is bad or its own database is down, and a crash takes every
/// tuple in flight with it. So a tuple that has failed twice is a *suspect*, and is sent alone. If
/// it fails again, it is *accused*, and held while *witnesses* are sent: the next few tuples, then
/// the last good one. If one of those succeeds, the suspect has a strike, and the third makes it a
/// dead letter. If none does, that is an outage.
class Docket {
 public:
  struct Entry {
    Tuple tuple;
    std::string values;  ///< As the child gets them. Empty for a tuple that goes around it.
    Receipt receipt;     ///< None for the last good tuple, when it is sent again.
    std::uint64_t id = 0;
    bool has_output = false;
    std::string failure;

    /// Whether anybody waits for its results.
    [[nodiscard]] bool matters() const { return receipt && !receipt.stale(); }
  };

  explicit Docket(std::size_t max_pending) : max_pending_{max_pending} {}

  void add(Entry entry);
  /// The next tuple, if it may go now. It is in flight from then on.
  Entry* take_next();
  /// Null unless it is in flight.
  Entry* find(std::uint64_t id);

  void acked(Entry& entry);
  void failed(Entry& entry, std::string_view reason);
  /// All that is in flight has failed.
  void lost(std::string_view reason);
  /// The tuples up to `id` are overdue. Those that the child has passed over, and acked later ones,
  /// get a strike. False if there are none, so that the child itself is stuck.
  bool overdue(std::uint64_t id, std::string_view reason);
  void drop_stale();
  /// For a child that settles nothing until it gets more: sends suspects along with others again.
  void stop_isolating();

  [[nodiscard]] bool full() const;
  [[nodiscard]] std::optional<std::uint64_t> oldest_in_flight() const;
  [[nodiscard]] std::uint64_t last_id() const { return last_id_; }
  [[nodiscard]] bool is_isolating_from_others() const { return isolating_ && !queue_.empty(); }
  /// If the child has never acked a tuple, and no witness has helped: the last reason. Otherwise
  /// empty.
  [[nodiscard]] const std::string& fruitless() const { return fruitless_; }

 private:
  struct History {
    unsigned failures = 0;
    unsigned strikes = 0;
    std::string verdict;  ///< A rewind can bring a dead letter's record again.
  };

  static std::uint64_t identity(const Entry& entry);
  [[nodiscard]] bool is_suspect(const Entry& entry) const;
  Entry* take_witness();
  Entry* launch(Entry entry, bool alone);
  Entry dequeue();
  Entry land(const Entry& entry);
  void give_back(Entry& entry);
  void close_case(bool witnessed);

  std::size_t max_pending_;
  std::deque<Entry> queue_;
  std::size_t queued_bytes_ = 0;
  std::map<std::uint64_t, Entry> in_flight_;
  std::size_t bytes_in_flight_ = 0;
  std::uint64_t last_id_ = 0;
  bool isolating_ = false;  // what is in flight is there alone

  std::unordered_map<std::uint64_t, History> histories_;
  std::vector<Entry> accused_;
  std::optional<Entry> last_good_;
  bool last_good_was_tried_ = false;
  bool last_was_failed_ = false;  // by the present child
  std::string fruitless_;
};

}  // namespace freshet::multilang
