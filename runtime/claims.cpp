#include <freshet/runtime/claims.hpp>

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

namespace freshet::runtime {
namespace {
constexpr std::size_t longest_reason = 2048;
}  // namespace

std::uint64_t Claims::new_edge() {
  return std::max<std::uint64_t>(Value{static_cast<std::int64_t>(++random_)}.hash(), 1);
}

Claim& Claims::fresh() {
  if (free_.empty()) free_.push_back(&all_.emplace_back());
  Claim& claim = *free_.back();
  free_.pop_back();
  claim.serial = ++last_serial_;
  claim.holds = 1;
  claim.holds_when_seen = 0;
  return claim;
}

Claim& Claims::open(Claim::Link link) {
  Claim& claim = fresh();
  claim.links.push_back(std::move(link));
  return claim;
}

Claim& Claims::open(const wire::Segment& segment) {
  if (segment.anchors().empty()) {
    ++untracked_.holds;
    return untracked_;
  }
  Claim& claim = fresh();
  for (const wire::Anchor& anchor : segment.anchors()) {
    claim.links.push_back({.source = anchor.source(),
                           .epoch = anchor.epoch(),
                           .tree = anchor.tree(),
                           .edges = anchor.edge(),
                           .sequences = {anchor.sequences().begin(), anchor.sequences().end()}});
  }
  return claim;
}

Claim& Claims::merge(std::span<const Parent> parents) {
  Claim& merged = fresh();
  std::map<std::tuple<TaskId, std::uint32_t, std::uint64_t>, std::size_t> positions;
  for (const Parent& parent : parents | std::views::reverse) {
    for (Claim::Link& link : parent.claim->links) {
      // One edge keeps a tree open, however many of its tuples are among the parents.
      const auto [position, is_new] =
          positions.try_emplace({link.source, link.epoch, link.tree}, merged.links.size());
      if (is_new) {
        merged.links.push_back(
            {.source = link.source, .epoch = link.epoch, .tree = link.tree, .edges = new_edge()});
        link.edges ^= merged.links.back().edges;
      }
      std::vector<std::uint64_t>& sequences = merged.links[position->second].sequences;
      if (link.sequences.empty()) sequences.push_back(parent.sequence);
      sequences.append_range(link.sequences);
    }
  }
  return merged;
}

void Claims::close(Claim& claim) {
  const bool stale = is_stale(claim);
  for (const Claim::Link& link : claim.links) {
    if (!stale) {
      note(link, wire::Note::ACK).set_edges(link.edges);
      continue;
    }
    // Its tuples may have been dropped. Should the source be in that epoch after all, as it can be
    // after a restart, an ack would lose them.
    wire::Note& dropped = note(link, wire::Note::UNSETTLED);
    dropped.set_sequence(link.tree);
    dropped.set_reason("it was taken for a record of an earlier epoch");
  }
  claim.links.clear();
  free_.push_back(&claim);
}

void Claims::anchor(Claim& claim, wire::Segment& segment) {
  for (Claim::Link& link : claim.links) {
    wire::Anchor& anchor = *segment.add_anchors();
    anchor.set_source(link.source);
    anchor.set_epoch(link.epoch);
    anchor.set_tree(link.tree);
    anchor.set_edge(new_edge());
    anchor.set_acked_prefix(acked_prefix(link.source));
    anchor.mutable_sequences()->Add(link.sequences.begin(), link.sequences.end());
    link.edges ^= anchor.edge();
  }
}

wire::Note& Claims::note(const Claim::Link& link, wire::Note::Kind kind) {
  wire::Note& note = *notes_[link.source].add_notes();
  note.set_kind(kind);
  note.set_epoch(link.epoch);
  note.set_tree(link.tree);
  return note;
}

void Claims::report(const Claim& claim, std::uint64_t sequence, wire::Note::Kind kind,
                    std::size_t component, std::string_view reason) {
  for (const Claim::Link& link : claim.links) {
    for (const std::uint64_t record :
         link.sequences.empty() ? std::span<const std::uint64_t>{&sequence, 1} : link.sequences) {
      wire::Note& failure = note(link, kind);
      failure.set_sequence(record);
      failure.set_component(static_cast<std::uint32_t>(component));
      failure.set_reason(std::string{reason.substr(0, longest_reason)});
    }
  }
}

void Claims::witness(const Claim::Link& link, std::size_t component) {
  note(link, wire::Note::WITNESS).set_component(static_cast<std::uint32_t>(component));
}

bool Claims::observe(TaskId source, std::uint32_t epoch, std::uint64_t acked_prefix) {
  Source& known = sources_[source];
  if (epoch == known.epoch) known.acked_prefix = std::max(known.acked_prefix, acked_prefix);
  if (epoch <= known.epoch) return false;
  known.epoch = epoch;
  known.acked_prefix = acked_prefix;
  return true;
}

bool Claims::is_stale(const Claim& claim) const {
  return !claim.links.empty() && std::ranges::all_of(claim.links, [&](const Claim::Link& link) {
    const Source& source = sources_[link.source];
    return link.epoch < std::max(source.epoch, source.trusted_from);
  });
}

void Claims::age(Clock::duration step, Clock::duration timeout, const Claim* busy,
                 const std::function<void(const Claim&)>& expired) {
  for (Claim& claim : all_) {
    if (claim.holds == 0 || &claim == busy || is_stale(claim)) continue;
    if (std::exchange(claim.holds_when_seen, claim.holds) != claim.holds) {
      claim.unchanged_for = {};
    } else if (claim.unchanged_for < timeout) {
      claim.unchanged_for += step;
      if (claim.unchanged_for >= timeout) expired(claim);
    }
  }
}

}  // namespace freshet::runtime
