#include <array>
#include <csignal>
#include <thread>

#include "fixture.hpp"

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using Lifecycle = RuntimeTest;

TEST_F(Lifecycle, EmptyInputIsFlushedAndClosed) {
  bolt("sink",
       {.flush = [&](HookBolt&) { seen.add(1); }, .cleanup = [&](HookBolt&) { seen.add(2); }})
      .from("numbers")
      .own_thread();
  EXPECT_EQ(run().outcome, Report::Outcome::finished);
  EXPECT_THAT(seen.all(), ElementsAre(1, 2));
}

TEST_F(Lifecycle, AFlushComesAfterAllSendersAndItsEmitsAreFinished) {
  source.count = 1000;
  const auto summing = [](bool last, Seen* out) {
    auto sums = std::make_shared<std::array<std::int64_t, 4>>();
    return HookBolt::Hooks{.declaration = {.fields = {"sum"}},
                           .execute =
                               [=](HookBolt& self, const Tuple& input) {
                                 sums->at(self.context->task().index) += input[0].as_integer();
                               },
                           .flush =
                               [=](HookBolt& self) {
                                 const std::int64_t sum = sums->at(self.context->task().index);
                                 last ? out->add(sum) : self.out().emit({sum});
                               }};
  };
  bolt("parts", summing(false, nullptr)).parallelism(4).shuffle_grouping("numbers");
  bolt("whole", summing(true, &seen)).from("parts");
  EXPECT_EQ(run().error, "");
  EXPECT_THAT(seen.all(), ElementsAre(499'500));
}

TEST_F(Lifecycle, ARewindIsFollowedByAnotherFlush) {
  source.count = 10;
  int flushes = 0;
  bolt("bulk", {.execute = [](HookBolt& self, const Tuple&) { self.hold(); },
                .flush =
                    [&](HookBolt& self) {
                      if (++flushes == 1) self.held.at(4).fail("refused");
                      self.ack_held();
                    }})
      .from("numbers")
      .own_thread();
  EXPECT_EQ(run().total("acked"), 10);
  EXPECT_EQ(flushes, 2);
}

TEST_F(Lifecycle, AnUntrackedTupleThatIsHeldDelaysTheEnd) {
  source.count = 1;
  source.replay = Replay::never;
  bolt("slow", {.execute =
                    [&](HookBolt& self, const Tuple&) {
                      self.hold();
                      self.context->after(50ms, [&] {
                        seen.add(1);
                        self.ack_held();
                      });
                    },
                .cleanup = [&](HookBolt&) { seen.add(2); }})
      .from("numbers");
  EXPECT_EQ(run().error, "");
  EXPECT_THAT(seen.all(), ElementsAre(1, 2));
}

TEST_F(Lifecycle, AFailedPrepareEndsTheRunBeforeAnythingIsRead) {
  source.count = 10;
  bolt("good", {.cleanup = [&](HookBolt&) { seen.add(1); }}).from("numbers");
  bolt("bad", {.prepare =
                   [](HookBolt&) {
                     std::this_thread::sleep_for(200ms);
                     throw ConfigError{"wrong cluster"};
                   },
               .cleanup = [&](HookBolt&) { seen.add(2); }})
      .from("numbers");
  const Report report = run();
  EXPECT_EQ(report.error, "bad: wrong cluster");
  EXPECT_EQ(report.exit_status(), 2);
  EXPECT_EQ(source.emitted, 0);
  EXPECT_THAT(seen.all(), ::testing::Not(::testing::Contains(2)));
}

TEST_F(Lifecycle, ASpoutThatThrowsHasItsRecordsFinishedFirst) {
  builder.spout("broken", {"n"}, [n = 0](SpoutEmitter& out) mutable {
    if (++n == 2) throw Unavailable{"a blip"};
    if (n == 5) throw std::runtime_error{"line 5 is not UTF-8"};
    out.emit({n});
    return Next::more;
  });
  builder.bolt("sink", seen.sink()).from("broken").own_thread();
  const Report report = run();
  EXPECT_EQ(report.error, "broken: line 5 is not UTF-8");
  EXPECT_THAT(seen.all(), ElementsAre(1, 3, 4));
}

TEST_F(Lifecycle, ALetterThatComesAgainInOneRunIsStoredOnce) {
  constexpr std::uint64_t distinct = 100;
  builder.spout("repeats", {"n"}, [rounds = 0](SpoutEmitter& out) mutable {
    for (std::uint64_t n = 1; n <= distinct; ++n) out.reject({.key = {.low = n}, .reason = "bad"});
    return ++rounds < 3 ? Next::idle : Next::finished;
  });
  EXPECT_EQ(letters_in(run()).size(), distinct);
}

TEST_F(Lifecycle, ASpoutsOwnDeadLetterSurvivesARewind) {
  builder.spout("mixed", {"n"}, [](SpoutEmitter& out) {
    out.emit({1});
    out.reject({.place = "a.csv:2", .reason = "broken", .original = "\xff"});
    out.emit({3});
    return Next::finished;
  });
  bool failed = false;
  builder
      .bolt("sink",
            [&](const Tuple&) {
              if (!std::exchange(failed, true)) throw Unavailable{"away"};
            })
      .from("mixed");
  const Report report = run();
  const std::vector<DeadLetter> letters = letters_in(report);
  ASSERT_EQ(letters.size(), 1);
  EXPECT_EQ(letters[0].place, "a.csv:2");
  EXPECT_EQ(letters[0].original, "\xff");
  EXPECT_EQ(report.total("read"), 3);
}

TEST_F(Lifecycle, SignalsDrainAndTheNextRunResumes) {
  source.count = 300'000;
  source.resumes = true;
  options.source_buffer_bytes = 4096;
  int signal = 0;
  builder
      .bolt("sink",
            [&](const Tuple& input) {
              seen.add(input[0].as_integer());
              if (signal == 0) return;
              ASSERT_EQ(std::raise(std::exchange(signal, 0)), 0);
              std::this_thread::sleep_for(500ms);
            })
      .from("numbers")
      .own_thread();
  for (const int next : {SIGTERM, SIGINT}) {
    signal = next;
    EXPECT_EQ(run().outcome, Report::Outcome::stopped);
  }
  EXPECT_EQ(run().outcome, Report::Outcome::finished);
  EXPECT_EQ(seen.all(), numbers(0, 300'000));
  EXPECT_EQ(std::signal(SIGTERM, SIG_DFL), SIG_DFL);
}

TEST_F(Lifecycle, TheRunThatFinishesAJobReportsItsEarlierDeadLettersOnce) {
  source.count = 5;
  source.ends = false;
  source.resumes = true;
  builder
      .bolt("sink",
            [&](const Tuple& input) {
              if (input[0].as_integer() == 4) stop.request_stop();
              if (input[0].as_integer() == 1) throw BadRecord{"odd"};
            })
      .from("numbers");
  EXPECT_EQ(run().outcome, Report::Outcome::stopped);
  options.stop = {};
  source.count = 10;
  source.ends = true;
  const Report finishing = run();
  EXPECT_EQ(finishing.exit_status(), 3);
  EXPECT_THAT(dead_numbers(finishing), ElementsAre(1));
  EXPECT_EQ(run().exit_status(), 0);
}

TEST_F(Lifecycle, ACheckpointBelongsToItsTarget) {
  source.count = 10;
  source.resumes = true;
  const auto read_for = [&](const std::string& target) {
    TopologyBuilder fresh;
    fresh.spout<NumberSpout>("numbers", &source);
    fresh
        .bolt<HookBolt>("sink", HookBolt::Hooks{.declaration = {.target = target},
                                                .execute = [](HookBolt&, const Tuple&) {}})
        .from("numbers");
    return freshet::run(fresh.build(), options).total("read");
  };
  EXPECT_EQ(read_for("staging"), 10);
  EXPECT_EQ(read_for("staging"), 0);
  EXPECT_EQ(read_for("production"), 10);
}

TEST_F(Lifecycle, ACheckpointStoreThatIsAwayAtTheStartIsWaitedFor) {
  struct LateStore : CheckpointStore {
    std::optional<Json> load(const std::string& /*key*/) override {
      if (++loads < 3) throw Unavailable{"away"};
      return Json::parse(R"({"version":1,"position":"4"})");
    }
    void save(const std::string& /*key*/, JsonView /*state*/) override {}
    void erase(const std::string& /*key*/) override {}
    int loads = 0;
  };
  source.count = 10;
  source.resumes = true;
  options.checkpoints = std::make_shared<LateStore>();
  builder.bolt("sink", seen.sink()).from("numbers");
  EXPECT_EQ(run().error, "");
  EXPECT_EQ(seen.all(), numbers(4, 10));
}

TEST_F(Lifecycle, AStopCutsABackOffShort) {
  source.count = 1;
  source.ends = false;
  options.drain_deadline = 1500ms;
  int attempts = 0;
  builder
      .bolt("sink",
            [&](const Tuple&) {
              if (++attempts == 11) stop.request_stop();  // the next pause would be two seconds
              if (attempts <= 11) throw Unavailable{"away"};
            })
      .from("numbers");
  EXPECT_EQ(run().outcome, Report::Outcome::stopped);
  EXPECT_THAT(source.acked.all(), ElementsAre(0));
}

/// Emits five records, and asks for a commit whenever they have all been processed.
class TwoPhaseSpout : public Spout {
 public:
  [[nodiscard]] SpoutDeclaration declare() const override { return {.fields = {"n"}}; }
  void open(SpoutContext& context) override { (context_ = &context)->withhold_from(0); }
  Next next(SpoutEmitter& out) override {
    out_ = &out;
    for (int n = 0; n < 5; ++n) out.emit({n});
    return Next::finished;
  }
  void processed(std::uint64_t sequence) override {
    if (commit_ && sequence > *commit_) return context_->withhold_from(sequence);
    if (commit_ || sequence < 5) return;
    commit_ = out_->next_sequence();
    out_->emit({-1}, {.signal = true});
  }
  void rewound() override { commit_.reset(); }

 private:
  SpoutContext* context_ = nullptr;
  SpoutEmitter* out_ = nullptr;
  std::optional<std::uint64_t> commit_;
};

TEST_F(Lifecycle, WithheldRecordsAreReplayedWhenTheirCommitFails) {
  builder.spout<TwoPhaseSpout>("batches");
  bool failed = false;
  bolt("state", {.execute =
                     [&](HookBolt& self, const Tuple& input) {
                       seen.add(input[0].as_integer());
                       if (input[0].as_integer() >= 0) return;
                       Receipt commit = self.out().hold();
                       self.out().reject_withheld(commit, 3, "the server refused it");
                       std::exchange(failed, true) ? commit.ack() : commit.fail("away");
                     }})
      .from("batches")
      .own_thread();
  const Report report = run();
  EXPECT_THAT(seen.all(), ElementsAre(0, 1, 2, 3, 4, -1, 0, 1, 2, 3, 4, -1));
  EXPECT_THAT(dead_numbers(report), ElementsAre(3));
  EXPECT_EQ(report.total("read"), 5);
  EXPECT_EQ(report.total("acked"), 5);
}

TEST_F(Lifecycle, TheLetterOfASignalIsStoredBeforeItsSpoutHearsThatItWasProcessed) {
  struct Crashing : TwoPhaseSpout {
    void processed(std::uint64_t sequence) override {
      if (sequence > 5) throw FatalError{"a crash just after the commit"};
      TwoPhaseSpout::processed(sequence);
    }
  };
  builder.spout<Crashing>("batches");
  builder
      .bolt("state",
            [](const Tuple& input) {
              if (input[0].as_integer() < 0) throw BadRecord{"a new value was refused"};
            })
      .from("batches");
  EXPECT_THAT(dead_numbers(run()), ElementsAre(-1));
}

TEST_F(Lifecycle, TimersRepeatUntilCancelledAndPostsOutliveTheRun) {
  source.ends = false;
  Poster post;
  TimerId timer{};
  bolt("ticker", {.prepare =
                      [&](HookBolt& self) {
                        post = self.context->poster();
                        timer = self.context->every(1ms, [&] {
                          seen.add(0);
                          if (seen.all().size() < 3) return;
                          self.context->cancel(timer);
                          self.context->after(30ms, [&] { stop.request_stop(); });
                        });
                      }})
      .from("numbers");
  EXPECT_EQ(run().error, "");
  post([&] { seen.add(1); });
  EXPECT_THAT(seen.all(), ElementsAre(0, 0, 0));
}

TEST_F(Lifecycle, RunReadsItsOwnFlagsAndLeavesTheProgramsAlone) {
  source.count = 3;
  builder
      .bolt("sink",
            [](const Tuple& input) {
              if (input[0].as_integer() == 1) throw BadRecord{"odd"};
            })
      .from("numbers");
  const std::string flag = "--state-dir=" + (dir / "chosen").string();
  const std::array argv{"app", "--help", "-x", flag.c_str(), "--json", "--", "--state-dir"};
  ::testing::internal::CaptureStdout();
  EXPECT_EQ(freshet::run(builder.build(), argv.size(), argv.data()), 3);
  const Json report = Json::parse(::testing::internal::GetCapturedStdout());
  EXPECT_EQ(report["read"].as_integer(), 3);
  EXPECT_EQ(report["components.sink.rejected"].as_integer(), 1);
  EXPECT_THAT(report["dead_letter_file"].as_text(), HasSubstr("/chosen/"));
  EXPECT_THAT(source.failed.all(), IsEmpty());
}

}  // namespace
}  // namespace freshet::testing
