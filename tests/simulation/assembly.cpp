#include <freshet/tests/simulation/assembly.hpp>

#include <optional>
#include <string>

#include <freshet/operators/elasticsearch/es_state.hpp>
#include <freshet/topology/transactional/stream.hpp>

namespace freshet::simulation {
namespace {

using namespace std::chrono_literals;

/// Gives no id, so each tuple is a document of its own.
class LogMapper final : public EsTupleMapper {
 public:
  [[nodiscard]] EsValue source(const Tuple& tuple) const override { return tuple["source"]; }
  [[nodiscard]] EsValue index(const Tuple& /*tuple*/) const override { return fixed_index(); }
  [[nodiscard]] std::string fixed_index() const override { return "log"; }
};

EsIndexOptions index_options(Random& random, FlakyServer& server, std::chrono::milliseconds grace) {
  using Limit = std::optional<std::size_t>;
  return {.requests = {.max_items = random.pick<Limit>({{}, {}, 2, 7}),
                       .concurrency = random.pick<Limit>({{}, 1, 3}),
                       .linger = random.one_in(4) ? std::optional{20ms} : std::nullopt,
                       .first_backoff = 10ms,
                       .longest_backoff = 200ms},
          .buffer_bytes = random.pick({2'000UZ, EsIndexOptions{}.buffer_bytes}),
          .grace_period = grace,
          .transport = [&server] { return server.transport(); }};
}

void add_bolt(TopologyBuilder& builder, Surroundings& surroundings, std::size_t position) {
  const std::vector<Job::Node>& nodes = surroundings.job.nodes;
  const Job::Node& node = nodes[position];
  BoltSpec& bolt = builder.add_bolt(
      node.name, [&surroundings, position] { return make_bolt(surroundings, position); });
  bolt.parallelism(node.parallelism);
  if (node.worker) bolt.worker(*node.worker);
  if (node.own_thread) bolt.own_thread();
  for (const auto [from, kind] : node.inputs) {
    const bool keyed = kind == Grouping::Kind::fields || kind == Grouping::Kind::partial_key;
    bolt.from(nodes[from].name, {.kind = kind, .fields = keyed ? Fields{"id"} : Fields{}});
  }
}

void add_letter_bolt(TopologyBuilder& builder, Surroundings& surroundings) {
  BoltSpec& bolt = builder.bolt("letters", [&surroundings](const Tuple& letter) {
    surroundings.streamed_letters.insert(std::stoul(std::string{letter["original"].data()}));
  });
  for (const Job::Node& node : surroundings.job.nodes) {
    if (node.inputs.empty()) bolt.from({node.name, dead_letter_stream});
  }
}

}  // namespace

Topology assemble(Surroundings& surroundings, FlakyServer& server,
                  std::chrono::milliseconds grace) {
  const Job& job = surroundings.job;
  Random& random = surroundings.scheduler.random();
  const auto tasks = [&] { return random.pick({1UZ, 1UZ, 2UZ, 3UZ}); };
  const auto options = [&] { return index_options(random, server, grace); };

  TopologyBuilder builder;
  std::optional<Stream> stream;
  for (std::size_t position = 0; position < job.nodes.size(); ++position) {
    const Job::Node& node = job.nodes[position];
    const auto make = [&surroundings, position] { return make_spout(surroundings, position); };
    if (!node.inputs.empty()) {
      add_bolt(builder, surroundings, position);
    } else if (job.kind == Job::Kind::transactional) {
      const StreamOptions settings{.batch_records = random.pick({4UZ, 15UZ, 1000UZ}),
                                   .worker = node.worker};
      stream = Stream::from(builder, node.name, settings, make);
    } else {
      SpoutSpec& spout = builder.add_spout(node.name, make).parallelism(node.parallelism);
      if (node.worker) spout.worker(*node.worker);
    }
  }
  if (job.streams_letters) add_letter_bolt(builder, surroundings);

  if (stream) {
    const Stream last = stream->at(job.nodes.back().name);
    last.parallelism(tasks()).group_by({"id"}).persistent_aggregate(
        EsStateFactory{EsConfig{}, "totals", {.writes = options()}}, {count(), sum("record")});
    last.parallelism(tasks()).partition_persist(
        EsStateFactory{EsConfig{}, "latest", {.writes = options()}}, {"source", "id", "action"},
        EsUpdater{});
    return builder.build("job");
  }
  for (BoltSpec* const sink :
       {&builder.bolt<EsIndexBolt>("latest", EsConfig{}, DefaultEsTupleMapper{"latest"}, options()),
        &builder.bolt<EsIndexBolt>("log", EsConfig{}, LogMapper{}, options())}) {
    sink->parallelism(tasks());
    for (const std::size_t node : job.outputs()) sink->from(job.nodes[node].name);
  }
  return builder.build("job");
}

}  // namespace freshet::simulation
