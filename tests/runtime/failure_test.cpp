#include <map>
#include <random>
#include <stdexcept>

#include "fixture.hpp"

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Failure : public ChainedOrNot {
 protected:
  Failure() { source.count = 100; }

  /// The bolt "sink", which calls `trouble` before it takes a number.
  void sink(std::function<void(std::int64_t)> trouble) {
    place(builder
              .bolt("sink",
                    [this, trouble = std::move(trouble)](const Tuple& input) {
                      trouble(input[0].as_integer());
                      seen.add(input[0].as_integer());
                    })
              .from("numbers"));
  }
};

INSTANTIATE_TEST_SUITE_P(OwnThread, Failure, ::testing::Bool());

TEST_P(Failure, ReplaysInOrderFromTheFailedRecord) {
  int throws = 3;
  sink([&](std::int64_t n) {
    if (n == 40 && throws-- > 0) throw std::runtime_error{"not now"};
  });
  const Report report = run();
  EXPECT_EQ(report.exit_status(), 0);
  EXPECT_EQ(report.total("read"), 100);
  EXPECT_EQ(report.total("rewinds"), 3);
  const Numbers all = seen.all();
  EXPECT_EQ(Numbers(all.end() - 60, all.end()), numbers(40, 100));
  EXPECT_EQ(source.acked.all(), numbers(0, 100));
  EXPECT_THAT(source.failed.all(), IsEmpty());
}

TEST_P(Failure, ABadRecordBecomesOneDeadLetterWithoutAReplay) {
  sink([](std::int64_t n) {
    if (n == 7) throw BadRecord{"unlucky"};
  });
  const Report report = run();
  EXPECT_EQ(report.exit_status(), 3);
  EXPECT_EQ(seen.all().size(), 99);
  const std::vector<DeadLetter> letters = letters_in(report);
  ASSERT_EQ(letters.size(), 1);
  EXPECT_EQ(letters[0].original, R"({"n":7,"padding":""})");
  EXPECT_EQ(letters[0].reason, "unlucky");
  EXPECT_EQ(letters[0].component, "sink");
  EXPECT_THAT(dead_numbers(run()), ElementsAre(7)) << "a second run stores it again";
}

TEST_P(Failure, ARecordThatKeepsThrowingAmongGoodOnesBecomesADeadLetter) {
  sink([](std::int64_t n) {
    if (n == 0 || n == 50 || n == 51) throw std::logic_error{"bug"};
  });
  EXPECT_THAT(dead_numbers(run()), ElementsAre(0, 50, 51));
  EXPECT_EQ(seen.distinct().size(), 97);
}

TEST_P(Failure, SoDoesTheLastRecordThoughNoneFollowsIt) {
  sink([](std::int64_t n) {
    if (n == 99) throw std::logic_error{"bug"};
  });
  EXPECT_THAT(dead_numbers(run()), ElementsAre(99));
  EXPECT_EQ(source.acked.all(), numbers(0, 100));
}

TEST_F(RuntimeTest, ALastRecordThatThrowsIsFoundOutThoughSignalsCameBeforeIt) {
  class SignallingSpout final : public Spout {
   public:
    [[nodiscard]] SpoutDeclaration declare() const override { return {.fields = {"n"}}; }
    Next next(SpoutEmitter& out) override {
      if (out.next_sequence() == 0) {
        out.emit({0});
        out.emit({1}, {.signal = true});
        out.emit({2}, {.message_id = 2, .signal = true});
      }
      if (!acked_) return Next::asleep;
      out.emit({3});
      return Next::finished;
    }
    void ack(Value /*message_id*/) override { acked_ = true; }

   private:
    bool acked_ = false;
  };
  builder = {};
  builder.spout<SignallingSpout>("signals");
  const auto sink = [](const Tuple& input) {
    if (input[0].as_integer() == 3) throw std::logic_error{"bug"};
  };
  builder.bolt("sink", sink).from("signals");
  EXPECT_THAT(dead_numbers(run()), ElementsAre(3));
}

TEST_P(Failure, AnOutageMakesNoDeadLetterWhateverIsThrown) {
  std::optional<Clock::time_point> until;
  sink([&](std::int64_t n) {
    if (n == 50 && !until) until = Clock::now() + 500ms;
    if (until && Clock::now() < *until) throw std::runtime_error{"connection refused"};
  });
  const Report report = run();
  EXPECT_EQ(report.exit_status(), 0);
  EXPECT_EQ(seen.distinct(), numbers(0, 100));
  EXPECT_LT(report.total("rewinds"), 20) << "replays do not back off";
}

TEST_P(Failure, UnavailableNeverMakesADeadLetter) {
  int throws = 8;
  sink([&](std::int64_t n) {
    if (n == 50 && throws-- > 0) throw Unavailable{"its shard is away"};
  });
  EXPECT_EQ(run().exit_status(), 0);
  EXPECT_EQ(seen.distinct(), numbers(0, 100));
}

