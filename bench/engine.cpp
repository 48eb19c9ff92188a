// The runtime alone: how many tuples a second pass through small topologies.

#include <algorithm>
#include <cstdint>
#include <format>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

#include <benchmark/benchmark.h>

#include <freshet/runtime/run.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace {

using namespace freshet;

constexpr std::int64_t tuples_per_call = 100;

/// Emits (n, text) for n below `count`, taking the texts in turn.
class TextSpout final : public Spout {
 public:
  TextSpout(std::int64_t count, std::vector<std::string> texts, Replay replay)
      : count_{count}, texts_{std::move(texts)}, replay_{replay} {}

  [[nodiscard]] SpoutDeclaration declare() const override {
    return {.fields = {"n", "text"}, .replay = replay_};
  }
  Next next(SpoutEmitter& out) override {
    for (const std::int64_t end = next_ + tuples_per_call; next_ < end; ++next_) {
      out.emit({next_, texts_[turn_]});
      if (++turn_ == texts_.size()) turn_ = 0;
    }
    return next_ < count_ ? Next::more : Next::finished;
  }

 private:
  std::int64_t count_;
  std::vector<std::string> texts_;
  Replay replay_;
  std::int64_t next_ = 0;
  std::size_t turn_ = 0;
};

/// Sums the first field and the length of the second into the counter "sum".
class SumBolt final : public Bolt {
 public:
  void prepare(BoltContext& context) override { sum_ = &context.counter("sum"); }
  void execute(const Tuple& input, Emitter& /*out*/) override {
    sum_->add(static_cast<std::uint64_t>(input[0].as_integer()) + input[1].as_text().size());
  }

 private:
  Counter* sum_ = nullptr;
};

void measure(benchmark::State& state, const TopologyBuilder& builder, std::int64_t items,
             std::int64_t expected_sum) {
  const Topology topology = builder.build();
  for ([[maybe_unused]] const auto iteration : state) {
    if (std::cmp_not_equal(run(topology).total("sum"), expected_sum)) {
      state.SkipWithError("the result is wrong");
    }
  }
  state.SetItemsProcessed(state.iterations() * items);
}

void spout_map_sink(benchmark::State& state, Replay replay, bool threads) {
  constexpr std::int64_t count = 20'000'000;
  TopologyBuilder builder;
  builder.spout<TextSpout>("spout", count, std::vector{std::string(100, 'x')}, replay);
  BoltSpec& map = builder.bolt("map", {"n", "text"}, [](const Tuple& input, Emitter& out) {
    out.emit({input[0].as_integer() + 1, input[1]});
  });
  BoltSpec& sink = builder.bolt<SumBolt>("sink");
  map.from("spout");
  sink.from("map");
  if (threads) {
    map.own_thread();
    sink.own_thread();
  }
  measure(state, builder, count, (count * (count + 1) / 2) + (count * 100));
}

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

void word_count(benchmark::State& state) {
  constexpr std::int64_t sentences = 1'000'000;
  constexpr std::int64_t words = sentences * 10;
  // Each of 1,000 words comes equally often, so the sum of the running counts is known.
  std::vector<int> order(10'000);
  for (int at = 0; int& word : order) word = at++ % 1000;
  std::ranges::shuffle(order, std::mt19937{1});
  std::vector<std::string> texts(1000);
  for (std::size_t at = 0; const int word : order)
    texts[at++ / 10] += std::format("word{:03} ", word);

  TopologyBuilder builder;
  builder.spout<TextSpout>("sentences", sentences, texts, Replay::in_order);
  builder
      .bolt("split", {"word"},
            [](const Tuple& input, Emitter& out) {
              for (std::string_view rest = input[1].as_text(); !rest.empty();) {
                const std::size_t space = rest.find(' ');
                out.emit({rest.substr(0, space)});
                rest.remove_prefix(space + 1);
              }
            })
      .from("sentences");
  using Counts = std::unordered_map<std::string, std::int64_t, TextHash, std::equal_to<>>;
  builder
      .bolt("count", {"count", "word"},
            [counts = Counts{}](const Tuple& input, Emitter& out) mutable {
              auto entry = counts.find(input[0].as_text());
              if (entry == counts.end()) entry = counts.emplace(input[0].as_text(), 0).first;
              out.emit({++entry->second, input[0]});
            })
      .parallelism(2)
      .fields_grouping("split", {"word"});
  builder.bolt<SumBolt>("sink").parallelism(2).from("count");
  constexpr std::int64_t each = words / 1000;
  measure(state, builder, words, (1000 * each * (each + 1) / 2) + (words * 7));
}

void timed(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseRealTime()->MeasureProcessCPUTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(spout_map_sink, chained, Replay::never, false)->Apply(timed);
BENCHMARK_CAPTURE(spout_map_sink, chained_acked, Replay::in_order, false)->Apply(timed);
BENCHMARK_CAPTURE(spout_map_sink, threads_acked, Replay::in_order, true)->Apply(timed);
BENCHMARK(word_count)->Apply(timed);

}  // namespace

BENCHMARK_MAIN();
