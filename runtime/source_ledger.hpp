#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>

#include <freshet/topology/backoff.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet::runtime {

/// Decides, for one source, which records are done, which are dead letters, and when to rewind and
/// to where. It is handed events of the current epoch and the time, and does no I/O.
///
/// Records are tracked in ranges. A range is one ack tree, known by its first sequence number, and
/// is complete when the edges reported for it cancel out. Failures are reported before that.
class SourceLedger {
 public:
  enum class Cause : std::uint8_t { threw, unavailable, unsettled };

  struct Rejection {
    std::size_t component;
    std::string reason;
    bool in_stream = false;  ///< Sent to the dead-letter stream, so it need not go to the file.
  };

  /// How often a record may throw in a bolt while other records succeed there.
  static constexpr unsigned strikes_to_condemn = 4;

  [[nodiscard]] std::uint32_t epoch() const { return epoch_; }
  /// Before anything is sent: goes past the epochs of this source's earlier lives.
  void start_at(std::uint32_t epoch) { epoch_ = epoch; }
  /// Every record below this is done.
  [[nodiscard]] std::uint64_t prefix() const { return prefix_; }
  /// Every record below this was processed in this epoch, or is done.
  [[nodiscard]] std::uint64_t processed() const { return processed_; }
  /// Keeps the prefix from passing `sequence`.
  void withhold_from(std::uint64_t sequence) { withheld_from_ = sequence; }

  void open_tree(std::uint64_t first, std::uint64_t edge);
  /// The tree opened last holds the records below `end`.
  void close_tree(std::uint64_t end) { trees_.back().end = end; }
  void toggle(std::uint64_t tree, std::uint64_t edges);
  /// Completes `tree` without waiting for its acks.
  void abandon(std::uint64_t tree);
  /// Whether acks for `tree` are still expected.
  [[nodiscard]] bool is_open(std::uint64_t tree);

  /// `component` has processed a tuple of this epoch without an error.
  void witness(std::size_t component) { witnesses_.insert(component); }
  /// Whether an exception of this record is no longer worth a replay.
  [[nodiscard]] bool is_condemned(std::uint64_t sequence) const;
  /// Schedules a rewind, and keeps the prefix from passing `sequence` until then.
  void fail(std::uint64_t sequence, Cause cause, std::size_t component, Clock::time_point now);

  /// The records that are to be dead letters. The caller takes out those below the prefix.
  [[nodiscard]] std::map<std::uint64_t, Rejection>& rejections() { return rejections_; }

  /// Takes in the trees that are complete. True if the prefix moved.
  bool advance();

  [[nodiscard]] std::optional<Clock::time_point> rewind_due() const { return rewind_due_; }
  void hasten_rewind(Clock::time_point now);
  /// Whether it is of any use to send this record in this epoch.
  [[nodiscard]] bool admits(std::uint64_t sequence) const { return sequence < admit_below_; }
  /// Starts a new epoch, forgetting all past the prefix. Returns where the replay starts.
  std::uint64_t rewind();

  /// Since when rewinds that no outage explains have gone on without a strike or a new prefix.
  [[nodiscard]] std::optional<Clock::time_point> stuck_since() const { return stuck_since_; }

 private:
  static constexpr std::uint64_t none = UINT64_MAX;

  struct Tree {
    std::uint64_t first;
    std::uint64_t end;
    std::uint64_t edges;
  };

  Tree* find(std::uint64_t tree);
  void note_progress();

  std::uint32_t epoch_ = 0;
  std::uint64_t prefix_ = 0;
  std::uint64_t processed_ = 0;
  std::uint64_t withheld_from_ = none;
  std::deque<Tree> trees_;
  std::map<std::uint64_t, Rejection> rejections_;

  // Of this epoch.
  std::uint64_t first_failed_ = none;
  std::uint64_t admit_below_ = none;
  std::optional<Clock::time_point> rewind_due_;
  std::map<std::uint64_t, std::size_t> thrown_in_;
  std::set<std::size_t> witnesses_;

  std::map<std::uint64_t, unsigned> strikes_;
  bool probing_ = false;
  std::optional<Clock::time_point> stuck_since_;
  Backoff backoff_{std::chrono::milliseconds{2}, std::chrono::seconds{5}};
};

}  // namespace freshet::runtime
