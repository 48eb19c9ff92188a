#include <atomic>
#include <format>

#include <gmock/gmock.h>

#include <freshet/tests/operators/sql/test_database.hpp>
#include <freshet/tests/support/child_process.hpp>
#include <freshet/tests/support/http_server.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::filesystem::path example = EXAMPLE;

/// Runs pipeline files through the example's binary, which is the whole command.
class StepsTest : public DatabaseTest {
 protected:
  StepsTest() {
    database.run(read_file(example / "schema.sql"));
    options.environment = {{"DATABASE_URL", database.url()},
                           {"XDG_STATE_HOME", folder.path().string()}};
  }

  ProcessResult freshet(std::vector<std::string> words) {
    words.insert(words.begin(), PROGRAM);
    return run_process(words, {}, options);
  }

  std::string pipeline(std::string_view transforms) {
    return folder.write("pipeline.yaml",
                        std::format(R"(name: test
source: {{type: file, path: {}}}
transforms: {}
sink: {{type: table, database: "${{DATABASE_URL}}", table: order_report, columns: [item, customer, stock]}}
)",
                                    (example / "orders.ndjson").string(), transforms));
  }

  TempDir folder;
  ProcessOptions options;
};
INSTANTIATE_TEST_SUITE_P(On, StepsTest, all_databases(), ::testing::PrintToStringParamName());

TEST_P(StepsTest, TheExampleAssemblesAFlatTableThoughItsServiceFailsOnce) {
  std::atomic<int> requests = 0;
  const HttpServer service{
      [&](const HttpRequest& request, HttpConnection& connection, const std::stop_token&) {
        JsonArray stock;
        const Json items = Json::parse(request.body);
        for (const JsonView item : items.view().elements())
          stock.add(item.as_text() == "kettle" ? Value{4} : Value{});
        connection.reply(request, {.status = requests++ == 0 ? 503 : 200, .body = stock.text()});
      }};
  options.environment["STOCK_URL"] = service.port().url();
  const ProcessResult checked = freshet({"check", example / "pipeline.yaml"});
  EXPECT_EQ(checked.status, 0) << checked.err;
  const ProcessResult result = freshet({"run", example / "pipeline.yaml", "--once"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(
      database.rows("select * from order_report order by id"),
      ElementsAre(
          R"({"id":1,"item":"kettle","state":"shipped","customer":{"name":"Harbour Cafe","city":"Bergen"},"stock":4})",
          R"({"id":2,"item":"teapot","state":"open","customer":null,"stock":0})"));
}

TEST_P(StepsTest, JoinsNestInAFileAndReadTheirUrlFromOne) {
  folder.write("url", database.url() + "\n");
  const ProcessResult result = freshet({"run", "--once", "--json", pipeline(R"yaml(
  - {type: join, database_file: url, query: "select id from customers where id in (:keys)", key: customer_id,
     foreign_key: id, into: customer, required: true, joins: [
       {query: "select id, city from customers where id in (:keys)", key: id, foreign_key: id, into: cities, column: city}]}
  - {type: map, database_file: url, query: "select id, name from customers", key: customer_id, into: item})yaml")});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr(R"("skipped":1)"));
  EXPECT_THAT(database.rows("select item, customer from order_report"),
              ElementsAre(R"({"item":"Harbour Cafe","customer":[{"cities":["Bergen"]}]})"));
}

TEST_P(StepsTest, ADeadLetterReachesTheTableWhenItIsRetried) {
  const std::string file = pipeline(
      R"([{type: map, key: item, into: stock, values: {kettle: 1, teapot: "${TEAPOTS}"}}])");
  database.run(
      "create unique index one_each on order_report (stock); insert into order_report (id, stock) "
      "values (9, 2)");
  options.environment["TEAPOTS"] = "2";
  const ProcessResult first = freshet({"run", "--once", "--json", file});
  ASSERT_EQ(first.status, 3) << first.err;
  database.run("delete from order_report where id = 9");
  const ProcessResult second =
      freshet({"retry", Json::parse(first.out)["dead_letter_file"].as_text()});
  EXPECT_EQ(second.status, 0) << second.err;
  EXPECT_THAT(database.rows("select stock from order_report order by id"),
              ElementsAre(R"({"stock":1})", R"({"stock":2})"));
}

TEST_P(StepsTest, CheckNamesTheLineOfAnUnknownColumn) {
  const ProcessResult result = freshet({"check", pipeline(R"yaml(
  - {type: join, database: "${DATABASE_URL}", query: "select id, nmae from customers where id in (:keys)", key: a, foreign_key: id, into: b})yaml")});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, ::testing::AllOf(HasSubstr("pipeline.yaml:4"), HasSubstr("nmae")));
}

TEST(StepsPathTest, AnSqliteFileIsFoundBesideThePipeline) {
  TempDir folder;
  folder.write("in.ndjson", "");
  const auto file = folder.write("p.yaml",
                                 "name: p\nsource: {type: file, path: in.ndjson}\nsink: {type: "
                                 "table, database: 'sqlite:out.db', table: t}\n");
  EXPECT_THAT(run_process({PROGRAM, "check", file}).err, HasSubstr((folder / "out.db").string()));
}

}  // namespace
}  // namespace freshet::testing
