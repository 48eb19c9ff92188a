#include <freshet/tests/operators/sql/sync/sync_test.hpp>
#include <freshet/tests/support/fault_proxy.hpp>

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Pair;

class Polling : public SyncTest {
 protected:
  void create(std::string_view type) {
    database.run(std::format(
        "create table things (id int primary key, title text, changed {}, gone int)", type));
    source.changed_column = "changed";
  }
  void create_with_times() { create(database.pick("timestamptz", "datetime(6)", "datetime")); }
  static std::string insert(int id, std::string_view title, std::string_view changed) {
    return std::format("insert into things values ({}, '{}', {}, null)", id, title, changed);
  }
};

class PollingServers : public Polling {};

TEST_P(Polling, FindsRowsAtTheCheckpointsOwnValueHoweverOld) {
  create_with_times();
  const std::string long_ago = "'2001-02-03 04:05:06'";
  database.run(insert(5, "first", long_ago));
  {
    const Following job = follow();
    ASSERT_TRUE(job.reaches("sweeps", 1));  // the one that makes up for having no earlier floor
    database.run(insert(2, "lower key", long_ago));
    database.run("update things set title = 'same time' where id = 5");
    ASSERT_TRUE(job.settles());
    EXPECT_THAT(titles(), ElementsAre(Pair("2", "lower key"), Pair("5", "same time")));
    EXPECT_EQ(job.total("read"), 3);
  }
  EXPECT_THAT(run_in(Mode::once), FinishesWith("read", 0));
  database.run(insert(1, "between runs", long_ago));
  EXPECT_THAT(run_in(Mode::once), FinishesWith("indexed", 1));
  EXPECT_THAT(titles(), Contains(Pair("1", "between runs")));
}

TEST_P(PollingServers, FindsARowThatCommitsLongAfterNewerOnes) {
  create("bigint");
  database.run(insert(1, "old", "10"));
  const auto slow = sql::connect(database.config(), sql::Access::write);
  {
    const Following job = follow();
    ASSERT_TRUE(job.reaches("sweeps", 1));
    slow->execute("begin");
    slow->execute(insert(2, "late", "11"));
    database.run(insert(3, "early", "12"));
    ASSERT_TRUE(job.settles());
  }
  database.run(insert(4, "after a restart", "13"));
  const Following job = follow();
  ASSERT_TRUE(job.settles());
  slow->execute("commit");
  ASSERT_TRUE(job.reaches("indexed", 2));
  EXPECT_THAT(titles(), ElementsAre(Key("1"), Pair("2", "late"), Key("3"), Key("4")));
  EXPECT_EQ(job.total("sweeps"), 0);
}

TEST_P(PollingServers, FindsARowWhoseTransactionWasOpenBeforeTheFirstLoad) {
  create("bigint");
  const auto slow = sql::connect(database.config(), sql::Access::write);
  slow->execute("begin");
  slow->execute(insert(1, "late", "1"));
  database.run(insert(2, "early", "2"));
  const Following job = follow();
  ASSERT_TRUE(job.settles());
  slow->execute("commit");
  ASSERT_TRUE(job.reaches("indexed", 2));
  EXPECT_THAT(titles(), ElementsAre(Pair("1", "late"), Key("2")));
}

TEST_P(Polling, FindsAValueThatWasChosenWithinTheOverlapBeforeItsTransaction) {
  create("varchar(10)");
  options.overlap = 1h;
  database.run(insert(1, "old", "'a'"));
  EXPECT_THAT(run_in(Mode::once), FinishesWith("indexed", 1));
  database.run(insert(3, "early", "'c'"));
  EXPECT_THAT(run_in(Mode::once), FinishesWith("indexed", 1));
  database.run(insert(2, "late", "'b'"));
  EXPECT_THAT(run_in(Mode::once), FinishesWith("indexed", 1));
  EXPECT_THAT(titles(), Contains(Pair("2", "late")));
}