TEST_P(Failure, EndedInputDoesNotHangOnAnExceptionThatNothingExplains) {
  source.count = 1;
  options.message_timeout = 100ms;
  sink([](std::int64_t) { throw std::logic_error{"bug"}; });
  const Report report = run();
  EXPECT_EQ(report.exit_status(), 1);
  EXPECT_THAT(report.error, HasSubstr(R"(record 1 failed in "sink" (bug))"));
  EXPECT_THAT(source.failed.all(), ElementsAre(0));
}

TEST_P(Failure, ABoltThatThrowsOnEverythingFromTheStartEndsTheRun) {
  source.count = 100'000'000;
  options.message_timeout = 100ms;
  sink([](std::int64_t) { throw std::logic_error{"bug"}; });
  EXPECT_THAT(run().error, HasSubstr("(bug), again and again"));
}

TEST_P(Failure, ASpoutThatReplaysItselfBacksOffInAnOutage) {
  source.count = 1;
  source.replay = Replay::by_spout;
  sink([until = Clock::now() + 300ms](std::int64_t) {
    if (Clock::now() < until) throw Unavailable{"away"};
  });
  EXPECT_EQ(run().exit_status(), 0);
  EXPECT_LT(source.failed.all().size(), 12);
}

TEST_P(Failure, AFatalErrorEndsTheRunAndAcksNothingPastIt) {
  sink([](std::int64_t n) {
    if (n == 30) throw FatalError{"disk on fire"};
  });
  const Report report = run();
  EXPECT_EQ(report.error, "sink: disk on fire");
  EXPECT_LE(source.acked.all().size(), 30);
}

TEST_P(Failure, ASpoutCanReplaySingleTuplesItself) {
  source.replay = Replay::by_spout;
  int throws = 2;
  sink([&](std::int64_t n) {
    if (n == 40 && throws-- > 0) throw std::runtime_error{"not now"};
    if (n == 60) throw BadRecord{"never"};
  });
  EXPECT_THAT(dead_numbers(run()), ElementsAre(60));
  EXPECT_THAT(source.failed.all(), ElementsAre(40, 40));
  EXPECT_EQ(source.acked.sorted(), numbers(0, 100));
  EXPECT_EQ(seen.all().size(), 99);
}

TEST_P(Failure, AnUntrackedTupleThatFailsIsKeptAsADeadLetter) {
  source.replay = Replay::never;
  sink([](std::int64_t n) {
    if (n == 40) throw Unavailable{"away"};
  });
  EXPECT_THAT(dead_numbers(run()), ElementsAre(40));
  EXPECT_THAT(source.acked.all(), IsEmpty());
}

TEST_P(Failure, ADroppedReceiptIsReplayed) {
  bool dropped = false;
  place(bolt("sink", {.execute =
                          [&](HookBolt& self, const Tuple& input) {
                            Receipt receipt = self.out().hold();
                            if (input[0].as_integer() == 5 && !std::exchange(dropped, true)) return;
                            if (input[0].as_integer() == 6) throw BadRecord{"thrown while held"};
                            seen.add(input[0].as_integer());
                            receipt.ack();
                            receipt.ack();
                          }})
            .from("numbers"));
  EXPECT_THAT(dead_numbers(run()), ElementsAre(6));
  EXPECT_THAT(seen.all(), Contains(5));
}

TEST_P(Failure, AForgottenTupleTimesOut) {
  options.message_timeout = 200ms;
  bool forgotten = false;
  place(bolt("sink", {.execute =
                          [&](HookBolt& self, const Tuple& input) {
                            if (input[0].as_integer() == 5 && !std::exchange(forgotten, true))
                              return self.hold();
                            seen.add(input[0].as_integer());
                          }})
            .from("numbers"));
  EXPECT_EQ(run().exit_status(), 0);
  EXPECT_EQ(seen.distinct(), numbers(0, 100));
}

TEST_P(Failure, FailingATupleWithSeveralAnchorsReplaysEverySource) {
  Source other{.count = 100};
  builder.spout<NumberSpout>("other", &other);
  bolt("count", {.declaration = {.fields = {"count"}},
                 .execute = [](HookBolt& self, const Tuple&) { self.hold(); },
                 .flush =
                     [](HookBolt& self) {
                       if (self.held.size() < 200) return;
                       self.out().emit({self.held.size()}, {.anchors = self.held});
                       self.ack_held();
                     }})
      .from("numbers")
      .from("other");
  bool failed = false;
  place(builder
            .bolt("sink",
                  [&](const Tuple& input) {
                    if (!std::exchange(failed, true)) throw Unavailable{"away"};
                    seen.add(input[0].as_integer());
                  })
            .from("count"));
  const Report report = run();
  EXPECT_THAT(seen.all(), ElementsAre(200));
  EXPECT_EQ(report.total("replayed"), 200);
  EXPECT_EQ(other.acked.all(), numbers(0, 100));
}

