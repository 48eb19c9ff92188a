#include <format>

#include <malloc.h>

#include <freshet/tests/topology/transactional/fixture.hpp>

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::ThrowsMessage;
using Texts = std::vector<std::string>;

class Streams : public ::testing::Test {
 protected:
  Report run(std::function<void(const Stream&, const MemoryFactory&)> steps) {
    job.steps = [&](TopologyBuilder& given, const Stream& stream, const MemoryFactory& state) {
      builder = &given;
      steps(stream, state);
    };
    return job.run(world);
  }

  void collect(const Stream& stream) {
    builder->bolt("collect", [&](const Tuple& tuple) { seen.push_back(tuple.to_json().text()); })
        .from(stream.ref());
  }

  void expect_refusal(std::function<void(const Stream&, const MemoryFactory&)> steps,
                      const std::string& words) {
    EXPECT_THAT([&] { run(steps); }, ThrowsMessage<ConfigError>(HasSubstr(words)));
  }

  World world;
  Job job;
  TopologyBuilder* builder = nullptr;
  Texts seen;
};

TEST_F(Streams, AggregatesAreTheSameAtAnyParallelismAndBatchSize) {
  for (int n = 0; n < 100; ++n) job.records.push_back(std::format(R"({{"k":"a","v":0.{}}})", n));
  job.records.append_range(Texts{R"({"k":"b","v":9007199254740993})", R"({"k":"b","v":-3})",
                                 R"({"k":"b"})", R"({"k":"c","v":null})"});
  double in_order = 0;
  for (int n = 0; n < 100; ++n) in_order += std::stod(std::format("0.{}", n));
  for (const std::size_t tasks : {1U, 2U, 5U}) {
    world.documents.clear();
    world.progress.reset();
    job.parallelism = tasks;
    job.batch_records = tasks * 9;
    run([](const Stream& stream, const MemoryFactory& state) {
      stream.group_by({"k"}).persistent_aggregate(state,
                                                  {count(), sum("v"), min("v"), max("v", "top")});
    });
    EXPECT_EQ(world.documents["a"].document["sum.v"].as_double(), in_order);
    EXPECT_EQ(
        documents_in(world)["b"],
        R"({"k":"b","count":3,"sum":{"v":9007199254740990},"min":{"v":-3},"top":9007199254740993})");
    EXPECT_EQ(documents_in(world)["c"],
              R"({"k":"c","count":1,"sum":{"v":0},"min":{"v":null},"top":null})");
  }
}

TEST_F(Streams, ABadRecordIsADeadLetterAndCountsForNoAggregate) {
  const Texts bad{R"({"k":"a","v":2})",     R"({"k":"a","v":"1"})",
                  R"({"k":"a","v":1e999})", R"({"k":"b","v":18446744073709551616})",
                  R"({"k":null,"v":1})",    R"({"v":1})",
                  R"({"k":[1],"v":1})",     R"({"k":"refused","v":1})"};
  job.records = {R"({"k":"a","v":9223372036854775806})"};
  job.records.append_range(bad);
  job.records.emplace_back(R"({"k":"a","v":1})");
  job.parallelism = 2;
  EXPECT_EQ(job.run(world).exit_status(), 3);
  EXPECT_EQ(job.dead_letters, bad);
  EXPECT_THAT(documents_in(world),
              ElementsAre(Pair("a", R"({"k":"a","count":2,"sum":{"v":9223372036854775807}})")));
}

TEST_F(Streams, TheRunThatFinishesTellsOfTheDeadLettersOfThoseThatDidNot) {
  job.records.assign(20, R"({"k":"a","v":1})");
  job.records[0] = R"({"k":"a","v":"x"})";
  job.step = [commits = std::make_shared<int>()](std::string_view step) {
    if (step == "begin" && ++*commits == 2) throw FatalError{"a crash"};
  };
  EXPECT_EQ(job.run(world).exit_status(), 1);
  const Report finishing = job.run(world);
  EXPECT_EQ(finishing.earlier_dead_letters, 1);
  EXPECT_EQ(finishing.exit_status(), 3);
  job.records.emplace_back(R"({"k":"a","v":1})");
  EXPECT_EQ(job.run(world).exit_status(), 0);
}

