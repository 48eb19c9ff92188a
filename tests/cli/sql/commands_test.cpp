// run --once, sync, verify and check on a SQL source.

#include <freshet/operators/elasticsearch/es_rebuild.hpp>
#include <freshet/tests/cli/sql/blog_test.hpp>
#include <freshet/tests/support/port.hpp>

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;
using ::testing::Pair;
using ::testing::SizeIs;

constexpr std::string_view hiding = R"(- {type: filter, keep: "title != 'hidden'"})";

class SqlCommands : public BlogTest {};
class SqlSettings : public BlogTest {};

TEST_P(SqlCommands, RunOnceLeavesTheIndexEqualToTheTablesAndWritesNothingElse) {
  write_pipeline("changed_column: changed");
  EXPECT_EQ(run_once(), 20);
  EXPECT_THAT(indexed(), Contains(Pair("1", "first, 10: 100")));
  EXPECT_EQ(run_once(), 0);
  database.run("delete from posts where id = 7; update votes set comment_id = 20");
  EXPECT_EQ(run_once(), 3);
  EXPECT_EQ(indexed(), expected());
}

TEST_P(SqlCommands, SyncWritesTheGivenIdsAndDeletesThoseWithoutADocument) {
  write_pipeline({}, hiding);
  run_once();
  database.run(R"(update posts set title = 'second'; delete from posts where id = 2;
                  update posts set title = 'hidden' where id = 3)");
  FaultProxy proxy{url};
  url = proxy.url();
  EXPECT_THAT(freshet("sync", {"--ids", "1,2,1' or '1'='1"}), EndsWithStatus(0));
  EXPECT_THAT(freshet("sync", {}, "3\r\n\n4"), EndsWithStatus(0));
  EXPECT_THAT(indexed(),
              AllOf(SizeIs(18), Contains(Pair("1", "second, 10: 100")), Not(Contains(Key("3"))),
                    Contains(Pair("4", "second")), Contains(Pair("5", "first"))));
  for (const HttpRequest& bulk : proxy.bulk_requests()) {
    EXPECT_THAT(bulk.body, AllOf(HasSubstr(R"("external_gte")"), Not(HasSubstr(R"("external")"))));
  }
}

TEST_P(SqlCommands, VerifyListsEachDifferenceAndRepairsIt) {
  write_pipeline({}, hiding);
  ASSERT_THAT(freshet("rebuild"), EndsWithStatus(0));
  EXPECT_THAT(server.documents(index), Contains(Pair("1", HasSubstr("_indexTime"))));
  EXPECT_THAT(freshet("verify"), EndsWithStatus(0));

  database.run(R"(delete from votes where id = 200; update posts set title = 'hidden' where id = 3;
                  update posts set id = 21 where id = 4)");
  const ProcessResult found = freshet("verify");
  EXPECT_THAT(found, EndsWithStatus(1));
  EXPECT_EQ(found.out, "different 2\nextra 3\nmissing 21\nextra 4\n");
  const ProcessResult repaired = freshet("verify", {"--repair", "--json"});
  EXPECT_THAT(repaired, EndsWithStatus(0));
  EXPECT_EQ(count(repaired, "deleted"), 2);
  Documents wanted = expected();
  wanted.erase("3");
  EXPECT_EQ(indexed(), wanted);
}

TEST_P(SqlCommands, WorkersShareTheKeyRangesOfARebuild) {
  const ReservedPort one;
  const ReservedPort two;
  const std::string workers = one.address() + "," + two.address();
  ChildProcess second = start("rebuild", {"--workers", workers, "--worker", "1"});
  const ProcessResult first = freshet("rebuild", {"--workers", workers, "--worker", "0", "--json"});
  EXPECT_THAT(first, EndsWithStatus(0));
  EXPECT_THAT(second.wait(), EndsWithStatus(0));
  EXPECT_EQ(count(first, "read"), 20);
  EXPECT_THAT(first.err, Not(HasSubstr("sweep repairs")));
  EXPECT_EQ(indexed(), expected());
}

