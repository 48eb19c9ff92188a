// A user's own operators, each served with one call. The argument names one.

#include <cstdio>
#include <iostream>
#include <print>
#include <string>
#include <utility>
#include <vector>

#include <freshet/storm/serve.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace {

using namespace freshet;

/// Tells where each tuple came from, and prints as it goes.
class ChattyBolt final : public Bolt {
 public:
  [[nodiscard]] BoltDeclaration declare() const override { return {.fields = {"id", "about"}}; }
  void prepare(BoltContext& context) override { task_ = context.task(); }
  void execute(const Tuple& input, Emitter& out) override {
    std::cout << "hello from a stream\n";
    std::puts("hello from stdio");
    const Value id = input["id"];
    if (id == Value{"bad"}) throw BadRecord{"it is bad"};
    if (id == Value{"poison"}) throw std::runtime_error{"it is poison"};
    out.emit({id, JsonObject{}
                      .add("from", input.component())
                      .add("task", task_.index)
                      .add("of", task_.parallelism)});
  }

 private:
  TaskInfo task_;
};

class PairBolt final : public Bolt {
 public:
  [[nodiscard]] BoltDeclaration declare() const override {
    return {.streams = {{"pairs", {"size"}}}};
  }
  void execute(const Tuple& /*input*/, Emitter& out) override {
    held_.push_back(out.hold());
    if (held_.size() < 2) return;
    out.emit({held_.size()}, {.stream = "pairs", .anchors = held_});
    for (Receipt& receipt : std::exchange(held_, {})) receipt.ack();
  }

 private:
  std::vector<Receipt> held_;
};

/// Counts to 500, from its checkpoint.
class CountSpout final : public Spout {
 public:
  [[nodiscard]] SpoutDeclaration declare() const override { return {.fields = {"id"}}; }
  void open(SpoutContext& context) override {
    checkpoint_ = &context.checkpoint();
    next_ = std::stoi(checkpoint_->position().value_or("0"));
  }
  Next next(SpoutEmitter& out) override {
    if (next_ == 500) return Next::finished;
    out.emit({next_}, next_);
    checkpoint_->mark(std::to_string(++next_));
    return Next::more;
  }

 private:
  Checkpoint* checkpoint_ = nullptr;
  int next_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  std::println("hello before the handshake");
  const std::string name = argc > 1 ? argv[1] : "";
  if (name == "chatty") return serve_under_storm<ChattyBolt>();
  return name == "pair" ? serve_under_storm<PairBolt>() : serve_under_storm<CountSpout>();
}
