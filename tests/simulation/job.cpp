#include <freshet/tests/simulation/job.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include <freshet/tests/simulation/model/model_server.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::simulation {

using enum Grouping::Kind;

Job::Job(Random& random)
    : kind{random.pick({Kind::checkpointed, Kind::checkpointed, Kind::brokered, Kind::brokered,
                        Kind::versioned, Kind::transactional, Kind::transactional})},
      workers{random.pick({1UZ, 1UZ, 2UZ, 3UZ})},
      streams_letters{random.one_in(4)} {
  const bool single = kind == Kind::transactional;
  const std::size_t spouts = single ? 1 : random.pick({1UZ, 1UZ, 2UZ});
  while (nodes.size() < spouts) {
    nodes.push_back({.name = std::format("spout{}", nodes.size()),
                     .parallelism = single ? 1 : random.pick({1UZ, 1UZ, 2UZ})});
  }
  for (std::size_t bolts = random.below(4); bolts > 0; --bolts) add_bolt(random, spouts);
  for (Node& node : nodes) {
    if (random.one_in(4)) node.worker = random.below(workers);
  }
  for (std::size_t spout = 0; spout < spouts; ++spout) {
    for (std::size_t task = 0; task < nodes[spout].parallelism; ++task) {
      add_records(random, spout, task);
    }
  }
}

void Job::add_bolt(Random& random, std::size_t spouts) {
  Node bolt{.name = std::format("bolt{}", nodes.size() - spouts),
            .parallelism = random.pick({1UZ, 1UZ, 2UZ, 3UZ}),
            .copies = random.one_in(6) ? 2UZ : 1UZ,
            .batch = random.pick({0UZ, 0UZ, 0UZ, 3UZ, 20UZ}),
            .own_thread = random.one_in(3)};
  bolt.joins_anchors = bolt.batch > 0 && random.one_in(4);
  const auto subscribe = [&](std::size_t from) {
    bolt.inputs.push_back({from, random.pick({forward, forward, fields, fields, fields, shuffle,
                                              local_or_shuffle, partial_key, all, global})});
  };
  subscribe(random.one_in(4) ? random.below(nodes.size()) : nodes.size() - 1);
  const std::size_t other = random.below(nodes.size());
  if (other != bolt.inputs.front().from && random.one_in(2)) subscribe(other);
  nodes.push_back(std::move(bolt));
}

void Job::add_records(Random& random, std::size_t spout, std::size_t task) {
  const std::size_t count = random.below(random.pick({6UZ, 30UZ, 60UZ}));
  const std::size_t ids = random.pick({1UZ, 4UZ, 12UZ});
  const std::size_t flaw_odds = random.pick({0UZ, 30UZ, 8UZ});
  const bool upserts = kind <= Kind::brokered && keeps_order_by_id() && random.one_in(2);
  // A tuple with several anchors takes all of its records along, whichever those happen to be.
  const bool joins = std::ranges::any_of(nodes, &Node::joins_anchors);

  for (std::size_t at = 0; at < count; ++at) {
    Record record{.spout = spout,
                  .task = task,
                  .id = std::format("{}.{}.{}", spout, task, random.below(ids)),
                  .action = random.pick({"index", "index", "delete", upserts ? "upsert" : "index",
                                         upserts ? "upsert" : "index"}),
                  .flawed_in = random.below(nodes.size())};
    if (random.one_in(flaw_odds) && !joins) {
      record.flaw = random.pick({Flaw::unreadable, Flaw::unmappable, Flaw::rejected, Flaw::throws});
    }
    // Only a rewind counts throws, and only while some neighbour gets through.
    const bool condemnable = kind != Kind::versioned && at + 8 < count;
    if (record.flaw == Flaw::throws && !condemnable) record.flaw = Flaw::rejected;

    JsonObject source;
    source.add("record", records.size()).add(std::format("m{}", random.below(3)), records.size());
    if (record.flaw == Flaw::unmappable) source.add(testing::ModelServer::unmappable_member, true);
    record.source = Json{source};
    records.push_back(std::move(record));
  }
}

bool Job::keeps_order_by_id() const {
  return outputs().size() == 1 && std::ranges::all_of(nodes, [](const Node& node) {
           if (node.inputs.size() != 1) return node.inputs.empty();
           return node.parallelism == 1 || node.inputs.front().grouping == fields;
         });
}

std::vector<std::size_t> Job::outputs() const {
  if (kind == Kind::transactional) return {nodes.size() - 1};
  std::vector<std::size_t> leaves;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    const auto reads_it = [&](const Node& other) {
      return std::ranges::contains(other.inputs, node, &Input::from);
    };
    if (std::ranges::none_of(nodes, reads_it)) leaves.push_back(node);
  }
  return leaves;
}

std::string Job::describe() const {
  constexpr std::array kinds{"checkpointed", "brokered", "versioned", "transactional"};
  constexpr std::array flaws{"", "unreadable", "unmappable", "rejected", "throws"};
  std::string text = std::format("a {} job\n", kinds.at(std::to_underlying(kind)));
  for (const Node& node : nodes) {
    if (node.inputs.empty()) continue;
    text += std::format("{}: copies {}, batch {}, joins anchors {}\n", node.name, node.copies,
                        node.batch, node.joins_anchors);
  }
  for (const Record& record : records) {
    text += std::format("{} {} {} {}", record.action, record.id, record.source.text(),
                        flaws.at(std::to_underlying(record.flaw)));
    text += record.flaw >= Flaw::rejected ? " in " + nodes[record.flawed_in].name + "\n" : "\n";
  }
  return text;
}

}  // namespace freshet::simulation