TEST_P(SqlCommands, AWrongDatabaseEmptiesTheIndexOnlyByForce) {
  run_once();
  database.run("delete from posts where id > 17");
  for (const ProcessResult& refused :
       {freshet("run", {"--once"}), freshet("verify", {"--repair"})}) {
    EXPECT_THAT(refused, EndsWithStatus(1));
    EXPECT_THAT(refused.err, AllOf(HasSubstr("3 of 20"), HasSubstr("--force")));
  }
  EXPECT_THAT(indexed(), SizeIs(20));
  EXPECT_THAT(freshet("verify", {"--repair", "--force"}), EndsWithStatus(0));
  EXPECT_THAT(indexed(), SizeIs(17));
  database.run("delete from posts");
  EXPECT_THAT(freshet("run", {"--once", "--force"}), EndsWithStatus(0));
  EXPECT_THAT(indexed(), SizeIs(0));
}

TEST_P(SqlCommands, ALargerWrongDatabaseDoesNotWearTheToleranceDown) {
  run_once();
  database.run("delete from posts; insert into posts select n + 100, 'other', 0, 0 from " +
               database.numbers(400));
  for (int round = 0; round < 2; ++round)
    EXPECT_THAT(freshet("run", {"--once"}), EndsWithStatus(1));
  EXPECT_THAT(indexed(), SizeIs(20));
}

TEST_P(SqlCommands, AnIdInAnotherSpellingKeepsItsRowInATable) {
  database.run("create table flat (id int primary key, title text, changed int, comments text)");
  write_pipeline({}, {}, "{type: table, database: '${DATABASE_URL}', table: flat}");
  EXPECT_THAT(freshet("sync", {"--ids", "007"}), EndsWithStatus(0));
  EXPECT_THAT(database.rows("select id from flat"), SizeIs(1));
}

TEST_P(SqlCommands, ATableWithAnotherKeyIsRefused) {
  database.run("create table flat (id int, title text, changed int primary key, comments text)");
  write_pipeline({}, {}, "{type: table, database: '${DATABASE_URL}', table: flat}");
  const ProcessResult refused = freshet("sync", {"--ids", "99"});
  EXPECT_THAT(refused, EndsWithStatus(2));
  EXPECT_THAT(refused.err, HasSubstr("not the source's"));
}

TEST_P(SqlCommands, AKeyWithAnEnumIsPagedWhole) {
  const std::string kind = GetParam() == sql::Dialect::mysql ? "enum('video', 'article')" : "text";
  database.run(std::format(R"(create table media (kind {0}, id int, primary key (kind, id));
    insert into media select 'video', n from {1}; insert into media select 'article', n from {1})",
                           kind, database.numbers(900)));
  folder.write("blog.yaml", std::format(R"(name: media
elasticsearch: {{nodes: '${{ES_URL}}', checkpoint_index: '${{CHECKPOINTS}}'}}
source: {{type: sql, database: '${{DATABASE_URL}}', query: select * from media, key: [kind, id]}}
sink: {}
)",
                                        into_index));
  EXPECT_EQ(run_once(), 1800);
}

TEST_P(SqlCommands, IdsThatAreSyncedDuringARebuildReachTheNewIndex) {
  run_once();
  const EsRebuild rebuild{EsConfig{url}, index, {.checkpoint_index = checkpoints}};
  EXPECT_THAT(freshet("sync", {"--ids", "3,4"}), EndsWithStatus(0));
  EXPECT_THAT(server.documents(rebuild.target().identity), SizeIs(2));
}

