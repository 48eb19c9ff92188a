#include <format>
#include <random>
#include <set>

#include <gmock/gmock.h>

#include <freshet/operators/sql/lookup_bolt.hpp>
#include <freshet/tests/operators/sql/batch_harness.hpp>
#include <freshet/tests/operators/sql/test_database.hpp>
#include <freshet/topology/json/json_checker.hpp>

namespace freshet::sql {
namespace {

using namespace std::chrono_literals;
using testing::BatchHarness;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Fate = BoltHarness::Fate;

class JoinTest : public testing::DatabaseTest {
 protected:
  JoinTest() {
    database.run(
        "create table tags (article int, n int, name varchar(20));"
        "insert into tags values (1, 2, 'b'), (2, 1, 'c'), (1, 1, 'a'), (1, 3, null)");
  }

  BatchHarness start(AssemblyOptions options = {}) {
    return BatchHarness{std::make_unique<JoinBolt>(database.config(), join, options)};
  }

  Join join{.query = "select article, name from tags where article in (:keys) order by n",
            .key = {"id"},
            .foreign_key = {"article"},
            .into = "tags",
            .column = "name"};
};
INSTANTIATE_TEST_SUITE_P(On, JoinTest, testing::all_databases(),
                         ::testing::PrintToStringParamName());

TEST_P(JoinTest, GivesRowsInTheQuerysOrderAndRecordsInTheirs) {
  join.column = "";
  EXPECT_THAT(
      start().process({R"({"id":3})", R"({"id":1,"x":1.10})", R"({"id":null})", R"({"id":2})"}),
      ElementsAre(R"({"id":3,"tags":[]})",
                  R"({"id":1,"x":1.10,"tags":[{"name":"a"},{"name":"b"},{"name":null}]})",
                  R"({"id":null,"tags":[]})", R"({"id":2,"tags":[{"name":"c"}]})"));
}

TEST_P(JoinTest, ToOneGivesTheFirstRowOrNullAndLooksUpEachElementOfAnArray) {
  join.one = true;
  join.into = "first.tag";
  EXPECT_THAT(start().process({R"({"id":1})", R"({"id":3})", R"({"id":[2,3,1]})"}),
              ElementsAre(R"({"id":1,"first":{"tag":"a"}})", R"({"id":3,"first":{"tag":null}})",
                          R"({"id":[2,3,1],"first":{"tag":["c",null,"a"]}})"));
}

TEST_P(JoinTest, RunsOneQueryForEachBatch) {
  database.run("create table many (id int); insert into many select n from " +
               database.numbers(250));
  join = {
      .query = std::format("select id, {} as stamp from many where id in (:keys)",
                           database.pick("statement_timestamp()", "now(6)", "(select random())")),
      .key = {"id"},
      .foreign_key = {"id"},
      .into = "stamp",
      .one = true,
      .column = "stamp"};
  BatchHarness harness = start({.batch = {.records = 100}});
  for (int id = 1; id <= 250; ++id) harness.add(std::format(R"({{"id":{}}})", id));
  EXPECT_TRUE(harness.full());
  std::set<std::string> stamps;
  for (const std::string& document : harness.settle())
    stamps.emplace(Json::parse(document)["stamp"].text());
  EXPECT_EQ(stamps.size(), 3);
  EXPECT_FALSE(harness.full());
}

TEST_P(JoinTest, PassesDeletesPartialUpdatesAndAllFieldsOn) {
  BatchHarness harness = start();
  harness.add(R"({"id":2})",
              {.id = "two", .action = "index", .version = 7, .index = "i", .type = "t"});
  harness.add("", {.id = "gone", .action = "delete", .version = 8});
  harness.add(R"({"title":"x"})", {.id = "1", .action = "update"});
  harness.settle();
  ASSERT_EQ(harness.emitted().size(), 3);
  EXPECT_EQ(
      harness.emitted()[0].tuple.to_json().text(),
      R"({"source":{"id":2,"tags":["c"]},"id":"two","action":"index","version":7,"index":"i","type":"t"})");
  EXPECT_EQ(
      harness.emitted()[1].tuple.to_json().text(),
      R"({"source":null,"id":"gone","action":"delete","version":8,"index":null,"type":null})");
  EXPECT_EQ(harness.emitted()[2].tuple["source"].data(), R"({"title":"x"})");
}

TEST_P(JoinTest, ARequiredJoinDropsARecordOrMakesItADelete) {
  BatchHarness dropping = start({.required = true});
  EXPECT_THAT(dropping.process({R"({"id":3})", R"({"id":2})"}),
              ElementsAre(R"({"id":2,"tags":["c"]})"));
  EXPECT_EQ(dropping.counter("skipped"), 1);
  BatchHarness deleting = start({.required = true, .drops_delete = true});
  deleting.process({R"({"id":3})"}, {.id = "3"});
  EXPECT_EQ(deleting.emitted().at(0).tuple["action"], Value{"delete"});
}

TEST_P(JoinTest, MatchesKeysAcrossTypes) {
  EXPECT_THAT(
      start().process(
          {R"({"id":"2"})", R"({"id":2.0})", R"({"id":"2x"})", R"({"id":99999999999999999999})"}),
      ElementsAre(HasSubstr(R"(["c"])"), HasSubstr(R"(["c"])"), HasSubstr("[]"), HasSubstr("[]")));
  database.run(
      "create table codes (code varchar(9), price decimal(6,2), name text);"
      "insert into codes values ('7', 10, 'seven'), ('07', 1.5, 'other')");
  join.query = "select code as article, name from codes where code in (:keys)";
  EXPECT_THAT(start().process({R"({"id":7})", R"({"id":"07"})"}),
              ElementsAre(HasSubstr(R"(["seven"])"), HasSubstr(R"(["other"])")));
  join.query = "select price as article, name from codes where price in (:keys)";
  EXPECT_THAT(start().process({R"({"id":10})", R"({"id":"1.500"})", R"({"id":1})"}),
              ElementsAre(HasSubstr(R"(["seven"])"), HasSubstr(R"(["other"])"), HasSubstr("[]")));
}

TEST_P(JoinTest, MatchesTextAsItsCollationDoes) {
  database.run(database.pick(
      "create collation blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false)",
      "", ""));
  database.run(std::format(
      "create table users (loose varchar(9) collate {}, exact varchar(9) collate {}, name text);"
      "insert into users values ('ann', 'ann', 'x'), ('bob', 'bob', 'y')",
      database.pick("blind", "utf8mb4_unicode_ci", "nocase"),
      database.pick(R"("C")", "utf8mb4_bin", "binary")));
  const std::vector<std::string> documents{R"({"id":"ANN"})", R"({"id":"ann"})", R"({"id":"Bob"})",
                                           R"({"id":"böb"})"};
  join.query = "select loose as article, name from users where loose in (:keys)";
  EXPECT_THAT(start().process(documents),
              ElementsAre(HasSubstr(R"(["x"])"), HasSubstr(R"(["x"])"), HasSubstr(R"(["y"])"),
                          HasSubstr(database.pick(R"(["y"])", R"(["y"])", "[]"))));
  join.query = "select exact as article, name from users where exact in (:keys)";
  EXPECT_THAT(start().process(documents), ElementsAre(HasSubstr("[]"), HasSubstr(R"(["x"])"),
                                                      HasSubstr("[]"), HasSubstr("[]")));
}

TEST_P(JoinTest, PlacesRowsWhoseForeignKeyIsSpelledInAnotherWay) {
  join.query = "select article + 100 as article, name from tags where article in (:keys) and n = 1";
  EXPECT_THAT(start().process({R"({"id":1})", R"({"id":2})", R"({"id":3})"}),
              ElementsAre(HasSubstr(R"(["a"])"), HasSubstr(R"(["c"])"), HasSubstr("[]")));
}

TEST_P(JoinTest, GivesRowsToEachSpellingOfAKeyInOneBatch) {
  const std::string stored = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
  database.run(
      std::format("create table owners (id {}, name text); insert into owners values ('{}', 'x')",
                  database.pick("uuid", "uuid", "text"), stored));
  join.query = "select id as article, name from owners where id in (:keys)";
  EXPECT_THAT(start().process({std::format(R"({{"id":"{}"}})", stored),
                               R"({"id":"a0eebc999c0b4ef8bb6d6bb9bd380a11"})",
                               R"({"id":"b0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"})"}),
              ElementsAre(HasSubstr(R"(["x"])"),
                          HasSubstr(database.pick(R"(["x"])", R"(["x"])", "[]")), HasSubstr("[]")));
}

TEST_P(JoinTest, TakesCompositeBinaryAndTimeKeys) {
  database.run(std::format("create table parts (a {}, b {}, name text)",
                           database.pick("bytea", "varbinary(4)", "blob"),
                           database.pick("timestamptz", "timestamp(6)", "text")));
  database.run("insert into parts values (:a, :b, 'x')",
               Parameters{}
                   .set("a", {Type::bytes, {'\0', '\xff'}})
                   .set("b", {Type::instant, "2024-11-03T06:30:00.5+00:00"}));
  join = {.query = "select a, b, name from parts where (a, b) in (:keys)",
          .key = {"k.a", "b"},
          .foreign_key = {"a", "b"},
          .into = "r"};
  EXPECT_THAT(
      start().process({R"({"k":{"a":"AP8="},"b":"2024-11-03T06:30:00.5+00:00"})",
                       R"({"k":{"a":"AP4="},"b":"2024-11-03T06:30:00.5+00:00"})", R"({"b":null})"}),
      ElementsAre(HasSubstr(R"([{"name":"x"}])"), HasSubstr("[]"), HasSubstr("[]")));
  EXPECT_THAT(database.rows(join.unfiltered(GetParam())), ElementsAre(HasSubstr("AP8=")));
}

TEST_P(JoinTest, ABadKeyOrAnAnswerPastTheLimitCostsOnlyItsRecord) {
  BatchHarness harness = start({.answer_bytes = 9});
  EXPECT_THAT(harness.process(
                  {R"({"id":2})", R"({"id":{}})", R"({"id":1})", R"({"id":"2"})", R"({"id":2.0})"}),
              ElementsAre(R"({"id":2,"tags":["c"]})", R"({"id":"2","tags":["c"]})",
                          R"({"id":2.0,"tags":["c"]})"));
  EXPECT_THAT(harness.inputs(Fate::rejected), ElementsAre(1, 2));
  EXPECT_THAT(harness.reason(2), HasSubstr("answer_bytes"));
}

TEST_P(JoinTest, ALostConnectionIsRetriedAndNeverReadsAsNoRows) {
  BatchHarness harness = start();
  const auto before = harness.process({R"({"id":1})"});
  database.cut_connections();
  harness.add(R"({"id":1})");
  harness.await([&] { return !harness.waiting().empty() || harness.emitted().size() == 2; });
  EXPECT_EQ(harness.settle(), before);
  EXPECT_EQ(harness.waiting(), "");
}

TEST_P(JoinTest, ASlowQueryIsShownAndDoesNotHoldUpTheEnd) {
  join.query = std::format(
      "select article, name from tags where article in (:keys) and {}",
      database.pick("pg_sleep(600) is null", "sleep(600)",
                    "(select count(*) from " + database.numbers(2'000'000'000) + ") = 0"));
  BatchHarness harness = start();
  harness.add(R"({"id":1})");
  harness.advance(10s);
  EXPECT_THAT(harness.waiting(), HasSubstr("more than 5s"));
  harness.cleanup();
  EXPECT_THAT(harness.emitted(), ElementsAre());
}

TEST_P(JoinTest, TheCacheNeverServesARecordThatIsNewerThanItsAnswer) {
  join.cache = {.time = 1h};
  BatchHarness harness = start();
  EXPECT_THAT(harness.process({R"({"id":2})"}, {.version = 10}),
              ElementsAre(HasSubstr(R"(["c"])")));
  database.run("update tags set name = 'new'");
  EXPECT_THAT(harness.process({R"({"id":2})"}, {.version = 10}),
              ElementsAre(HasSubstr(R"(["c"])")));
  EXPECT_THAT(harness.process({R"({"id":2})"}, {.version = 11}),
              ElementsAre(HasSubstr(R"(["new"])")));
}

TEST_P(JoinTest, MistakesShowBeforeTheFirstRecord) {
  join.foreign_key = {"articel"};
  EXPECT_THAT([&] { start(); }, ThrowsMessage<ConfigError>(HasSubstr("[article, name]")));
  join.query = "select * from tags";
  EXPECT_THAT([&] { start(); }, ThrowsMessage<ConfigError>(HasSubstr(":keys")));
}

TEST_P(JoinTest, AMapTakesAQueryWithOrWithoutKeys) {
  for (const char* const query :
       {"select article, name from tags where n = 1;",
        "select article, name from tags where n = 1 and article in (:keys)"}) {
    BatchHarness harness{std::make_unique<MapBolt>(
        database.config(), query,
        LookupFields{.key = {"id"}, .into = "name", .otherwise = Json::parse("0")})};
    EXPECT_THAT(harness.process({R"({"id":2})", R"({"id":9})"}),
                ElementsAre(R"({"id":2,"name":"c"})", R"({"id":9,"name":0})"));
  }
}

TEST_P(JoinTest, NestedDocumentsEqualWhatTheDatabasesOwnJsonFunctionsGive) {
  database.run(
      "create table makers (id int primary key, name text); create table items (id int primary "
      "key, maker int, price decimal(8,2));"
      "create table entries (id int primary key, basket int, item int); create table baskets (id "
      "int primary key);"
      "insert into baskets select n from " +
      database.numbers(60) + "; begin");
  std::mt19937 random{7};
  for (int id = 1; id <= 300; ++id) {
    if (id <= 8) database.run(std::format("insert into makers values ({0}, 'é \"{0}\"')", id));
    if (id <= 40)
      database.run(std::format("insert into items values ({}, nullif({}, 0), {}.25)", id,
                               random() % 10, random() % 99));
    database.run(
        std::format("insert into entries values ({}, {}, {})", id, random() % 55, random() % 45));
  }
  database.run("commit");
  const Join maker{.query = "select * from makers where id in (:keys)",
                   .key = {"maker"},
                   .foreign_key = {"id"},
                   .into = "maker",
                   .one = true};
  const Join item{.query = "select * from items where id in (:keys)",
                  .key = {"item"},
                  .foreign_key = {"id"},
                  .into = "item",
                  .one = true,
                  .joins = {maker}};
  const Join alike{.query = "select id, item from entries where item in (:keys) order by id",
                   .key = {"item"},
                   .foreign_key = {"item"},
                   .into = "alike",
                   .column = "id"};
  join = {.query = "select * from entries where basket in (:keys) order by id",
          .key = {"id"},
          .foreign_key = {"basket"},
          .into = "entries",
          .joins = {item, alike}};

  const std::string own =
      std::format(R"(
      select {0}('id', b.id, 'entries', {2}(coalesce((
        select {1}({0}('id', e.id,
          'item', {2}((select {0}('maker', {2}((select {0}('name', name) from makers m where m.id = i.maker){3}),
                                 'price', price) from items i where i.id = e.item){3}),
          'alike', {2}((select {1}(o.id {5}) from entries o where o.item = e.item){3})) {4})
        from entries e where e.basket = b.id), '[]'){3})) as document
      from baskets b order by b.id)",
                  database.pick("json_build_object", "json_object", "json_object"),
                  database.pick("json_agg", "json_arrayagg", "json_group_array"),
                  database.pick("", "json_extract", "json"), database.pick("", ", '$'", ""),
                  database.pick("order by e.id", "order by e.id", ""),
                  database.pick("order by o.id", "order by o.id", ""));
  std::vector<std::string> expected;
  JsonChecker checker;
  const auto rows = database.connection().query(own);
  // A line break makes the checker leave out all space.
  while (const auto row = rows->next())
    expected.emplace_back(
        checker.check(std::string{row->front().text}.insert(1, "\n")).value().json.text());
  ASSERT_EQ(expected.size(), 60);
  EXPECT_EQ(start({.batch = {.records = 25}})
                .process(testing::json_rows(*connect(database.config()),
                                            "select id from baskets order by id")),
            expected);
}

TEST(UnfilteredTest, ReplacesTheWholeCondition) {
  const auto unfiltered = [](std::string query) {
    return Join{.query = std::move(query)}.unfiltered(Dialect::postgresql);
  };
  EXPECT_EQ(
      unfiltered(R"(select ':keys' from t where x and s."T".id::text IN ( :keys ) order by 1)"),
      "select ':keys' from t where x and  1 = 1  order by 1");
  EXPECT_EQ(unfiltered("select 1 from t where(a, f(b)) in (:keys)"),
            "select 1 from t where 1 = 1 ");
  EXPECT_EQ(unfiltered("select 1 from t where lower(a) in (:keys)"),
            "select 1 from t where  1 = 1 ");
  EXPECT_THROW(unfiltered("select 1 from t where a = :keys"), ConfigError);
}

}  // namespace
}  // namespace freshet::sql
