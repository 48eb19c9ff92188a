#include <array>
#include <map>
#include <set>
#include <thread>

#include "fixture.hpp"

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;

class Routing : public RuntimeTest {
 protected:
  Routing() { source.count = 300; }

  BoltSpec& three_tasks() {
    return bolt("sink", {.execute =
                             [this](HookBolt& self, const Tuple& input) {
                               by_task.at(self.context->task().index).add(input[0].as_integer());
                             }})
        .parallelism(3);
  }
  void emit_remainders(std::int64_t divisor) {
    builder
        .bolt(
            "keys", {"key"},
            [=](const Tuple& input, Emitter& out) { out.emit({input[0].as_integer() % divisor}); })
        .from("numbers");
  }
  std::vector<Numbers> run_and_collect() {
    EXPECT_EQ(run().error, "");
    return {by_task[0].all(), by_task[1].all(), by_task[2].all()};
  }

  std::array<Seen, 3> by_task;
};

TEST_F(Routing, ShuffleSpreadsEvenly) {
  three_tasks().shuffle_grouping("numbers");
  EXPECT_THAT(run_and_collect(), Each(SizeIs(100)));
}

TEST_F(Routing, LocalOrShuffleSpreadsEvenlyInOneWorker) {
  three_tasks().local_or_shuffle_grouping("numbers");
  EXPECT_THAT(run_and_collect(), Each(SizeIs(100)));
}

TEST_F(Routing, FieldsSendsEachKeyToOneTask) {
  emit_remainders(30);
  three_tasks().fields_grouping("keys", {"key"});
  for (const Numbers& keys : run_and_collect()) {
    EXPECT_FALSE(keys.empty());
    for (const std::int64_t key : keys) EXPECT_EQ(std::ranges::count(keys, key), 10);
  }
}

TEST_F(Routing, PartialKeySharesAHotKeyBetweenTwoTasks) {
  emit_remainders(1);
  three_tasks().partial_key_grouping("keys", {"key"});
  EXPECT_THAT(run_and_collect(),
              ::testing::UnorderedElementsAre(SizeIs(0), SizeIs(150), SizeIs(150)));
}

TEST_F(Routing, AllCopiesToEveryTask) {
  three_tasks().all_grouping("numbers");
  EXPECT_THAT(run_and_collect(), Each(numbers(0, 300)));
}

TEST_F(Routing, GlobalSendsToTheFirstTask) {
  three_tasks().global_grouping("numbers");
  EXPECT_THAT(run_and_collect(), ElementsAre(numbers(0, 300), SizeIs(0), SizeIs(0)));
}

TEST_F(Routing, DirectSendsToTheNamedTask) {
  bolt("pick", {.declaration = {.streams = {{"picked", {"n"}}}},
                .execute =
                    [](HookBolt& self, const Tuple& input) {
                      const auto task = static_cast<std::size_t>(input[0].as_integer() / 100);
                      self.out().emit({input[0]}, {.stream = "picked", .task = task});
                    }})
      .from("numbers");
  three_tasks().direct_grouping({"pick", "picked"});
  EXPECT_THAT(run_and_collect(),
              ElementsAre(numbers(0, 100), numbers(100, 200), numbers(200, 300)));
}

TEST_F(Routing, DirectWithoutATaskIsAMistake) {
  three_tasks().direct_grouping("numbers");
  const Report report = run();
  EXPECT_EQ(report.exit_status(), 2);
  EXPECT_THAT(report.error, HasSubstr("each emit must name a task"));
}

TEST_F(Routing, CustomChoosesAnyNumberOfTasks) {
  struct FirstFewTwice : CustomGrouping {
    void choose(const Tuple& tuple, std::size_t tasks, std::vector<std::size_t>& chosen) override {
      if (tuple["n"].as_integer() < 5) chosen = {0, tasks - 1};
    }
  };
  three_tasks().custom_grouping("numbers", FirstFewTwice{});
  EXPECT_THAT(run_and_collect(), ElementsAre(numbers(0, 5), SizeIs(0), numbers(0, 5)));
  EXPECT_EQ(source.acked.all(), numbers(0, 300));
}

TEST_F(Routing, StreamsOfOneSenderKeepTheirOrder) {
  bolt("split", {.declaration = {.fields = {"n"}, .streams = {{"odd", {"m"}}}},
                 .execute =
                     [](HookBolt& self, const Tuple& input) {
                       const bool odd = input[0].as_integer() % 2 == 1;
                       self.out().emit({input[0]}, {.stream = odd ? "odd" : default_stream});
                     }})
      .from("numbers");
  builder
      .bolt("sink",
            [&](const Tuple& input) {
              seen.add(input[input.stream() == "odd" ? "m" : "n"].as_integer());
            })
      .from("split")
      .from({"split", "odd"});
  EXPECT_EQ(run().error, "");
  EXPECT_EQ(seen.all(), numbers(0, 300));
}

