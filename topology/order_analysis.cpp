#include <freshet/topology/order_analysis.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace freshet {
namespace {

using Kind = Grouping::Kind;

struct Disorder {
  Order order = Order::kept;
  std::string cause;

  void worsen(const Disorder& other) {
    if (other.order > order) *this = other;
  }
};

/// How the records of one spout task pass through a component.
struct Passage {
  Disorder arrival;  // at each of its tasks
  Disorder merging;  // added where the outputs of its tasks meet again
};

Disorder merging_after(const Topology& topology, const Topology::Component& bolt, std::size_t input,
                       const Passage& sender) {
  const Grouping& grouping = bolt.inputs.subscriptions[input].grouping;
  if (topology.is_one_to_one(bolt, input)) return sender.merging;
  if (bolt.parallelism == 1 || grouping.kind == Kind::global) return {};
  return {.order = grouping.is_keyed() ? Order::by_key : Order::mixed, .cause = bolt.name};
}

std::optional<Passage> passage_through(const Topology& topology, const Topology::Component& bolt,
                                       const std::vector<std::optional<Passage>>& passages) {
  std::optional<Passage> result;
  std::optional<std::size_t> first_sender;
  for (std::size_t input = 0; input < bolt.edges.size(); ++input) {
    const std::size_t from = bolt.edges[input].from;
    const std::optional<Passage>& sender = passages[from];
    if (!sender) continue;
    if (!result) result.emplace();
    result->arrival.worsen(sender->arrival);
    if (!topology.is_one_to_one(bolt, input)) result->arrival.worsen(sender->merging);
    result->merging.worsen(merging_after(topology, bolt, input, *sender));

    // Two streams of one sender share a channel. Two senders race, as do letters and records.
    const bool letters = bolt.inputs.subscriptions[input].schema->stream == dead_letter_stream;
    if (first_sender.value_or(from) != from || letters) {
      result->arrival.worsen({.order = Order::mixed, .cause = topology.components[from].name});
    }
    first_sender = from;
  }
  return result;
}

}  // namespace

bool Topology::is_one_to_one(const Component& bolt, std::size_t input) const {
  return components[bolt.edges[input].from].parallelism == bolt.parallelism &&
         (bolt.parallelism == 1 || bolt.inputs.subscriptions[input].grouping.kind == Kind::forward);
}

void find_order_of_last(Topology& topology) {
  const std::vector<Topology::Component>& components = topology.components;
  Disorder worst;
  for (const Topology::Component& spout : components) {
    if (!spout.is_spout()) continue;
    const Order replays = spout.replay == Replay::by_spout ? Order::none : Order::kept;
    std::vector<std::optional<Passage>> passages;
    passages.reserve(components.size());
    for (const Topology::Component& component : components) {
      passages.push_back(&component == &spout
                             ? Passage{.arrival = {.order = replays, .cause = spout.name}}
                             : passage_through(topology, component, passages));
    }
    const std::optional<Passage>& last = passages.back();
    if (!last) continue;
    worst.worsen(last->arrival);
    // Untracked records have no acked prefix, without which their order cannot be restored.
    if (spout.replay == Replay::never && last->arrival.order == Order::mixed) {
      worst.worsen({.order = Order::none, .cause = spout.name});
    }
  }
  topology.components.back().inputs.order = worst.order;
  topology.components.back().inputs.disordered_by = worst.cause;
}

}  // namespace freshet
