#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include <freshet/proto/frame.pb.h>
#include <freshet/runtime/plan.hpp>

namespace freshet::runtime {

/// One thread's part in ack trees: a run of tuples that came in together, with all that chained
/// bolts make of them. It is acked as a whole when nothing holds it any more, so a tuple that is
/// processed on the spot costs no bookkeeping.
struct Claim {
  struct Link {
    TaskId source;
    std::uint32_t epoch;
    std::uint64_t tree;
    std::uint64_t edges;  ///< The edge that it came by, and those that were sent on, XORed.
    std::vector<std::uint64_t> sequences;  ///< As in `wire::Anchor`.
  };

  std::vector<Link> links;  ///< None if untracked. The first is that of the tuples' origin.
  std::uint64_t serial = 0;
  std::uint64_t holds = 0;

  // For timeouts.
  std::uint64_t holds_when_seen = 0;
  Clock::duration unchanged_for{};
};

/// The claims of one thread, what it knows of the sources, and the notes that it owes them.
class Claims {
 public:
  /// One anchor of a new tuple.
  struct Parent {
    Claim* claim;
    std::uint64_t sequence;
  };

  Claims(std::size_t tasks, std::uint64_t seed) : sources_(tasks), random_{seed} {}

  /// Never zero.
  std::uint64_t new_edge();
  [[nodiscard]] Claim& untracked() { return untracked_; }

  // Each of these is held once, by the caller.
  Claim& open(Claim::Link link);
  Claim& open(const wire::Segment& segment);
  /// For a tuple with several anchors, whose origin is that of the last.
  Claim& merge(std::span<const Parent> parents);

  void release(Claim& claim) {
    if (--claim.holds == 0) close(claim);
  }
  /// Makes `segment` a child of `claim`.
  void anchor(Claim& claim, wire::Segment& segment);

  /// Tells the sources about the tuple with `sequence`.
  void report(const Claim& claim, std::uint64_t sequence, wire::Note::Kind kind,
              std::size_t component, std::string_view reason);
  void witness(const Claim::Link& link, std::size_t component);
  /// By source. The caller sends them, in order, and clears this.
  [[nodiscard]] std::map<TaskId, wire::Notes>& notes() { return notes_; }

  /// Takes in news of a source. True if it has rewound.
  bool observe(TaskId source, std::uint32_t epoch, std::uint64_t acked_prefix);
  /// Makes earlier epochs stale before their rewind is heard of.
  void distrust_below(TaskId source, std::uint32_t epoch) { sources_[source].trusted_from = epoch; }
  [[nodiscard]] std::uint64_t acked_prefix(TaskId source) const {
    return source < sources_.size() ? sources_[source].acked_prefix : 0;
  }
  /// Whether all of its sources have rewound since. One that has not still waits for the ack.
  [[nodiscard]] bool is_stale(const Claim& claim) const;

  [[nodiscard]] bool any_open() const { return free_.size() < all_.size(); }
  /// Counts `step` against each claim but `busy` of which nothing was settled since the last call,
  /// and calls `expired` for those that reach `timeout` by it.
  void age(Clock::duration step, Clock::duration timeout, const Claim* busy,
           const std::function<void(const Claim&)>& expired);

 private:
  struct Source {
    std::uint32_t epoch = 0;
    std::uint32_t trusted_from = 0;
    std::uint64_t acked_prefix = 0;
  };

  Claim& fresh();
  void close(Claim& claim);
  wire::Note& note(const Claim::Link& link, wire::Note::Kind kind);

  std::vector<Source> sources_;
  std::deque<Claim> all_;
  std::vector<Claim*> free_;
  Claim untracked_{.serial = 1, .holds = 1};
  std::uint64_t last_serial_ = 1;
  std::uint64_t random_;
  std::map<TaskId, wire::Notes> notes_;
};

}  // namespace freshet::runtime
