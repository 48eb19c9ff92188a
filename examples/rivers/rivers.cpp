// Lets each river that is defined in the index PREFIX-rivers catch up, as pipeline.yaml does.

#include <print>
#include <string>

#include <freshet/freshet.hpp>
#include <freshet/operators/feed/feed_spout.hpp>
#include <freshet/operators/feed/rivers_spout.hpp>

int main(int argc, char** argv) {
  using namespace freshet;
  if (argc < 4) {
    std::println(stderr, "usage: rivers ES_URL SHOP_URL PREFIX");
    return 2;
  }
  const EsConfig es{argv[1]};
  const std::string prefix = argv[3];
  const std::string checkpoints = prefix + "-checkpoints";
  const RiversOptions options{
      .definitions = prefix + "-rivers",
      .origins = {{.url = argv[2]}},
      .indices = {prefix + "-shop-*"},
      .protected_indices = {checkpoints},
      .defaults = {.since_parameter = "since", .layout = {.items = "changes", .cursor = "until"}},
      .once = true};

  const RiverPoll poll = [&](const River& river, std::stop_token stop) {
    TopologyBuilder builder;
    builder.spout<FeedSpout>("feed", river.feed);
    builder.bolt<EsIndexBolt>("index", es, DefaultEsTupleMapper{river.index}).from("feed");
    const RunOptions run_options{.checkpoints = es_checkpoints(es, {.index = checkpoints}),
                                 .stop = std::move(stop),
                                 .handle_signals = false};
    return run(builder.build("river-" + river.name), run_options).error;
  };
  const auto print = [](const Tuple& done) {
    std::println("{}: {}", done["river"].as_text(),
                 done["error"].is_null() ? "caught up" : done["error"].as_text());
  };

  TopologyBuilder builder;
  builder.spout<RiversSpout>("rivers", es, options, poll);
  builder.bolt("print", print).from("rivers");
  return run(builder.build(), argc, argv);
}
