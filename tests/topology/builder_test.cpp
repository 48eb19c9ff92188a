#include <gmock/gmock.h>

#include <freshet/topology/topology_builder.hpp>

namespace freshet {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class EmptySpout : public Spout {
 public:
  explicit EmptySpout(Replay replay = Replay::in_order) : replay_{replay} {}
  [[nodiscard]] SpoutDeclaration declare() const override {
    return {.fields = {"host", "line"}, .replay = replay_};
  }
  Next next(SpoutEmitter& /*out*/) override { return Next::finished; }

 private:
  Replay replay_;
};

class Builder : public ::testing::Test {
 protected:
  Builder() { builder.spout<EmptySpout>("lines"); }

  BoltSpec& bolt(const std::string& name) {
    return builder.bolt(name, {"host"}, [](const Tuple&) {});
  }
  void expect_refusal(const std::string& words) {
    EXPECT_THAT([&] { return builder.build(); }, ThrowsMessage<ConfigError>(HasSubstr(words)));
  }
  Order order_at_last() { return builder.build().components.back().inputs.order; }

  TopologyBuilder builder;
};

TEST_F(Builder, RefusesADuplicateName) {
  bolt("lines").from("lines");
  expect_refusal(R"(two components are named "lines")");
}

TEST_F(Builder, RefusesAnUnknownSourceAndListsTheKnownOnes) {
  bolt("store").from("line");
  expect_refusal(R"(reads from "line", but the components are [lines, store])");
}

TEST_F(Builder, RefusesAnUnknownStream) {
  bolt("store").from({"lines", "errors"});
  expect_refusal("declares only [default, dead_letters]");
}

TEST_F(Builder, RefusesAnUnknownField) {
  bolt("store").fields_grouping("lines", {"id"});
  expect_refusal(R"(bolt "store" groups by "id", but "lines" emits [host, line])");
}

TEST_F(Builder, RefusesACycle) {
  bolt("a").from("lines").from("b");
  bolt("b").from("a");
  expect_refusal("[a, b] form a cycle");
}

TEST_F(Builder, RefusesABoltThatWouldNeverGetATuple) {
  bolt("store");
  expect_refusal("subscribe it with from()");
}

TEST_F(Builder, RefusesAStreamThatIsDirectForSomeOnly) {
  bolt("a").direct_grouping("lines");
  bolt("b").from("lines");
  expect_refusal("declare a separate stream");
}

TEST_F(Builder, RefusesNoTasks) {
  bolt("a").parallelism(0).from("lines");
  expect_refusal("choose from 1 to 256");
}

TEST_F(Builder, TakesBoltsInAnyOrder) {
  bolt("second").from("first");
  bolt("first").from("lines");
  EXPECT_EQ(builder.build().components.back().name, "second");
}

TEST_F(Builder, KnowsThatFanningOutKeepsOrder) {
  bolt("a").parallelism(3).shuffle_grouping("lines");
  bolt("b").parallelism(3).from("a");
  EXPECT_EQ(order_at_last(), Order::kept);
}

TEST_F(Builder, KnowsThatMergingAShuffleMixesOrder) {
  bolt("a").parallelism(3).shuffle_grouping("lines");
  bolt("b").parallelism(3).from("a");
  bolt("c").from("b");
  EXPECT_EQ(order_at_last(), Order::mixed);
  EXPECT_EQ(builder.build().components.back().inputs.disordered_by, "a");
}

TEST_F(Builder, KnowsThatAKeyedGroupingKeepsOrderForEachKey) {
  bolt("a").parallelism(3).fields_grouping("lines", {"host"});
  bolt("b").from("a");
  EXPECT_EQ(order_at_last(), Order::by_key);
}

TEST_F(Builder, KnowsThatTwoBranchesRace) {
  bolt("a").from("lines");
  bolt("b").from("a").from("lines");
  EXPECT_EQ(order_at_last(), Order::mixed);
}

TEST_F(Builder, KnowsThatASpoutsOwnReplaysHaveNoOrder) {
  builder.spout<EmptySpout>("queue", Replay::by_spout);
  bolt("a").from("lines").from("queue");
  EXPECT_EQ(order_at_last(), Order::none);
}

}  // namespace
}  // namespace freshet
