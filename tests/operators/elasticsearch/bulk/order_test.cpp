// The last write to a document wins, or the bolt refuses the job.

#include <chrono>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/topology_builder.hpp>

#include "fake_cluster.hpp"

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::ThrowsMessage;
using enum BoltHarness::Fate;

class Ordering : public ::testing::Test, public FakeCluster {
 protected:
  void send(Value id, int version, const char* action = "index") {
    write(id, version, action);
    bolt->idle();
  }
  /// Sends the record with that sequence number, which is also its version.
  void send_record(int sequence, const char* action = "index") {
    write("a", sequence, action, sequence);
    bolt->idle();
  }
  void start_with(Order order) {
    setting.order = order;
    start();
  }
  void restart() {
    setting.task.state_dir = state_.path();
    pending.clear();
    start();
  }

 private:
  TempDir state_;
};

TEST_F(Ordering, ADocumentIsNeverInTwoRequestsAtOnce) {
  start();
  send("a", 1, "delete");
  send("a", 2);
  send("b", 3);
  EXPECT_THAT(sent(0), ElementsAre("delete a"));
  EXPECT_THAT(sent(1), ElementsAre("index b 3"));
  answer();
  EXPECT_THAT(sent(1), ElementsAre("index a 2"));
}

TEST_F(Ordering, AHotDocumentCostsNoRoundTripForEachWrite) {
  for (const char* const action : {"index", "upsert", "update", "create"}) {
    start();
    for (int version = 0; version < 500; ++version) send("a", version, action);
    answer();
    EXPECT_THAT(sent(), SizeIs(499)) << action;
    answer();
  }
}

/// The first write to "a" is in flight, and the index has been looked at.
class Replacing : public Ordering {
 protected:
  void start_with_settings(std::string settings = "{}") {
    index_settings = std::move(settings);
    start();
    send("first", 0);
    answer();
    send("a", 1);
    send("a", 2);
    bolt->advance();
  }
};

TEST_F(Replacing, OnlyTheLastWaitingWriteIsSentAndTheOthersAreAckedWithIt) {
  start_with_settings();
  send("a", 3, "delete");
  send("a", 4);
  answer();
  EXPECT_THAT(sent(), ElementsAre("index a 4"));
  EXPECT_THAT(bolt->inputs(held), ElementsAre(2, 3, 4));
  answer();
  EXPECT_THAT(bolt->inputs(held), IsEmpty());
  EXPECT_EQ(bolt->counter("indexed"), 3);
  EXPECT_EQ(bolt->counter("skipped"), 2);
  EXPECT_EQ(bolt->counter("replaced"), 2);
}

TEST_F(Replacing, TheEarlierWritesAreSentInOrderIfTheLastIsNotApplied) {
  for (const std::string& outcome : {item::unmappable, item::noop}) {
    start_with_settings();
    send("a", 3);
    send("a", 4);
    answer();
    send("a", 5, "upsert");
    answer({outcome});
    EXPECT_THAT(sent(), ElementsAre("index a 2", "index a 3", "update a 5"));
    answer();
    EXPECT_EQ(bolt->counter("replaced"), 0);
  }
}

TEST_F(Replacing, NothingIsLeftOutBesideAPartialWrite) {
  start_with_settings();
  send("a", 3, "upsert");
  send("a", 4);
  answer();
  EXPECT_THAT(sent(), ElementsAre("index a 2", "update a 3", "index a 4"));
}

TEST_F(Replacing, NothingIsLeftOutIfTheIndexMayHaveAPipeline) {
  for (const char* settings :
       {R"({"index.default_pipeline":"p"})", R"({"index.final_pipeline":"p"})", ""}) {
    start_with_settings(settings);
    send("a", 3);
    answer();
    EXPECT_THAT(sent(), ElementsAre("index a 2", "index a 3")) << settings;
    answer();
  }
}

TEST_F(Ordering, AThrottledWriteIsDroppedIfALaterOneHasReplacedIt) {
  start();
  write("a", 1);
  send("a", 2);
  answer({item::throttled, item::done});
  EXPECT_THAT(bolt->inputs(acked), ElementsAre(0, 1));
  EXPECT_EQ(bolt->counter("skipped"), 1);
}

TEST_F(Ordering, AThrottledWriteIsKeptIfTheLaterOneChangedNothing) {
  for (const std::string& later : {item::unmappable, item::noop}) {
    start();
    write("a", 1);
    send("a", 2);
    answer({item::throttled, later});
    bolt->advance(1s);
    EXPECT_THAT(sent(), ElementsAre("index a 1"));
    drain();
  }
}

