#include <cstdlib>
#include <format>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/operators/multilang/shell_bolt.hpp>
#include <freshet/operators/multilang/shell_spout.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/tests/support/eventually.hpp>
#include <freshet/tests/support/is_running.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using Numbers = std::set<std::int64_t>;
using Words = std::vector<std::string>;

Numbers below(std::int64_t end) {
  return std::views::iota(std::int64_t{0}, end) | std::ranges::to<Numbers>();
}

class ShellTest : public ::testing::Test {
 protected:
  void SetUp() override {
    log::redirect([this](std::string_view line) { logged += line; });
  }
  void TearDown() override { log::redirect({}); }

  [[nodiscard]] ShellOptions component(const Words& words) const {
    ShellOptions shell{
        .command = {"python3", "-S", COMPONENT}, .fields = {"n"}, .timeout = timeout};
    shell.command.append_range(words);
    return shell;
  }

  void add_numbers(std::int64_t end) {
    builder.spout("numbers", {"n"}, [end, next = std::int64_t{0}](SpoutEmitter& out) mutable {
      out.emit({next}, next);
      return ++next == end ? Next::finished : Next::more;
    });
  }

  /// Collects what "shell" emits, and runs.
  Report collect() {
    builder.bolt("collect", [this](const Tuple& tuple) { collected.push_back(tuple); })
        .from("shell");
    return run_all();
  }
  Report run_all() { return run(builder.build("test"), {.state_dir = folder.path()}); }

  Report run_bolt(std::int64_t end, const Words& words) {
    add_numbers(end);
    ShellOptions shell = component(words);
    shell.max_message_bytes = 100'000;
    builder.bolt<ShellBolt>("shell", shell).from("numbers");
    return collect();
  }

  [[nodiscard]] Numbers numbers() const {
    Numbers found;
    for (const Tuple& tuple : collected) found.insert(tuple[0].as_integer());
    return found;
  }

  /// For a fault that shows only as silence.
  void expect_silence_from(std::string_view fault) {
    if (fault == "hang" || fault == "print" || fault == "ignore") timeout = 3s;
  }

  testing::TempDir folder;
  std::string marker = folder / "marker";
  std::string journal = folder / "journal";
  std::chrono::milliseconds timeout = 60s;
  TopologyBuilder builder;
  std::vector<Tuple> collected;
  std::string logged;
};

