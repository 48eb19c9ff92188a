#include <format>
#include <map>
#include <random>
#include <ranges>

#include <gmock/gmock.h>

#include <freshet/operators/sql/table_bolt.hpp>
#include <freshet/tests/operators/sql/batch_harness.hpp>
#include <freshet/tests/operators/sql/test_database.hpp>

namespace freshet::sql {
namespace {

using testing::BatchHarness;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Fate = BoltHarness::Fate;

class TableTest : public testing::DatabaseTest {
 protected:
  TableTest() {
    database.run(
        "create table flat (id int primary key, name varchar(9) unique, n int default 5 check (n "
        ">= 0))");
  }

  BatchHarness start(TableOptions options = {.table = "flat"}) {
    return BatchHarness{std::make_unique<TableBolt>(database.config(), std::move(options))};
  }
  std::vector<std::string> rows() { return database.rows("select * from flat order by id"); }
};
INSTANTIATE_TEST_SUITE_P(On, TableTest, testing::all_databases(),
                         ::testing::PrintToStringParamName());

TEST_P(TableTest, EndsEqualToItsInputAppliedInOrderThoughConnectionsAreCut) {
  BatchHarness harness = start({.table = "flat", .batch = {.records = 64}});
  std::mt19937 random{11};
  std::map<unsigned, std::string> model;
  for (int step = 1; step <= 600; ++step) {
    const auto id = static_cast<unsigned>(random() % 40);
    if (random() % 4 == 0) {
      harness.add("", {.id = std::to_string(id), .action = "delete"});
      model.erase(id);
    } else {
      harness.add(model[id] = std::format(R"({{"id":{},"name":null,"n":{}}})", id, step));
    }
    if (step % 250 != 0) continue;
    harness.settle();
    database.cut_connections();
  }
  harness.settle();
  EXPECT_EQ(rows(), model | std::views::values | std::ranges::to<std::vector>());
  EXPECT_EQ(harness.counter("indexed") + harness.counter("deleted"), 600);
}

TEST_P(TableTest, AWholeDocumentLeavesNothingOfTheOldRow) {
  start().process({R"({"id":1,"name":"a","n":1})", R"({"id":2,"name":"b","n":1})", R"({"id":1})",
                   R"({"id":2,"n":null})"});
  EXPECT_THAT(rows(),
              ElementsAre(R"({"id":1,"name":null,"n":5})", R"({"id":2,"name":null,"n":null})"));
}

TEST_P(TableTest, APartialUpdateChangesOnlyItsFields) {
  BatchHarness harness = start();
  harness.add(R"({"id":1,"name":"a","n":1})");
  harness.add(R"({"n":2})", {.id = "1", .action = "update"});
  harness.add(R"({"n":3})", {.id = "1", .action = "create"});
  harness.add(R"({"n":4})", {.id = "2", .action = "upsert"});
  const std::size_t missing = harness.add(R"({"n":5})", {.id = "3", .action = "update"});
  harness.settle();
  EXPECT_THAT(rows(), ElementsAre(R"({"id":1,"name":"a","n":2})", R"({"id":2,"name":null,"n":4})"));
  EXPECT_THAT(harness.inputs(Fate::rejected), ElementsAre(missing));
}

TEST_P(TableTest, ABadRowIsADeadLetterAndCostsNoOther) {
  BatchHarness harness = start();
  harness.process({R"({"id":1,"name":"a"})", R"({"id":2,"n":-1})", R"({"id":3,"n":"x"})",
                   R"({"id":4,"name":"a","n":9})", R"({"id":5,"nam":"b"})", R"({"name":"c"})",
                   R"({"id":6,"name":"d"})"});
  EXPECT_THAT(rows(), ElementsAre(R"({"id":1,"name":"a","n":5})", R"({"id":6,"name":"d","n":5})"));
  EXPECT_THAT(harness.inputs(Fate::rejected), ElementsAre(1, 2, 3, 4, 5));
  EXPECT_THAT(harness.reason(4), HasSubstr(R"(no column "nam")"));
}

TEST_P(TableTest, WithColumnsListedItLeavesOtherColumnsAndFieldsAlone) {
  database.run("insert into flat values (1, 'kept', 1)");
  start({.table = database.pick("public", database.name(), "main") + ".flat", .columns = {"n"}})
      .process({R"({"id":1,"name":"x","n":2,"y":3})"});
  EXPECT_THAT(rows(), ElementsAre(R"({"id":1,"name":"kept","n":2})"));
}

TEST_P(TableTest, WritesByAUniqueKeyAndKeepsWhatTheDatabaseGenerates) {
  database.run(
      std::format("create table made (id {} primary key, code varchar(9) unique, n int, twice int "
                  "generated always as (n * 2) stored)",
                  database.pick("serial", "int auto_increment", "integer")));
  BatchHarness harness = start({.table = "made", .key = {"code"}});
  harness.process({R"({"code":"a","n":1})", R"({"code":"a","n":2})"}, {.id = "7"});
  const std::size_t unsafe = harness.add("", {.id = "a", .action = "delete"});
  harness.settle();
  EXPECT_THAT(database.rows("select * from made"),
              ElementsAre(R"({"id":1,"code":"a","n":2,"twice":4})"));
  EXPECT_THAT(harness.reason(unsafe), HasSubstr("ids of records are not that key"));
}

TEST_P(TableTest, DeletesByTheIdOfACompositeKey) {
  database.run("create table pairs (b varchar(9), a int, primary key (a, b))");
  BatchHarness harness = start({.table = "pairs"});
  harness.process({R"({"a":1,"b":"x:y"})", R"({"a":1,"b":"z"})", R"({"a":1,"b":"z"})"});
  harness.process({""}, {.id = "1:x%3Ay", .action = "delete"});
  EXPECT_THAT(database.rows("select * from pairs"), ElementsAre(R"({"b":"z","a":1})"));
}

TEST_P(TableTest, ValuesSurviveExactly) {
  database.run(std::format(
      "create table typed (id bigint primary key, j json, b {}, d {}, t {}, f double precision, a "
      "{}, bs {})",
      database.pick("bytea", "blob", "blob"), database.pick("numeric", "decimal(36,18)", "real"),
      database.pick("timestamptz", "timestamp(6)", "text"), database.pick("text[]", "json", "json"),
      database.pick("bytea[]", "json", "json")));
  const std::string document = std::format(
      R"({{"id":9223372036854775807,"j":{{"a":[1.10,"é😀"]}},"b":"AP8=","d":{},"t":"2024-11-03T06:30:00.000001+00:00","f":0.30000000000000004,"a":[["NULL","\"\\{{"],[null,""]],"bs":["AP8="]}})",
      GetParam() == Dialect::sqlite ? "1.5" : "1.000000000000000001");
  start({.table = "typed"}).process({document});
  EXPECT_THAT(database.rows("select * from typed"), ElementsAre(document));
}