TEST_F(Streams, AMisspeltMemberEndsTheRunBeforeAnythingIsCounted) {
  for (const char* const record : {R"({"k":"a","V":1})", R"({"k":"a","in":{"v":1}})"}) {
    job.records.assign(20, record);
    const Report report = job.run(world);
    EXPECT_EQ(report.exit_status(), 2);
    EXPECT_THAT(report.error, ::testing::HasSubstr(R"(has "v": did you mean)"));
    EXPECT_TRUE(world.documents.empty());
    EXPECT_FALSE(world.progress);
  }
  job.records.emplace_back(R"({"k":"a","v":2})");
  EXPECT_EQ(job.run(world).exit_status(), 0);
  EXPECT_THAT(documents_in(world), ElementsAre(Pair("a", R"({"k":"a","count":21,"sum":{"v":2}})")));
}

TEST_F(Streams, ARecordThatKeepsThrowingBecomesADeadLetterAndItsReplaysCountNothingTwice) {
  job.records.assign(30, R"({"k":"a","v":1})");
  job.records[16] = R"({"k":"a"})";
  run([](const Stream& stream, const MemoryFactory& state) {
    stream
        .filter([](const Tuple& tuple) {
          return tuple["v"].is_null() ? throw std::logic_error{"bug"} : true;
        })
        .persistent_aggregate(state, {count()});
  });
  EXPECT_THAT(job.dead_letters, ElementsAre(R"({"k":"a"})"));
  EXPECT_THAT(documents_in(world), ElementsAre(Pair("all", R"({"count":29})")));
}

TEST_F(Streams, ARecordThatMakesACombinerThrowIsADeadLetterButAnOutageIsReplayed) {
  job.records = {R"({"v":"1"})", R"({"v":"many"})", R"({"v":"2"})"};
  bool away = true;
  const Aggregate parsed = combiner(
      "total", {"v"},
      [&](const Tuple& tuple) {
        if (std::exchange(away, false)) throw Unavailable{"away"};
        return std::int64_t{std::stoi(tuple["v"].as_json().as_text())};
      },
      [](const Total& older, const Total& newer) {
        return std::get<std::int64_t>(older) + std::get<std::int64_t>(newer);
      });
  run([&](const Stream& stream, const MemoryFactory& state) {
    stream.persistent_aggregate(state, {count(), parsed});
  });
  EXPECT_THAT(job.dead_letters, ElementsAre(R"({"v":"many"})"));
  EXPECT_THAT(documents_in(world), ElementsAre(Pair("all", R"({"count":2,"total":3})")));
}

TEST_F(Streams, KeysWithTheSameTextAreOneAndPartsOfAKeyStayApart) {
  job.records = {R"({"k":7,"v":"a"})", R"({"k":"7","v":"\u0061"})", R"({"k":"7\",\"a","v":true})"};
  job.parallelism = 5;
  job.batch_records = 1;
  run([](const Stream& stream, const MemoryFactory& state) {
    stream.group_by({"k", "v"}).persistent_aggregate(state, {count()});
  });
  EXPECT_THAT(documents_in(world),
              ElementsAre(Pair(R"(["7","a"])", R"({"k":7,"v":"a","count":2})"),
                          Pair(R"(["7\",\"a","true"])", R"({"k":"7\",\"a","v":true,"count":1})")));
}