TEST_F(ShellTest, PipesThatAreFullBothWaysDoNotDeadlock) {
  const std::string text(300'000, 'x');
  builder.spout("texts", {"n", "text"}, [&, next = 0](SpoutEmitter& out) mutable {
    out.emit({next, text});
    return ++next == 100 ? Next::finished : Next::more;
  });
  ShellOptions shell = component({"echo"});
  shell.fields = {"n", "text"};
  builder.bolt<ShellBolt>("shell", shell).from("texts");

  ASSERT_EQ(collect().exit_status(), 0) << logged;
  ASSERT_EQ(collected.size(), 100);
  for (std::int64_t number = 0; const Tuple& tuple : collected) {
    EXPECT_EQ(tuple["n"].as_integer(), number++);
    EXPECT_TRUE(tuple["text"].as_text() == text);
  }
}

TEST_F(ShellTest, AChildKnowsItsTopologyAndWhereItsTuplesGo) {
  class Recorder final : public Bolt {
   public:
    explicit Recorder(std::vector<Numbers>* by_task) : by_task_{by_task} {}
    void prepare(BoltContext& context) override { task_ = context.task().index; }
    void execute(const Tuple& input, Emitter& /*out*/) override {
      by_task_->at(task_).insert(input[0].as_integer());
    }

   private:
    std::vector<Numbers>* by_task_;
    std::size_t task_ = 0;
  };
  add_numbers(6);
  ShellOptions shell = component({"route"});
  shell.streams = {{"chosen", {"n"}}, {"notes", {"n", "names", "index", "sender", "handshake"}}};
  shell.conf = Json::parse(R"({"colour":"red"})");
  builder.bolt<ShellBolt>("shell", shell).from("numbers");
  std::vector<Numbers> keyed(3);
  std::vector<Numbers> direct(2);
  builder.bolt<Recorder>("keyed", &keyed).parallelism(3).fields_grouping("shell", {"n"});
  builder.bolt<Recorder>("direct", &direct).parallelism(2).direct_grouping({"shell", "chosen"});
  builder.bolt("notes", [&](const Tuple& note) { collected.push_back(note); })
      .from({"shell", "notes"});

  const Report report = run_all();
  ASSERT_EQ(collected.size(), 6) << logged;
  EXPECT_EQ(direct, (std::vector<Numbers>{{0, 2, 4}, {1, 3, 5}}));
  for (const Tuple& note : collected) {
    EXPECT_EQ(note["names"].as_json().elements().at(0).as_text(), "keyed");
    const auto task = static_cast<std::size_t>(note["index"].as_integer());
    EXPECT_TRUE(keyed.at(task).contains(note["n"].as_integer()));
    EXPECT_EQ(note["sender"].as_text(), "numbers");
  }
  const JsonView handshake = collected[0]["handshake"].as_json();
  EXPECT_EQ(handshake["conf.colour"].as_text(), "red");
  EXPECT_EQ(handshake["context.source->stream->fields.numbers.default"].elements().size(), 1);
  EXPECT_EQ(handshake["context.stream->target->grouping.chosen.direct.type"].as_text(), "DIRECT");
  EXPECT_EQ(report.total("metric_seen_tuples"), 12);
  EXPECT_THAT(logged, HasSubstr("warning shell: saw 5"));
}

TEST_F(ShellTest, FailingASumThatATickReleasedReplaysItsTuples) {
  add_numbers(100);
  builder.bolt<ShellBolt>("shell", component({"total"}), ShellBoltOptions{.tick_period = 20ms})
      .from("numbers");
  std::int64_t sum = 0;
  builder
      .bolt("sum",
            [&, first = true](const Tuple& part) mutable {
              if (std::exchange(first, false)) throw Unavailable{"not yet"};
              if (part.origin().epoch > 0) sum += part[0].as_integer();
            })
      .from("shell");

  EXPECT_EQ(run_all().exit_status(), 0) << logged;
  EXPECT_EQ(sum, 4950);
}

struct Fault {
  std::string name;
  std::string logged;
};

class ShellFaultTest : public ShellTest, public ::testing::WithParamInterface<Fault> {
 protected:
  ShellFaultTest() { expect_silence_from(GetParam().name); }
};

TEST_P(ShellFaultTest, ABoltIsRestartedAndNothingIsLost) {
  const Report report = run_bolt(300, {"echo", GetParam().name, "150", marker});

  EXPECT_EQ(report.exit_status(), 0) << logged;
  EXPECT_EQ(numbers(), below(300));
  EXPECT_GE(report.total("restarts"), 1);
  EXPECT_THAT(logged, HasSubstr("shell: about to " + GetParam().name));
  EXPECT_THAT(logged, HasSubstr(GetParam().logged));
}

TEST_P(ShellFaultTest, ASpoutIsRestartedAndResumes) {
  ShellOptions shell = component({"count", journal, "40", GetParam().name, marker});
  shell.max_message_bytes = 100'000;
  builder.spout<ShellSpout>("shell", shell, ShellSpoutOptions{.finish_when_quiet = 100ms});
  const Report report = collect();

  EXPECT_EQ(report.exit_status(), 0) << logged;
  EXPECT_EQ(numbers(), below(40));
  EXPECT_GE(report.total("restarts"), 1);
  EXPECT_THAT(logged, HasSubstr(GetParam().logged));
}

INSTANTIATE_TEST_SUITE_P(Faults, ShellFaultTest,
                         ::testing::Values(Fault{"crash", "was ended by signal 9"},
                                           Fault{"hang", " for 3 s"},
                                           Fault{"print", "hello, world"},
                                           Fault{"flood", "more than 100000 bytes"},
                                           Fault{"misemit", "emitted 3 values"}),
                         [](const auto& test) { return test.param.name; });

struct Poison {
  std::string fault;
  std::int64_t number;
  std::string reason;
};

class ShellPoisonTest : public ShellTest, public ::testing::WithParamInterface<Poison> {};

TEST_P(ShellPoisonTest, OnlyThePoisonBecomesADeadLetter) {
  const auto& [fault, number, reason] = GetParam();
  expect_silence_from(fault);
  const Report report = run_bolt(50, {"echo", fault, std::to_string(number)});

  ASSERT_EQ(report.total("dead_letters"), 1) << logged;
  const DeadLetter letter = DeadLetter::from_json(testing::read_file(report.dead_letter_file));
  EXPECT_EQ(letter.original, std::format(R"({{"n":{}}})", number));
  EXPECT_THAT(letter.reason, HasSubstr(reason));
  Numbers others = below(50);
  others.erase(number);
  EXPECT_EQ(numbers(), others);
}

INSTANTIATE_TEST_SUITE_P(
    Places, ShellPoisonTest,
    ::testing::Values(Poison{"crash", 0, "about to crash"}, Poison{"crash", 49, "signal 9"},
                      Poison{"fail", 25, "ValueError: no good"}, Poison{"fail", 49, "ValueError"},
                      Poison{"fail_and_exit", 25, "ValueError"},
                      Poison{"fail_and_exit", 49, "ValueError"},
                      Poison{"ignore", 25, "neither acked nor failed"}),
    [](const auto& test) { return std::format("{}_at_{}", test.param.fault, test.param.number); });

TEST_F(ShellTest, AChildIsNotReadWhileTheBoltBelowItIsFull) {
  /// Is full for a while from its first tuple on, and counts what comes all the same.
  class Stalling final : public Bolt {
   public:
    void prepare(BoltContext& context) override { context_ = &context; }
    void execute(const Tuple& /*input*/, Emitter& /*out*/) override {
      context_->counter(full_ ? "while_full" : "taken").add();
      if (std::exchange(has_stalled_, true)) return;
      context_->set_full(full_ = true);
      context_->after(500ms, [this] { context_->set_full(full_ = false); });
    }

   private:
    BoltContext* context_ = nullptr;
    bool full_ = false;
    bool has_stalled_ = false;
  };
  add_numbers(1);
  builder.bolt<ShellBolt>("shell", component({"expand", "5000"})).from("numbers");
  builder.bolt<Stalling>("below").from("shell");
  const Report report = run_all();
  EXPECT_EQ(report.total("while_full"), 0);
  EXPECT_EQ(report.total("taken"), 5000);
}

TEST_F(ShellTest, AChildMayTakeLongerThanTheRuntimesTimeoutWithinItsOwn) {
  timeout = 10min;
  add_numbers(1);
  builder.bolt<ShellBolt>("shell", component({"echo", "dawdle", "0"})).from("numbers");
  const Report report =
      run(builder.build("test"), {.state_dir = folder.path(), .message_timeout = 7s});
  EXPECT_EQ(report.exit_status(), 0) << logged;
  EXPECT_EQ(report.total("rewinds"), 0);
}

TEST_F(ShellTest, ASpoutWhoseFirstTupleHasOtherFieldsIsAMistake) {
  ShellOptions shell = component({"count", journal, "40"});
  shell.fields = {"n", "text"};
  builder.spout<ShellSpout>("shell", shell);
  const Report report = collect();
  EXPECT_EQ(report.exit_status(), 2);
  EXPECT_THAT(report.error, HasSubstr("first tuple does not fit"));
}

TEST_F(ShellTest, AnOutageBehindTheChildMakesNoDeadLetter) {
  const Report report = run_bolt(20, {"outage", "10", "50"});

  EXPECT_EQ(report.exit_status(), 0) << logged;
  EXPECT_GE(report.total("rewinds"), 5);
  EXPECT_EQ(numbers(), below(20));
}

TEST_F(ShellTest, AChildThatNeverGetsThroughATupleEndsTheRun) {
  timeout = 3s;
  const Report report = run_bolt(20, {"outage", "0", "1000000"});

  EXPECT_EQ(report.exit_status(), 1);
  EXPECT_THAT(report.error, HasSubstr("has not got through a single tuple"));
  EXPECT_EQ(report.total("dead_letters"), 0);
}

TEST_F(ShellTest, AChildThatCannotStartEndsTheRunWithItsLastWords) {
  const Report report = run_bolt(1, {"no_such_component"});

  EXPECT_EQ(report.exit_status(), 1);
  EXPECT_THAT(report.error, HasSubstr("exited with status 1; it last said: KeyError"));
}

TEST_F(ShellTest, ShellTextIsRefusedWithoutBeingShown) {
  add_numbers(1);
  builder.bolt<ShellBolt>("shell", ShellOptions{.command = {"python3 bolt.py --key=hunter2"}})
      .from("numbers");
  const Report report = run_all();

  EXPECT_EQ(report.exit_status(), 2);
  EXPECT_THAT(report.error, HasSubstr("as a list"));
  EXPECT_THAT(report.error, ::testing::Not(HasSubstr("hunter2")));
}

TEST_F(ShellTest, AChildGetsItsWordsButNoSecretsAndLeavesNothingBehind) {
  setenv("FRESHET_PASSWORD", "hunter2", 1);
  add_numbers(1);
  ShellOptions shell = component({"describe", "$HOME; `id` *"});
  shell.environment = {{"COLOUR", "red"}};
  builder.bolt<ShellBolt>("shell", shell).from("numbers");
  ASSERT_EQ(collect().exit_status(), 0) << logged;
  unsetenv("FRESHET_PASSWORD");

  const JsonView facts = collected.at(0)[0].as_json();
  EXPECT_EQ(facts["words"].elements().at(0).as_text(), "$HOME; `id` *");
  EXPECT_EQ(facts["environment.COLOUR"].as_text(), "red");
  EXPECT_FALSE(facts.find("environment.FRESHET_PASSWORD"));
  for (const JsonView pid : facts["pids"].elements()) {
    EXPECT_TRUE(testing::eventually([&] { return !testing::is_running(pid.as_integer()); }));
  }
}

class ShellReplayTest : public ShellTest, public ::testing::WithParamInterface<Replay> {};

TEST_P(ShellReplayTest, ASpoutHearsEachAckAndIsToldOfAFailureOnlyIfItReplays) {
  builder.spout<ShellSpout>("shell", component({"count", journal, "3"}),
                            ShellSpoutOptions{.replay = GetParam(), .finish_when_quiet = 100ms});
  builder
      .bolt("flaky",
            [first = true](const Tuple& tuple) mutable {
              if (tuple[0].as_integer() == 2 && std::exchange(first, false))
                throw Unavailable{"no"};
            })
      .from("shell");

  EXPECT_EQ(run_all().exit_status(), 0) << logged;
  EXPECT_EQ(testing::read_file(journal),
            std::format("activate \nack 0\nack 1\n{}ack 2\ndeactivate \n",
                        GetParam() == Replay::by_spout ? "fail 2\n" : ""));
}

INSTANTIATE_TEST_SUITE_P(Replays, ShellReplayTest,
                         ::testing::Values(Replay::in_order, Replay::by_spout));

}  // namespace
}  // namespace freshet