TEST_P(Polling, IsMisledNeitherByNullsNorByATimeInTheFuture) {
  create_with_times();
  database.run(insert(1, "future", "'2999-01-01 00:00:00'"));
  const Following job = follow();
  ASSERT_TRUE(job.reaches("sweeps", 1));
  database.run(insert(2, "past", "'2020-01-01 00:00:00.5'"));
  ASSERT_TRUE(job.settles());
  database.run(insert(3, "never changed", "null"));
  database.run(insert(4, "later", "'2020-01-01 00:00:01'"));
  ASSERT_TRUE(job.settles());
  EXPECT_THAT(titles(), ElementsAre(Key("1"), Key("2"), Key("3"), Key("4")));
  EXPECT_EQ(job.total("read"), 4);
}

TEST_P(Polling, DeletesARowThatIsMarkedAndBringsItBack) {
  create("bigint");
  source.deleted_column = "gone";
  database.run("insert into things values (1, 'a', 1, 0), (2, 'b', 1, null), (3, 'c', 1, 1)");
  EXPECT_THAT(run_in(Mode::once), FinishesWith("read", 2));
  database.run("update things set gone = 1 - gone, changed = 2");
  EXPECT_THAT(run_in(Mode::once), FinishesWith("deleted", 1));
  EXPECT_THAT(titles(), ElementsAre(Key("2"), Key("3")));
}

TEST_P(Polling, SweepsAwayHardDeletesAndOutlastsALostConnection) {
  create("bigint");
  options.sweep = true;
  options.sweep_every = 10ms;
  database.run(insert(1, "only", "1"));
  const Following job = follow();
  ASSERT_TRUE(job.reaches("sweeps", 2));
  database.cut_connections();
  ASSERT_TRUE(job.reaches("sweeps", job.total("sweeps") + 3));
  EXPECT_EQ(job.total("read"), 1);
  database.run("delete from things");
  ASSERT_TRUE(job.reaches("deleted", 1));
  EXPECT_THAT(titles(), ElementsAre());
}

TEST_P(Polling, AnOlderWriteThatLandsLateUndoesNeitherAChangeNorADelete) {
  create("bigint");
  database.run("insert into things values (1, 'old', 1, 0), (2, 'old', 1, 0)");
  FaultProxy proxy{url, [](const HttpRequest& request) -> Fault {
                     return request.is_bulk() ? Fault{fault::Hold{}} : fault::Pass{};
                   }};
  url = proxy.url();
  std::jthread slow{[slow_topology = topology(Mode::once), this] {
    EXPECT_THAT(run(slow_topology, run_options()), FinishesWith("skipped", 2));
  }};
  EXPECT_TRUE(eventually([&] { return proxy.fault_count() > 0; }));

  url = server.url();
  database.run("update things set title = 'new'; delete from things where id = 2");
  options.ids = std::make_shared<sql::IdList>();
  for (const char* id : {"1", "2"}) options.ids->add(id);
  EXPECT_THAT(run_in(Mode::ids), FinishesWith("deleted", 1));
  proxy.set_script({});
  proxy.release();
  slow.join();
  EXPECT_THAT(titles(), ElementsAre(Pair("1", "new")));
  EXPECT_THAT(server.must("GET", "/" + index + "/_settings"),
              HasSubstr(R"("gc_deletes":"900000ms")"));
}

TEST_P(Polling, AssemblesAgainWhatTookLongerThanTheIndexRemembersDeletes) {
  create("bigint");
  options.gc_deletes = 1s;
  database.run(insert(1, "deleted meanwhile", "1"));
  FaultProxy proxy{
      url, [this, first = true](const HttpRequest& request) mutable -> Fault {
        if (!request.is_bulk() || !std::exchange(first, false)) return fault::Pass{};
        sql::connect(database.config(), sql::Access::write)->execute("delete from things");
        return fault::Delay{.before = 1100ms};
      }};
  url = proxy.url();
  EXPECT_THAT(run_in(Mode::once), FinishesWith("deleted", 1));
  EXPECT_THAT(titles(), ElementsAre());
}

INSTANTIATE_TEST_SUITE_P(On, Polling, all_databases(), ::testing::PrintToStringParamName());
// SQLite has one writer at a time, so no commit overtakes another.
INSTANTIATE_TEST_SUITE_P(On, PollingServers, database_servers(),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace freshet::testing
