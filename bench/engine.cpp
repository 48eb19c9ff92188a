// The runtime alone. It runs one small topology once:
//
//     engine chained|chained-acked|threads TUPLES
//     engine word-count SENTENCES SENTENCE_FILE [ADDRESS,ADDRESS WORKER]
//
// It prints the seconds from the first emit until the last tuple is done with, and the sum of the
// numbers and text lengths that reached the sink, for the caller to check.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <fstream>
#include <print>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <freshet/runtime/run.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace {

using namespace freshet;

constexpr std::int64_t tuples_per_call = 100;

struct Span {
  Clock::time_point start;
  Clock::time_point end;
};

/// Emits (n, text) for n below `count`, taking the texts in turn.
class TextSpout final : public Spout {
 public:
  TextSpout(std::int64_t count, std::vector<std::string> texts, Replay replay, Span* span)
      : count_{count}, texts_{std::move(texts)}, replay_{replay}, span_{span} {}

  [[nodiscard]] SpoutDeclaration declare() const override {
    return {.fields = {"n", "text"}, .replay = replay_};
  }
  Next next(SpoutEmitter& out) override {
    if (next_ == 0) span_->start = Clock::now();
    const std::int64_t last = count_ - 1;
    for (const std::int64_t end = std::min(next_ + tuples_per_call, last); next_ < end; ++next_) {
      out.emit({next_, texts_[turn_]});
      if (++turn_ == texts_.size()) turn_ = 0;
    }
    if (next_ < last) return Next::more;
    // Its id is given back once all are acked. Without acks, a chain is through when this returns.
    out.emit({last, texts_[turn_]}, "last");
    span_->end = Clock::now();
    return Next::finished;
  }
  void ack(Value /*message_id*/) override { span_->end = Clock::now(); }

 private:
  std::int64_t count_;
  std::vector<std::string> texts_;
  Replay replay_;
  Span* span_;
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

Topology spout_map_sink(std::int64_t count, Replay replay, bool threads, Span& span) {
  TopologyBuilder builder;
  builder.spout<TextSpout>("spout", count, std::vector{std::string(100, 'x')}, replay, &span);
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
  return builder.build();
}

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

/// One a line, with a space after every word.
std::vector<std::string> read_sentences(const std::string& path) {
  std::vector<std::string> sentences;
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) {
    if (!line.ends_with(' ')) throw ConfigError{"each sentence must end with a space"};
    sentences.push_back(line);
  }
  if (sentences.empty()) throw ConfigError{"there are no sentences in " + path};
  return sentences;
}

Topology word_count(std::int64_t count, const std::vector<std::string>& sentences, Span& span) {
  TopologyBuilder builder;
  builder.spout<TextSpout>("sentences", count, sentences, Replay::in_order, &span).worker(0);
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
  using Counts = boost::unordered_flat_map<std::string, std::int64_t, TextHash, std::equal_to<>>;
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
  return builder.build();
}

Topology choose(const std::vector<std::string>& arguments, Span& span) {
  if (arguments.size() < 3) throw ConfigError{"usage: engine TOPOLOGY COUNT [SENTENCE_FILE]"};
  const std::string& name = arguments[1];
  const std::int64_t count = std::stoll(arguments[2]);
  if (count < 1) throw ConfigError{"the count must be at least 1"};
  if (name == "chained") return spout_map_sink(count, Replay::never, false, span);
  if (name == "chained-acked") return spout_map_sink(count, Replay::in_order, false, span);
  if (name == "threads") return spout_map_sink(count, Replay::in_order, true, span);
  if (name == "word-count") return word_count(count, read_sentences(arguments.at(3)), span);
  throw ConfigError{"there is no topology named " + name};
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments{argv, std::next(argv, argc)};
  RunOptions options;
  if (arguments.size() > 4) {
    set_workers(options.cluster, arguments[4], arguments.at(5));
    options.cluster.key = "a key that guards nothing but these words";
  }
  Span span;
  const Report report = run(choose(arguments, span), options);
  if (report.exit_status() != 0) throw FatalError{report.error};
  const std::chrono::duration<double> seconds = span.end - span.start;
  std::println(R"({{"seconds":{},"sum":{}}})", seconds.count(), report.total("sum"));
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "engine: %s\n", error.what());
  return 1;
}