TEST_F(Ordering, UpsertsAfterAThrottledOneAreAppliedAgainAfterIt) {
  start();
  write("a", 1, "upsert");
  send("a", 2, "upsert");
  answer({item::throttled, item::done});
  send("a", 3, "upsert");
  bolt->advance(1s);
  EXPECT_THAT(bolt->inputs(acked), IsEmpty());
  EXPECT_THAT(sent(), ElementsAre("update a 1"));
  answer();
  EXPECT_THAT(sent(), ElementsAre("update a 2", "update a 3"));
}

TEST_F(Ordering, ACreateWaitsToLearnWhetherItsDocumentExists) {
  start();
  write("a", 1, "upsert");
  send("a", 2, "create");
  EXPECT_THAT(sent(), ElementsAre("update a 1"));
  answer();
  EXPECT_THAT(sent(), ElementsAre("create a 2"));
}

TEST_F(Ordering, NewerWritesWaitUntilAnAbandonedRequestCannotLand) {
  start();
  send("a", 1);
  bolt->advance(1min);
  respond(freshet::HttpResponse{.status = 504});
  answer();
  send("a", 2);
  send("b", 3);
  EXPECT_THAT(sent(), ElementsAre("index b 3"));
  answer();
  bolt->advance(4999ms);
  EXPECT_THAT(pending, IsEmpty());
  EXPECT_THAT(bolt->waiting(), HasSubstr("may still land"));
  bolt->advance(1ms);
  EXPECT_THAT(sent(), ElementsAre("index a 2"));
}

TEST_F(Ordering, ARequestThatReachedNoServerHoldsNothing) {
  start();
  send("a", 1);
  respond(unreachable());
  send("a", 2);
  bolt->advance(100ms);
  answer();
  EXPECT_THAT(sent(), ElementsAre("index a 2"));
}

TEST_F(Ordering, VersionedWritesNeverWait) {
  setting.order = Order::none;
  start(DefaultEsTupleMapper{{.index = "things", .version_field = "v"}},
        {"source", "id", "action"});
  send("a", 2);
  respond(no_reply());
  answer();
  send("a", 1);
  answer({item::conflict});
  EXPECT_THAT(bolt->inputs(acked), ElementsAre(0, 1));
}

TEST_F(Ordering, AfterACrashOnlyWritesThatCouldBeUndoneWait) {
  restart();
  send("a", 1);
  restart();
  send("a", 2);
  send(nullptr, 3);
  EXPECT_THAT(sent(), ElementsAre(HasSubstr(" 3")));
  answer();
  EXPECT_THAT(bolt->waiting(), HasSubstr("last run"));
  bolt->advance(5s);
  EXPECT_THAT(sent(), ElementsAre("index a 2"));
  answer();
  bolt->cleanup();

  restart();
  send("a", 4);
  EXPECT_THAT(sent(), ElementsAre("index a 4"));
}

TEST_F(Ordering, ARunThatEndsWithinAGracePeriodMakesTheNextWait) {
  restart();
  send("a", 1);
  respond(no_reply());
  answer();
  bolt->cleanup();
  restart();
  bolt->cleanup();
  restart();
  send("a", 2);
  EXPECT_THAT(pending, IsEmpty());
}

TEST_F(Ordering, ALiveWriterMakesNoOtherWait) {
  restart();
  send("a", 1);
  FakeCluster other;
  other.setting = setting;
  other.start();
  other.write("b");
  other.bolt->idle();
  EXPECT_THAT(other.pending, SizeIs(1));
}

TEST_F(Ordering, AnOvertakenWriteIsDroppedOnceTheLaterOneIsConfirmed) {
  start_with(Order::mixed);
  send_record(9);
  send_record(5);
  EXPECT_EQ(bolt->fate(1), held);
  answer();
  send_record(7, "delete");
  EXPECT_THAT(pending, IsEmpty());
  EXPECT_THAT(bolt->inputs(acked), SizeIs(3));
  EXPECT_EQ(bolt->counter("skipped"), 2);
}

TEST_F(Ordering, AnOvertakenWriteIsAppliedIfTheLaterOneIsRejected) {
  start_with(Order::mixed);
  write("a", 9, "index", 9);
  send_record(5);
  EXPECT_THAT(sent(), ElementsAre("index a 9"));
  answer({item::unmappable});
  EXPECT_THAT(sent(), ElementsAre("index a 5"));
}