TEST_P(SqlCommands, ATableIsKeptEqualLikeAnIndex) {
  database.run(
      "create table flat (id int primary key, title text, changed decimal(9, 2), comments text)");
  write_pipeline("changed_column: changed", {},
                 "{type: table, database: '${DATABASE_URL}', table: flat}");
  EXPECT_EQ(run_once(), 20);
  EXPECT_EQ(run_once(), 0);
  database.run("delete from posts where id = 7; update flat set title = 'meddled' where id = 1");
  EXPECT_EQ(freshet("verify").out, "different 1\nextra 7\n");
  EXPECT_EQ(run_once(), 2);
  EXPECT_EQ(database.rows("select id, title from flat order by id"),
            database.rows("select id, title from posts order by id"));
}

TEST_P(SqlCommands, CheckFindsUnknownColumnsAndClashesAndPreviewsDocuments) {
  const ProcessResult preview = freshet("check", {"--preview", "1"});
  EXPECT_THAT(preview, EndsWithStatus(0));
  EXPECT_THAT(preview.out, AllOf(HasSubstr(R"("votes":[100])"), Not(HasSubstr("[200]"))));
  EXPECT_EQ(server.call("GET", "/" + index).status, 404);

  index = server.create_index(R"({"dynamic":"strict","properties":{"id":{"type":"long"},
    "title":{"type":"long"},"comments":{"properties":{"id":{"type":"boolean"}}}}})");
  const ProcessResult clashing = freshet("check");
  EXPECT_THAT(clashing, EndsWithStatus(2));
  EXPECT_THAT(clashing.err,
              AllOf(HasSubstr(R"("title" is text, but is mapped as long)"),
                    HasSubstr(R"("comments.id" is an integer, but is mapped as boolean)"),
                    HasSubstr(R"("changed" is not in the mapping)")));

  write_pipeline("deleted_column: gone");
  EXPECT_THAT(freshet("check").err, AllOf(HasSubstr("blog.yaml:"), HasSubstr(R"("gone")")));
  write_pipeline({},
                 "- {type: join, query: 'select id from votes where id in (:keys)', key: vote_id, "
                 "foreign_key: id, into: vote}");
  EXPECT_THAT(freshet("check").err, HasSubstr(R"("vote_id")"));
}

TEST_P(SqlSettings, ASinkThatWouldLoseTrackOfDocumentsIsRefused) {
  for (const char* key : {"id_field: title", "routing_field: title", "action: upsert"}) {
    write_pipeline({}, {}, std::format("{{type: index, index: '${{INDEX}}', {}}}", key));
    EXPECT_THAT(freshet("run", {"--once"}), EndsWithStatus(2)) << key;
  }
  EXPECT_EQ(server.call("GET", "/" + index).status, 404);
}

TEST_P(SqlSettings, ARefusedRowIsOneDeadLetterUntilItIsCorrected) {
  index = server.create_index(R"({"properties":{"changed":{"type":"byte"}}})");
  database.run("update posts set changed = 999 where id = 5");
  EXPECT_THAT(freshet("run", {"--once"}), EndsWithStatus(3));
  const ProcessResult again = freshet("run", {"--once", "--json"});
  EXPECT_THAT(again, EndsWithStatus(3));
  EXPECT_THAT(letters_of(again), ::testing::ElementsAre(HasSubstr(R"("id 5")")));
  database.run("update posts set changed = 9 where id = 5");
  EXPECT_EQ(run_once(), 1);
}

TEST_P(SqlSettings, TheExampleIndexesItsRecipes) {
  database.run(read_file(EXAMPLE "/recipes.sql"));
  ASSERT_THAT(run_process({FRESHET_COMMAND, "run", EXAMPLE "/recipes.yaml", "--once"}, {},
                          with_variables()),
              EndsWithStatus(0));
  EXPECT_THAT(server.documents(index),
              AllOf(SizeIs(3), Contains(Pair("2", AllOf(HasSubstr(R"("cuisine":"Greek")"),
                                                        HasSubstr(R"({"name":"feta","grams":150})"),
                                                        Not(HasSubstr("<b>")))))));
}

INSTANTIATE_TEST_SUITE_P(On, SqlCommands, all_databases(), ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(On, SqlSettings, ::testing::Values(sql::Dialect::sqlite),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace freshet::testing