TEST_P(Failure, RejectingATupleWithSeveralAnchorsKeepsEveryRecord) {
  bolt("tens", {.declaration = {.fields = {"last"}},
                .execute =
                    [](HookBolt& self, const Tuple& input) {
                      self.hold();
                      if (self.held.size() < 10) return;
                      self.out().emit({input[0]}, {.anchors = self.held});
                      self.ack_held();
                    }})
      .from("numbers");
  place(builder
            .bolt("sink",
                  [](const Tuple& input) {
                    if (input[0].as_integer() == 39) throw BadRecord{"no"};
                  })
            .from("tens"));
  EXPECT_EQ(dead_numbers(run()), numbers(30, 40));
}

TEST_P(Failure, DeadLettersGoToTheirStreamAndToTheFileOnlyIfThatFails) {
  sink([](std::int64_t n) {
    if (n % 40 == 19) throw BadRecord{"unlucky"};
  });
  Seen handled;
  bolt("letters", {.execute =
                       [&](HookBolt& self, const Tuple& letter) {
                         EXPECT_EQ(letter["reason"].as_text(), "unlucky");
                         const auto n = Json::parse(letter["original"].as_text())["n"].as_integer();
                         if (n == 59) throw BadRecord{"no room"};
                         EXPECT_THAT(source.acked.all(), ::testing::Not(Contains(n)));
                         handled.add(n);
                         self.hold();
                       },
                   .flush = &HookBolt::ack_held})
      .from({"numbers", dead_letter_stream});
  const Report report = run();
  EXPECT_THAT(handled.all(), ElementsAre(19, 99));
  EXPECT_THAT(dead_numbers(report), ElementsAre(59));
  EXPECT_EQ(report.total("dead_letters"), 3);
}

TEST_P(Failure, ARecordIsNotAckedIfItsDeadLetterCannotBeStored) {
  options.dead_letter_file = dir.write("a-file", "") / "letters.ndjson";
  sink([](std::int64_t n) {
    if (n == 0) throw BadRecord{"unlucky"};
  });
  const Report report = run();
  EXPECT_EQ(report.exit_status(), 1);
  EXPECT_THAT(report.error, HasSubstr("a-file"));
  EXPECT_THAT(source.acked.all(), IsEmpty());
}

class RandomFailures : public RuntimeTest, public ::testing::WithParamInterface<unsigned> {};
INSTANTIATE_TEST_SUITE_P(Seed, RandomFailures, ::testing::Range(1U, 9U));

TEST_P(RandomFailures, LeaveTheLastWriteToEachKeyAtAnyParallelismAndBatchSize) {
  std::mt19937 random{GetParam()};
  source.count = 5000;
  options.task_buffer_bytes = std::size_t{4096} << (random() % 8);
  options.source_buffer_bytes = std::size_t{4096} << (random() % 10);
  std::atomic<unsigned> calls = GetParam();
  const auto sometimes_fail = [&] {
    const unsigned call = ++calls;
    if (call % 1709 == 0 && call < 40'000) throw Unavailable{"a blip"};
  };
  builder
      .bolt("key", {"n", "key"},
            [&](const Tuple& input, Emitter& out) {
              sometimes_fail();
              out.emit({input[0], input[0].as_integer() % 50});
            })
      .from("numbers");
  builder
      .bolt("check", {"n", "key"},
            [&](const Tuple& input, Emitter& out) {
              if (input[0].as_integer() % 1000 == 1) throw BadRecord{"bad"};
              out.emit(input.values());
              sometimes_fail();
            })
      .parallelism(1 + (random() % 4))
      .fields_grouping("key", {"key"});
  std::vector<std::atomic<std::int64_t>> last(50);
  builder
      .bolt("store",
            [&](const Tuple& input) {
              sometimes_fail();
              seen.add(last.at(static_cast<std::size_t>(input["key"].as_integer())) =
                           input["n"].as_integer());
            })
      .parallelism(1 + (random() % 4))
      .fields_grouping("check", {"key"});

  const Report report = run();
  EXPECT_GT(report.total("rewinds"), 0);
  EXPECT_THAT(dead_numbers(report), ElementsAre(1, 1001, 2001, 3001, 4001));
  EXPECT_EQ(seen.distinct().size(), 4995);
  EXPECT_EQ(Numbers(last.begin(), last.end()), numbers(4950, 5000));
  EXPECT_EQ(source.acked.all(), numbers(0, 5000));
}

}  // namespace
}  // namespace freshet::testing