TEST_F(Ordering, AConfirmationOutlastsAnyNumberOfLaterRecords) {
  start_with(Order::mixed);
  send_record(1);
  for (int id = 0; id < 3000; ++id) write(id);
  drain();
  send_record(0);
  EXPECT_THAT(pending, IsEmpty());
}

TEST_F(Ordering, AReplayIsWrittenAgainButCountedOnce) {
  start_with(Order::by_key);
  send_record(0, "upsert");
  send_record(1, "upsert");
  drain();
  bolt->rewind();
  write("a", 0, "upsert");
  send_record(1, "upsert");
  EXPECT_THAT(sent(), ElementsAre("update a 0", "update a 1"));
  answer();
  EXPECT_EQ(bolt->counter("indexed"), 2);
}

TEST_F(Ordering, ARewindDropsUnsentWritesAndWaitsForThoseInFlight) {
  start();
  send("a", 0);
  write("a", 1);
  write("b", 2);
  bolt->rewind();
  send("a", 0);
  bolt->advance(1s);
  ASSERT_THAT(pending, SizeIs(1));
  answer({item::throttled});
  EXPECT_THAT(sent(), ElementsAre("index a 0"));
  answer();
  bolt->advance(1min);
  EXPECT_THAT(pending, IsEmpty());
  EXPECT_THAT(bolt->inputs(acked), ElementsAre(3));
}

TEST_F(Ordering, AProbeIsAckedWithoutAWrite) {
  start();
  bolt->set_acked_prefix(4);
  send_record(3);
  EXPECT_EQ(bolt->fate(0), acked);
  EXPECT_THAT(pending, IsEmpty());
  EXPECT_EQ(bolt->counter("skipped"), 0);
}

TEST_F(Ordering, RefusesPartialWritesBehindAShuffle) {
  start_with(Order::mixed);
  for (const char* const action : {"update", "upsert", "create"}) {
    EXPECT_THAT([&] { send("a", 1, action); },
                ThrowsMessage<ConfigError>(AllOf(HasSubstr("grouping"), HasSubstr("unordered()"))));
  }
}

TEST_F(Ordering, RefusesPartialWritesThatAKeyedGroupingDidNotKeepInOrder) {
  start_with(Order::by_key);
  send_record(5, "upsert");
  EXPECT_THROW(send_record(4), ConfigError);
  send_record(9);
  EXPECT_THROW(send_record(8, "upsert"), ConfigError);
}

TEST_F(Ordering, RefusesAChangeOfRoutingThatCameOutOfOrder) {
  setting.order = Order::mixed;
  start(DefaultEsTupleMapper{"things"}, {"source", "id", "action", "routing"});
  bolt->feed({"{}", "a", "index", "new"}, 2);
  EXPECT_THROW(bolt->feed({nullptr, "a", "delete", "old"}, 1), ConfigError);
}

TEST_F(Ordering, RefusesIdsFromASpoutThatReplaysSingleTuplesUnlessUnordered) {
  start_with(Order::none);
  EXPECT_THAT([&] { send("a", 1); }, ThrowsMessage<ConfigError>(HasSubstr("version")));
  setting.unordered = true;
  start();
  send("a", 1);
  EXPECT_THAT(sent(), ElementsAre("index a 1"));
}

TEST_F(Ordering, TheBuilderRefusesTasksThatWouldRace) {
  TopologyBuilder builder;
  builder.spout("orders", {"source", "index"}, [](SpoutEmitter&) { return Next::finished; });
  BoltSpec& index = builder.bolt<EsIndexBolt>("index", EsConfig{});
  index.parallelism(2).shuffle_grouping("orders");
  EXPECT_THAT([&] { (void)builder.build(); }, ThrowsMessage<ConfigError>(HasSubstr("from()")));
  index.unordered();
  EXPECT_NO_THROW((void)builder.build());
}

TEST_F(Ordering, TheGroupingGoesByDocumentAndPassesBadRecordsOn) {
  const auto grouping = EsIndexBolt{EsConfig{}}.declare().grouping.make_custom();
  const Schema& schema = Schema::intern({"input", "default", {"index", "id"}});
  const auto task_of = [&](Values values) {
    std::vector<std::size_t> chosen;
    grouping->choose(Tuple{schema, values.data()}, 1000, chosen);
    return chosen;
  };
  EXPECT_EQ(task_of({"things", 17}), task_of({"things", "17"}));
  EXPECT_NE(task_of({"things", 17}), task_of({"things", 18}));
  EXPECT_THAT(task_of({"things", 1.5}), SizeIs(1));
}

}  // namespace
}  // namespace freshet::testing
