// Counts the words on standard input, in two tasks side by side:
//
//     word_count < README.md

#include <cstdint>
#include <iostream>
#include <map>
#include <print>
#include <ranges>
#include <string>

#include <freshet/freshet.hpp>

namespace {

using namespace freshet;

/// The totals are in memory, so a replay would count a word again. See `exact_counts` for totals
/// that survive failures.
class CountBolt final : public Bolt {
 public:
  [[nodiscard]] BoltDeclaration declare() const override { return {.fields = {"word", "count"}}; }

  void execute(const Tuple& input, Emitter& /*out*/) override {
    ++counts_[std::string{input["word"].as_text()}];
  }

  void flush(Emitter& out) override {
    for (const auto& [word, count] : counts_) out.emit({word, count});
  }

 private:
  std::map<std::string, std::int64_t> counts_;
};

Next read_line(SpoutEmitter& out) {
  std::string line;
  if (!std::getline(std::cin, line)) return Next::finished;
  out.emit({line});
  return Next::more;
}

void split(const Tuple& input, Emitter& out) {
  for (const auto word : input["line"].as_text() | std::views::split(' ')) {
    if (!word.empty()) out.emit({std::string_view{word}});
  }
}

void print(const Tuple& total) {
  std::println("{} {}", total["count"].as_integer(), total["word"].as_text());
}

}  // namespace

int main(int argc, char** argv) {
  TopologyBuilder builder;
  builder.spout("lines", {"line"}, read_line);
  builder.bolt("split", {"word"}, split).from("lines");
  builder.bolt<CountBolt>("count").parallelism(2).fields_grouping("split", {"word"});
  builder.bolt("print", print).from("count");
  return run(builder.build(), argc, argv);
}