TEST_F(Streams, ACombinerSeesSplitRecordsInOrderBehindOrdinaryParallelBolts) {
  job.records = {R"({"k":"a"})", R"({"k":"skip"})", R"({"k":"b"})", R"({"k":"c"})"};
  job.parallelism = 3;
  job.batch_records = 3;
  const Aggregate joined = combiner(
      "parts", {"part"}, [](const Tuple& tuple) { return Json{JsonArray{}.add(tuple["part"])}; },
      [](const Total& older, const Total& newer) {
        JsonArray both;
        for (const Total& part : {older, newer}) {
          for (const JsonView each : std::get<Json>(part).view().elements()) both.add(each);
        }
        return Json{both};
      });
  run([&](const Stream& stream, const MemoryFactory& state) {
    const Stream parts =
        stream.filter([](const Tuple& tuple) { return tuple["k"].data() != R"("skip")"; })
            .each({"nth"}, [](const Tuple&, Collector& out) {
              out.emit({1});
              out.emit({2});
            });
    builder
        ->bolt("name", {"part"},
               [](const Tuple& tuple, Emitter& out) {
                 out.emit({tuple["k"].as_json().as_text() + tuple["nth"].to_string()});
               })
        .parallelism(4)
        .shuffle_grouping(parts.ref());
    stream.at("name").persistent_aggregate(state, {joined});
  });
  EXPECT_THAT(documents_in(world),
              ElementsAre(Pair("all", R"({"parts":["a1","a2","b1","b2","c1","c2"]})")));
}

TEST_F(Streams, NewValuesFollowEachCommitAndQueriesSeeWhatIsStored) {
  job.records = {R"({"k":"a"})", R"({"k":"a"})"};
  job.batch_records = 1;
  run([&](const Stream& stream, const MemoryFactory& state) {
    const PersistedState totals = stream.group_by({"k"}).persistent_aggregate(state, {count()});
    collect(totals.new_values()
                .state_query(totals, {"k"}, "stored")
                .state_query(totals, {"count"}, "absent"));
  });
  EXPECT_THAT(seen,
              ElementsAre(R"({"k":"a","count":1,"stored":{"k":"a","count":1},"absent":null})",
                          R"({"k":"a","count":2,"stored":{"k":"a","count":2},"absent":null})"));
}

class Recorder final : public StateUpdater<MemoryMap> {
 public:
  explicit Recorder(Texts& calls) : calls_{&calls} {}
  void update_state(MemoryMap& /*state*/, std::span<const Tuple> tuples,
                    StateCollector& out) override {
    std::string call = std::to_string(out.transaction().txid);
    for (const Tuple& tuple : tuples) call += " " + tuple.to_json().text();
    calls_->push_back(call);
  }

 private:
  Texts* calls_;
};

TEST_F(Streams, AnUpdaterGetsItsFieldsBetweenBeginAndCommitAndTheSameAgainAfterAFailure) {
  job.records = {R"({"k":"a","v":1})", R"({"k":"b","v":2})"};
  job.batch_records = 1;
  job.step = [&](std::string_view step) {
    if (step.starts_with("save")) return;
    seen.emplace_back(step);
    if (seen.size() == 3) throw std::runtime_error{"once"};
  };
  run([&](const Stream& stream, const MemoryFactory& state) {
    stream.partition_persist(state, {"v"}, Recorder{seen});
  });
  EXPECT_THAT(seen, ElementsAre("begin", R"(1 {"v":1})", "commit", "begin", R"(1 {"v":1})",
                                "commit", "begin", R"(2 {"v":2})", "commit"));
}

TEST_F(Streams, ABadRecordOutOfAStateEndsTheRunWithoutCommitting) {
  job.records = {R"({"k":"a"})"};
  job.step = [](std::string_view step) {
    if (step == "put") throw BadRecord{"no"};
  };
  EXPECT_THAT(job.run(world).error, HasSubstr("transaction 1 cannot be committed"));
  EXPECT_EQ((*world.progress)["txid"].as_integer(), 0);
}

TEST_F(Streams, AnUnanchoredTupleEndsTheRun) {
  class Loose final : public Bolt {
    [[nodiscard]] BoltDeclaration declare() const override { return {.fields = {"k"}}; }
    void execute(const Tuple& /*input*/, Emitter& /*out*/) override {}
    void idle(Emitter& out) override { out.emit({"a"}); }
  };
  job.records = {R"({"k":"a"})"};
  const Report report = run([&](const Stream& stream, const MemoryFactory& state) {
    builder->bolt<Loose>("loose").from(stream.ref());
    stream.at("loose").persistent_aggregate(state, {count()});
  });
  EXPECT_THAT(report.error, HasSubstr("belongs to no batch"));
}

