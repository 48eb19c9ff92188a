#include <freshet/runtime/source_ledger.hpp>

#include <algorithm>

namespace freshet::runtime {
namespace {
/// Records sent after one that threw. Their fate tells a bad record from an outage.
constexpr std::uint64_t neighbours = 16;
}  // namespace

void SourceLedger::open_tree(std::uint64_t first, std::uint64_t edge) {
  trees_.push_back({.first = first, .end = first, .edges = edge});
}

SourceLedger::Tree* SourceLedger::find(std::uint64_t tree) {
  const auto found = std::ranges::lower_bound(trees_, tree, {}, &Tree::first);
  return found != trees_.end() && found->first == tree ? &*found : nullptr;
}

void SourceLedger::toggle(std::uint64_t tree, std::uint64_t edges) {
  if (Tree* const found = find(tree); found != nullptr && found->edges != 0) found->edges ^= edges;
}

void SourceLedger::abandon(std::uint64_t tree) {
  if (Tree* const found = find(tree)) found->edges = 0;
}

bool SourceLedger::is_open(std::uint64_t tree) {
  const Tree* const found = find(tree);
  return found != nullptr && found->edges != 0;
}

bool SourceLedger::is_condemned(std::uint64_t sequence) const {
  const auto found = strikes_.find(sequence);
  return found != strikes_.end() && found->second >= strikes_to_condemn;
}

void SourceLedger::fail(std::uint64_t sequence, Cause cause, std::size_t component,
                        Clock::time_point now) {
  sequence = std::max(sequence, prefix_);
  first_failed_ = std::min(first_failed_, sequence);
  admit_below_ = std::min(admit_below_, cause == Cause::threw ? sequence + 1 + neighbours : 0);
  if (cause == Cause::threw) thrown_in_.emplace(sequence, component);
  if (!rewind_due_) rewind_due_ = now + backoff_.next();
  if (cause == Cause::unavailable) {
    stuck_since_.reset();
  } else if (!stuck_since_) {
    stuck_since_ = now;
  }
}

bool SourceLedger::advance() {
  const std::uint64_t before = prefix_;
  for (; !trees_.empty() && trees_.front().edges == 0; trees_.pop_front()) {
    processed_ = std::max(processed_, std::min(trees_.front().end, first_failed_));
  }
  prefix_ = std::max(prefix_, std::min(processed_, withheld_from_));
  if (prefix_ == before) return false;
  strikes_.erase(strikes_.begin(), strikes_.lower_bound(prefix_));
  probing_ = false;
  note_progress();
  return true;
}

void SourceLedger::note_progress() {
  stuck_since_.reset();
  backoff_.reset();
}

void SourceLedger::hasten_rewind(Clock::time_point now) {
  if (rewind_due_) rewind_due_ = now;
  backoff_.reset();
}

std::uint64_t SourceLedger::rewind() {
  for (const auto& [sequence, component] : thrown_in_) {
    if (!witnesses_.contains(component)) {
      probing_ = true;
      continue;
    }
    // However slow the replays are, each strike brings the verdict nearer.
    stuck_since_.reset();
    if (++strikes_[sequence] == strikes_to_condemn) note_progress();
  }
  ++epoch_;
  processed_ = prefix_;
  trees_.clear();
  rejections_.erase(rejections_.lower_bound(prefix_), rejections_.end());
  first_failed_ = admit_below_ = none;
  rewind_due_.reset();
  thrown_in_.clear();
  witnesses_.clear();
  // With no neighbour to go by, the last good record is sent again as a probe. Being the last, it
  // cannot overwrite a newer one that is not replayed after it.
  return probing_ && prefix_ > 0 ? prefix_ - 1 : prefix_;
}

}  // namespace freshet::runtime
