#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <ranges>
#include <sstream>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <freshet/runtime/run.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::testing {

using Numbers = std::vector<std::int64_t>;

inline Numbers numbers(std::int64_t first, std::int64_t end) {
  return std::views::iota(first, end) | std::ranges::to<Numbers>();
}

/// What any number of threads have seen, in order.
class Seen {
 public:
  void add(std::int64_t number) {
    const std::scoped_lock lock{mutex_};
    numbers_.push_back(number);
  }
  [[nodiscard]] Numbers all() const {
    const std::scoped_lock lock{mutex_};
    return numbers_;
  }
  [[nodiscard]] Numbers sorted() const {
    Numbers copy = all();
    std::ranges::sort(copy);
    return copy;
  }
  [[nodiscard]] Numbers distinct() const {
    Numbers copy = sorted();
    copy.erase(std::ranges::unique(copy).begin(), copy.end());
    return copy;
  }
  /// A bolt that adds each tuple's first value.
  [[nodiscard]] auto sink() {
    return [this](const Tuple& tuple) { add(tuple[0].as_integer()); };
  }

 private:
  mutable std::mutex mutex_;
  Numbers numbers_;
};

struct Source {
  std::int64_t count = 0;
  std::size_t padding = 0;
  bool ends = true;
  bool resumes = false;
  Replay replay = Replay::in_order;
  std::atomic<std::int64_t> emitted = 0;
  Seen acked;
  Seen failed;
};

/// Emits (n, padding) for n from 0, with n as the message id.
class NumberSpout : public Spout {
 public:
  explicit NumberSpout(Source* source) : source_{*source}, padding_(source->padding, 'p') {}

  [[nodiscard]] SpoutDeclaration declare() const override {
    return {.fields = {"n", "padding"}, .replay = source_.replay};
  }
  void open(SpoutContext& context) override {
    if (!source_.resumes) return;
    checkpoint_ = &context.checkpoint();
    next_ = std::stoll(checkpoint_->position().value_or("0"));
  }
  Next next(SpoutEmitter& out) override {
    for (const std::int64_t again : std::exchange(failed_, {})) out.emit({again, padding_}, again);
    if (next_ == source_.count) return source_.ends ? Next::finished : Next::asleep;
    out.emit({next_, padding_}, next_);
    source_.emitted = ++next_;
    if (checkpoint_ != nullptr) checkpoint_->mark(std::to_string(next_));
    return Next::more;
  }
  void ack(Value id) override { source_.acked.add(id.as_integer()); }
  void fail(Value id) override { source_.failed.add(failed_.emplace_back(id.as_integer())); }

 private:
  Source& source_;
  std::string padding_;
  Checkpoint* checkpoint_ = nullptr;
  std::int64_t next_ = 0;
  Numbers failed_;
};

/// A bolt whose hooks are lambdas. Each task has its own copy, with its own `held`.
class HookBolt : public Bolt {
 public:
  struct Hooks {
    BoltDeclaration declaration;
    std::function<void(HookBolt&)> prepare;
    std::function<void(HookBolt&, const Tuple&)> execute;
    std::function<void(HookBolt&)> flush;
    std::function<void(HookBolt&)> cleanup;
  };

  explicit HookBolt(Hooks hooks) : hooks_{std::move(hooks)} {}

  [[nodiscard]] BoltDeclaration declare() const override { return hooks_.declaration; }
  void prepare(BoltContext& task_context) override {
    context = &task_context;
    if (hooks_.prepare) hooks_.prepare(*this);
  }
  void execute(const Tuple& input, Emitter& /*out*/) override { hooks_.execute(*this, input); }
  void flush(Emitter& /*out*/) override {
    if (hooks_.flush) hooks_.flush(*this);
  }
  void rewound() override {
    std::erase_if(held, [](const Receipt& receipt) { return receipt.stale(); });
  }
  void cleanup() override {
    if (hooks_.cleanup) hooks_.cleanup(*this);
  }

  [[nodiscard]] Emitter& out() const { return context->emitter(); }
  void hold() { held.push_back(out().hold()); }
  void ack_held() {
    for (Receipt& receipt : std::exchange(held, {})) receipt.ack();
  }

  BoltContext* context = nullptr;
  std::vector<Receipt> held;

 private:
  Hooks hooks_;
};

inline void pass_on(const Tuple& input, Emitter& out) { out.emit({input[0]}); }

/// A topology that starts with the spout "numbers".
class RuntimeTest : public ::testing::Test {
 protected:
  RuntimeTest() { builder.spout<NumberSpout>("numbers", &source); }

  BoltSpec& bolt(const std::string& name, HookBolt::Hooks hooks) {
    return builder.bolt<HookBolt>(name, std::move(hooks));
  }
  Report run() { return freshet::run(builder.build("test"), options); }

  static std::vector<DeadLetter> letters_in(const Report& report) {
    std::vector<DeadLetter> letters;
    std::istringstream file{read_file(report.dead_letter_file)};
    for (std::string line; std::getline(file, line);)
      letters.push_back(DeadLetter::from_json(line));
    return letters;
  }
  static Numbers dead_numbers(const Report& report) {
    Numbers dead;
    for (const DeadLetter& letter : letters_in(report)) {
      dead.push_back(Json::parse(letter.original)["n"].as_integer());
    }
    return dead;
  }

  TempDir dir;
  std::stop_source stop;
  RunOptions options{.state_dir = dir.path(), .stop = stop.get_token()};
  TopologyBuilder builder;
  Source source;
  Seen seen;
};

/// Runs each test with the last bolt chained, and with it on a thread of its own.
class ChainedOrNot : public RuntimeTest, public ::testing::WithParamInterface<bool> {
 protected:
  static void place(BoltSpec& spec) {
    if (GetParam()) spec.own_thread();
  }
};

}  // namespace freshet::testing