TEST_F(Streams, MarksWithNoRecordBetweenThemTakeNoMemory) {
  class Polling final : public Spout {
    [[nodiscard]] SpoutDeclaration declare() const override { return {.fields = {"k"}}; }
    void open(SpoutContext& context) override { checkpoint_ = &context.checkpoint(); }
    Next next(SpoutEmitter& /*out*/) override {
      const std::size_t before = ::mallinfo2().uordblks;
      for (int poll = 0; poll < 1'000'000; ++poll) checkpoint_->mark("0");
      EXPECT_LT(::mallinfo2().uordblks, before + 4'000'000);
      return Next::finished;
    }
    Checkpoint* checkpoint_ = nullptr;
  };
  TopologyBuilder polling;
  Stream::from<Polling>(polling, "polls", {})
      .persistent_aggregate(MemoryFactory{world, job.step}, {count()});
  const TempDir dir;
  const Report report =
      freshet::run(polling.build("test"), {.state_dir = dir.path(), .handle_signals = false});
  EXPECT_EQ(report.exit_status(), 0) << report.error;
}

TEST_F(Streams, OtherAggregatesOverStoredTotalsAreRefused) {
  job.records = {R"({"k":"a","v":1})"};
  job.run(world);
  const Report report = run([](const Stream& stream, const MemoryFactory& state) {
    stream.group_by({"k"}).persistent_aggregate(state, {count(), max("v")});
  });
  EXPECT_EQ(report.exit_status(), 2);
  EXPECT_THAT(report.error, HasSubstr("would lack the earlier records"));
}

TEST_F(Streams, TheSpoutCanBePinned) {
  struct Empty : Spout {
    [[nodiscard]] SpoutDeclaration declare() const override { return {.fields = {"n"}}; }
    Next next(SpoutEmitter& /*out*/) override { return Next::finished; }
  };
  TopologyBuilder pinned;
  Stream::from<Empty>(pinned, "rows", {.worker = 1});
  EXPECT_THAT(describe_plan(pinned.build(), {.workers = {"a:1", "b:1"}}, PlanFormat::text),
              HasSubstr("worker 1 at b:1\n  thread rows"));
}

TEST_F(Streams, StepsThatCannotWorkAreRefusedWithTheFix) {
  const auto aggregating = [](const std::vector<Aggregate>& aggregates) {
    return [=](const Stream& stream, const MemoryFactory& state) {
      stream.group_by({"k"}).persistent_aggregate(state, aggregates);
    };
  };
  expect_refusal(aggregating({}), "at least one aggregate");
  expect_refusal(aggregating({sum("w")}), R"(needs the field "w")");
  expect_refusal(aggregating({count("k")}), R"(would be named "k")");
  expect_refusal(aggregating({count("sum"), sum("v")}), R"(would be named "sum")");
  expect_refusal(aggregating({count("a..b")}), "empty part");
  expect_refusal(aggregating({count("freshet.n")}), "kept for bookkeeping");
  expect_refusal(
      [](const Stream& stream, const MemoryFactory& state) {
        stream.persistent_aggregate(state, {count()});
        stream.persistent_aggregate(state, {sum("v")});
      },
      "two steps would write");
  expect_refusal(
      [&](const Stream& stream, const MemoryFactory& state) {
        const PersistedState totals = stream.persistent_aggregate(state, {count()});
        builder->bolt("pass", {"k"}, [](const Tuple&) {}).from(totals.new_values().ref());
        stream.at("pass").persistent_aggregate(state, {count()});
      },
      "too late to be part of its batch");
  expect_refusal(
      [&](const Stream& stream, const MemoryFactory&) {
        builder->spout("other", {"k"}, [](SpoutEmitter&) { return Next::finished; });
        builder->bolt("join", {"k"}, [](const Tuple&) {}).from(stream.ref()).from("other");
        collect(stream.at("join"));
      },
      R"(spout "other" leads to "join")");
}

}  // namespace
}  // namespace freshet::testing
