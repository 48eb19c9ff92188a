#include <freshet/operators/sql/sync/verify.hpp>
#include <freshet/tests/operators/sql/sync/sync_test.hpp>
#include <freshet/tests/support/fault_proxy.hpp>

namespace freshet::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

class Keys : public SyncTest {
 protected:
  [[nodiscard]] std::vector<std::string> extra_ids() const {
    sql::Findings findings = sql::verify(source, options.mirror);
    EXPECT_EQ(findings.outdated.size(), 0);
    return findings.extra.take(100);
  }
  void store(std::string_view id) const {
    server.must("PUT", std::format("/{}/_doc/{}", index, percent_encode(id)), "{}");
  }
};

TEST_P(Keys, RangesOfAParallelScanCoverEveryRowOnceAndACatchUpFindsWhatTheyMissed) {
  database.run("create table things (a varchar(20), b int, title text, primary key (a, b))");
  database.run(std::format("insert into things select {}, n, 'x' from {}",
                           database.pick("'k' || n % 7", "concat('k', n % 7)", "'k' || (n % 7)"),
                           database.numbers(1500)));
  source.key = {"a", "b"};
  options.seed = sql::position_of(source, 3);
  database.run("insert into things values ('a', 1, 'first'), ('z', 1, 'last')");
  EXPECT_THAT(run_in(Mode::scan, 3), FinishesWith("read", 1502));
  const auto documents = server.documents(index);
  EXPECT_EQ(documents.size(), 1502);
  EXPECT_THAT(documents, Contains(Pair("k3:10", HasSubstr(R"("_indexTime":"2)"))));

  database.run("delete from things where b > 1; update things set title = 'new' where a = 'z'");
  EXPECT_THAT(run_in(Mode::once), FinishesWith("read", 1500));
  EXPECT_THAT(titles(), ElementsAre(Key("a:1"), Key("k1:1"), Pair("z:1", "new")));
}

TEST_P(Keys, AScanWithMoreTasksThanRowsGivesEachRowOnce) {
  database.run("create table things (id int primary key, title text)");
  options.seed = sql::position_of(source, 4);
  database.run("insert into things values (1, 'a'), (2, 'b')");
  EXPECT_THAT(run_in(Mode::scan, 4), FinishesWith("read", 2));
  options.seed = sql::position_of(source, 4);
  EXPECT_THAT(run_in(Mode::scan, 4), FinishesWith("read", 2));
}

TEST_P(Keys, CompositeKeysNeverShareAnId) {
  database.run(
      R"(create table things (a varchar(20), b varchar(20), title text, primary key (a, b));
    insert into things values ('a:b', 'c', '1'), ('a', 'b:c', '2'), ('a%3Ab', 'c', '3'),
                              ('', 'it''s', '4'))");
  source.key = {"a", "b"};
  EXPECT_THAT(run_in(Mode::once), FinishesWith("indexed", 4));
  EXPECT_EQ(titles(),
            (Titles{{"a%3Ab:c", "1"}, {"a:b%3Ac", "2"}, {"a%253Ab:c", "3"}, {":it's", "4"}}));
  for (const char* id : {"a:b:c", "a", "A:b%3Ac"}) store(id);
  EXPECT_THAT(extra_ids(), UnorderedElementsAre("a:b:c", "a", "A:b%3Ac"));
}

TEST_P(Keys, AnIdThatNoKeyCouldHaveIsExtraAndCostsNoOtherItsRow) {
  const std::string id = "6f1c1c0e-8a58-4d0b-9c37-1f0a6b5f0a11";
  database.run(std::format("create table things (id {}, n int, title text)",
                           database.pick("uuid", "uuid", "text")));
  database.run(std::format("insert into things values ('{}', 7, 'x')", id));
  source.key = {"id", "n"};
  source.query = "select id, n + 0 as n, title from things";  // in SQLite, a column without a type
  EXPECT_THAT(run_in(Mode::once), FinishesWith("indexed", 1));
  const std::vector<std::string> strays{"nonsense:7", id + ":07", id + ":x",
                                        id + ":99999999999999999999999"};
  for (const std::string& stray : strays) store(stray);
  EXPECT_THAT(extra_ids(), ::testing::UnorderedElementsAreArray(strays));
}

TEST_P(Keys, ANullKeyIsADeadLetterAndARepeatedOneEndsTheRun) {
  database.run(
      "create table things (id int, title text); insert into things values (null, 'a'), (1, 'b')");
  EXPECT_THAT(run_in(Mode::scan), FinishesWith("dead_letters", 1));
  database.run("insert into things values (1, 'c')");
  EXPECT_THAT(run_in(Mode::scan).error, HasSubstr(R"(several rows with the key "1")"));
}

TEST_P(Keys, AListingThatLosesAPageStartsAgain) {
  database.run("create table things (id int primary key, title text)");
  database.run("insert into things select n, 'x' from " + database.numbers(5100));
  EXPECT_THAT(run_in(Mode::once), FinishesWith("indexed", 5100));
  database.run("delete from things where id > 50");
  const FaultProxy proxy{url, [first = true](const HttpRequest& request) mutable -> Fault {
                           const bool drop =
                               request.path() == "/_search/scroll" && std::exchange(first, false);
                           return drop ? Fault{fault::DropReply{}} : fault::Pass{};
                         }};
  const sql::Findings findings =
      sql::verify(source, {.replica = sql::index_replica(EsConfig{proxy.url()}, index)});
  EXPECT_EQ(proxy.fault_count(), 1);
  EXPECT_EQ(findings.stored, 5100);
  EXPECT_EQ(findings.extra.size(), 5050);
}

INSTANTIATE_TEST_SUITE_P(On, Keys, all_databases(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace freshet::testing
