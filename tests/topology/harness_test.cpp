#include <chrono>

#include <gmock/gmock.h>

#include <freshet/topology/bolt_harness.hpp>
#include <freshet/topology/function_operators.hpp>

namespace freshet {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using Fate = BoltHarness::Fate;

/// Emits the sum of what came in each second.
class SumEachSecond : public Bolt {
 public:
  [[nodiscard]] BoltDeclaration declare() const override { return {.fields = {"sum"}}; }
  void prepare(BoltContext& context) override {
    context.every(1s, [this, &out = context.emitter()] { flush(out); });
  }
  void execute(const Tuple& input, Emitter& out) override {
    sum_ += input["n"].as_integer();
    held_.push_back(out.hold());
  }
  void flush(Emitter& out) override {
    if (held_.empty()) return;
    out.emit({std::exchange(sum_, 0)}, {.anchors = held_});
    for (Receipt& receipt : std::exchange(held_, {})) receipt.ack();
  }
  void rewound() override {
    std::erase_if(held_, [](const Receipt& receipt) { return receipt.stale(); });
  }

 private:
  std::int64_t sum_ = 0;
  std::vector<Receipt> held_;
};

TEST(BoltHarness, FiresTimersOnlyWhenItsClockMoves) {
  BoltHarness harness{std::make_unique<SumEachSecond>(), {"n"}};
  harness.feed({1});
  harness.feed({2});
  harness.advance(999ms);
  EXPECT_THAT(harness.inputs(Fate::held), ElementsAre(0, 1));

  harness.advance(1ms);
  ASSERT_EQ(harness.emitted().size(), 1);
  EXPECT_EQ(harness.emitted()[0].tuple["sum"].as_integer(), 3);
  EXPECT_THAT(harness.emitted()[0].anchors, ElementsAre(0, 1));
  EXPECT_THAT(harness.inputs(Fate::acked), ElementsAre(0, 1));

  harness.feed({5});
  harness.advance(10s);
  EXPECT_EQ(harness.emitted().size(), 2);
}

TEST(BoltHarness, ShowsRejectionsAndRewinds) {
  BoltHarness harness{std::make_unique<SumEachSecond>(), {"n"}};
  const std::size_t bad = harness.feed({"one"});
  const std::size_t good = harness.feed({1});
  harness.rewind();
  EXPECT_EQ(harness.fate(bad), Fate::rejected);
  EXPECT_EQ(harness.reason(bad), "expected an integer, but the value is text");
  EXPECT_EQ(harness.fate(good), Fate::failed);
}

TEST(BoltHarness, LetsAnExceptionDecideTheFateOfAHeldTuple) {
  const auto hold_and_throw = [](const Tuple&, Emitter& out) {
    const Receipt receipt = out.hold();
    throw BadRecord{"no"};
  };
  BoltHarness harness{
      std::make_unique<FunctionBolt<decltype(hold_and_throw)>>(Fields{}, hold_and_throw), {"n"}};
  EXPECT_EQ(harness.fate(harness.feed({1})), Fate::rejected);
}

TEST(BoltHarness, RefusesAnEmitThatDoesNotFitTheDeclaration) {
  const auto emit_two = [](const Tuple&, Emitter& out) { out.emit({1, 2}); };
  BoltHarness harness{std::make_unique<FunctionBolt<decltype(emit_two)>>(Fields{"a"}, emit_two),
                      {"n"}};
  EXPECT_THROW(harness.feed({1}), ConfigError);
}

}  // namespace
}  // namespace freshet