TEST_F(Routing, NeighboursShareAThreadUnlessToldOtherwise) {
  std::array<std::thread::id, 3> threads;
  const auto note_thread = [&](std::size_t step) {
    return [&, step](const Tuple& input, Emitter& out) {
      threads.at(step) = std::this_thread::get_id();
      pass_on(input, out);
    };
  };
  builder.bolt("a", {"n"}, note_thread(0)).from("numbers");
  builder.bolt("b", {"n"}, note_thread(1)).from("a");
  builder.bolt("c", {"n"}, note_thread(2)).from("b").own_thread();
  EXPECT_EQ(run().error, "");
  EXPECT_EQ(threads[0], threads[1]);
  EXPECT_NE(threads[1], threads[2]);
}

TEST_F(Routing, EveryCopyAndPartOfARecordHasItsOwnIdInEveryRun) {
  const auto twice = [](const Tuple& input, Emitter& out) {
    pass_on(input, out);
    pass_on(input, out);
  };
  builder.bolt("left", {"n"}, twice).parallelism(2).all_grouping("numbers");
  builder.bolt("right", {"n"}, twice).parallelism(3).shuffle_grouping("numbers");
  std::map<std::string, std::int64_t> ids;
  builder
      .bolt("sink",
            [&](const Tuple& input) {
              std::string id;
              input.origin().append_id(id);
              ids[id] = input[0].as_integer();
              EXPECT_EQ(input.origin().sequence, input[0].as_integer());
            })
      .from("left")
      .from("right");
  EXPECT_EQ(run().error, "");
  const auto first_run = std::exchange(ids, {});
  EXPECT_EQ(run().error, "");
  EXPECT_THAT(ids, AllOf(SizeIs(300 * 6), first_run));
}

TEST_F(Routing, EmitsDuringAndAfterExecuteHaveDifferentIds) {
  bolt("later", {.declaration = {.fields = {"n"}},
                 .execute =
                     [](HookBolt& self, const Tuple& input) {
                       self.hold();
                       self.hold();
                       pass_on(input, self.out());
                       self.out().emit({0}, self.held.back());
                     },
                 .flush =
                     [](HookBolt& self) {
                       for (Receipt& receipt : self.held) self.out().emit({1}, receipt);
                       for (Receipt& receipt : self.held) self.out().emit({2}, receipt);
                       self.ack_held();
                     }})
      .from("numbers");
  std::set<std::string> ids;
  builder
      .bolt("sink",
            [&](const Tuple& input) {
              std::string id;
              input.origin().append_id(id);
              ids.insert(id);
            })
      .from("later");
  EXPECT_EQ(run().error, "");
  EXPECT_THAT(ids, SizeIs(300 * 6));
}

TEST_F(Routing, IdsAreTheSameWhetherABoltEmitsAtOnceOrLater) {
  enum class Way : std::uint8_t { plainly, anchored, later, partly_later };
  Way way{};
  const auto execute = [&](HookBolt& self, const Tuple& /*input*/) {
    if (way != Way::plainly) self.hold();
    if (way == Way::plainly || way == Way::partly_later) self.out().emit({0});
    if (way == Way::plainly) self.out().emit({1});
    if (way != Way::anchored) return;
    for (const int part : {0, 1}) self.out().emit({part}, self.held.back());
  };
  const auto flush = [&](HookBolt& self) {
    for (Receipt& receipt : self.held) {
      if (way == Way::later) self.out().emit({0}, receipt);
      if (way >= Way::later) self.out().emit({1}, receipt);
    }
    self.ack_held();
  };
  bolt("split", {.declaration = {.fields = {"part"}}, .execute = execute, .flush = flush})
      .from("numbers");
  std::map<std::string, std::int64_t> ids;
  builder
      .bolt("sink",
            [&](const Tuple& input) {
              std::string id;
              input.origin().append_id(id);
              EXPECT_EQ(ids.emplace(id, input[0].as_integer()).first->second,
                        input[0].as_integer());
            })
      .from("split");
  for (const Way next : {Way::plainly, Way::anchored, Way::later, Way::partly_later}) {
    way = next;
    EXPECT_EQ(run().total("emitted"), 300 * 2);
    EXPECT_THAT(ids, SizeIs(300 * 2));
  }
}

TEST_F(Routing, AKeptTupleOutlivesItsBatchAndTheRun) {
  source.count = 20'000;
  source.padding = 100;
  std::vector<Tuple> kept;
  builder.bolt("keep", [&](const Tuple& input) { kept.push_back(input); })
      .from("numbers")
      .own_thread();
  EXPECT_EQ(run().error, "");
  for (const Tuple& tuple : kept) {
    ASSERT_EQ(tuple["padding"].as_text(), std::string(100, 'p'));
    seen.add(tuple["n"].as_integer());
  }
  EXPECT_EQ(seen.all(), numbers(0, 20'000));
}

}  // namespace
}  // namespace freshet::testing