TEST_P(TableTest, ARetryDoesNotOverwriteARowThatExists) {
  database.run("insert into flat values (1, 'later', 1)");
  BatchHarness harness = start({.table = "flat", .reject_existing = true});
  harness.process({R"({"id":1})", R"({"id":2})"});
  EXPECT_THAT(rows(), ElementsAre(HasSubstr("later"), HasSubstr(R"("id":2)")));
  EXPECT_THAT(harness.inputs(Fate::rejected), ElementsAre(0));
}

TEST_P(TableTest, RefusesATableWhoseRowsWouldBeDoubled) {
  database.run("create table heap (id int)");
  EXPECT_THAT([&] { start({.table = "heap"}); },
              ThrowsMessage<ConfigError>(HasSubstr("no primary key")));
  EXPECT_THAT([&] { start({.table = "flat", .key = {"n"}}); },
              ThrowsMessage<ConfigError>(HasSubstr("no unique key")));
  EXPECT_THAT([&] { start({.table = "flta"}); }, ThrowsMessage<ConfigError>(HasSubstr("flta")));
}

TEST(TableOrderTest, RefusesInputWhoseOrderIsLost) {
  auto bolt = std::make_unique<TableBolt>(DatabaseConfig{.url = Secret::literal("sqlite:unused")},
                                          TableOptions{.table = "t"});
  EXPECT_THAT([&] { (BoltHarness{std::move(bolt), record_fields(), {.order = Order::mixed}}); },
              ThrowsMessage<ConfigError>(HasSubstr("out of order")));
}

}  // namespace
}  // namespace freshet::sql
