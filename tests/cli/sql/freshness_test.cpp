// A running SQL pipeline, through changes, events, crashes and rebuilds.

#include <fstream>
#include <random>

#include <freshet/tests/cli/sql/blog_test.hpp>
#include <freshet/tests/operators/kafka/mock_kafka.hpp>

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

constexpr std::string_view only_polls = "changed_column: changed\n  sweep: false\n  overlap: 1h";

class SqlFreshness : public BlogTest {
 protected:
  void use_events(std::string_view format) {
    folder.write("events.ndjson", "");
    write_pipeline(
        std::format("sweep: false\n  event_format: {}\n  events: {{type: file, path: "
                    "events.ndjson, poll_period: 20ms}}",
                    format));
  }
  void publish(std::string_view event) const {
    std::ofstream{folder / "events.ndjson", std::ios::app} << event << '\n';
  }
  void publish(std::string_view table, std::string_view before, std::string_view after) const {
    publish(std::format(R"({{"payload":{{"before":{},"after":{},"source":{{"table":"{}"}}}}}})",
                        before, after, table));
  }
  static ProcessResult stop(ChildProcess& job) {
    job.signal(SIGTERM);
    return job.wait();
  }

  /// Inserts, updates or deletes one row of any table.
  void change_at_random() {
    const auto below = [this](unsigned limit) { return random_() % limit + 1; };
    const auto post = below(200);
    const auto other = below(200);
    const std::vector<std::string> statements{
        std::format("insert into posts values ({0}, 'new', 0, {0})", ++clock_),
        std::format("update posts set title = 't{0}', changed = {0} where id = {1}", clock_, post),
        std::format("delete from posts where id = {} and id % 20 = 0", post),
        std::format("insert into comments values ({0}, {1}, {0})", clock_, post),
        std::format("update comments set post_id = {}, changed = {} where post_id = {}", other,
                    clock_, post),
        std::format("insert into votes values ({0}, {1}, {0})", clock_, clock_ - below(20)),
        std::format("delete from comments where post_id = {}", post)};
    database.run(statements[random_() % statements.size()]);
  }
  void keep_changing_until(const std::function<bool()>& done) {
    ASSERT_TRUE(eventually([&] {
      change_at_random();
      return done();
    }));
  }

 private:
  std::mt19937 random_{7};
  std::uint64_t clock_ = 1000;
};

class SqlEvents : public SqlFreshness {};

TEST_P(SqlFreshness, APollFindsTheDocumentsOfChangedRowsOfJoinedTables) {
  write_pipeline(only_polls);
  ChildProcess job = start("run", {"--json"});
  ASSERT_TRUE(catches_up());
  database.run("insert into votes values (101, 10, 3); insert into comments values (30, 3, 2)");
  EXPECT_TRUE(catches_up());
  EXPECT_EQ(count(stop(job), "read"), 22);
}

TEST_P(SqlFreshness, TheCheckpointPassesNoRowThatTheClusterHasNotConfirmed) {
  write_pipeline(only_polls);
  FaultProxy proxy{url};
  url = proxy.url();
  run_once();
  proxy.set_script([](const HttpRequest& request) -> Fault {
    return request.is_bulk() ? Fault{fault::bad_gateway()} : fault::Pass{};
  });
  folder.write("blog.yaml", [text = read_file(folder / "blog.yaml")]() mutable {
    return text.replace(text.find("1h"), 2, "0");
  }());
  database.run("insert into posts values (21, 'waits', 0, 21), (22, 'too', 0, 22)");
  ChildProcess job = start("run");
  ASSERT_TRUE(eventually([&] { return proxy.fault_count() >= 6; }));  // past a checkpoint's period
  job.signal(SIGKILL);
  job.wait();

  proxy.set_script({});
  write_pipeline(only_polls);
  EXPECT_EQ(run_once(), 2);
  EXPECT_EQ(indexed(), expected());
}

TEST_P(SqlFreshness, AChildsEventRefreshesItsOldAndItsNewParent) {
  use_events("{preset: debezium, root_table: posts}");
  ChildProcess job = start("run", {"--json"});
  ASSERT_TRUE(catches_up());
  database.run("update votes set comment_id = 20 where id = 100; delete from posts where id = 9");
  publish("votes", R"({"id":100,"comment_id":10})", R"({"id":100,"comment_id":20})");
  publish("others", "null", R"({"id":5})");
  publish("posts", "null", R"({"title":"no key"})");
  publish("posts", R"({"id":9})", "null");
  EXPECT_TRUE(catches_up());
  const ProcessResult result = stop(job);
  EXPECT_EQ(count(result, "indexed"), 22);
  EXPECT_THAT(letters_of(result), ElementsAre(HasSubstr("no key")));
  EXPECT_EQ(count(freshet("run", {"--once", "--json"}), "read"), 0);
}

TEST_P(SqlEvents, AreCommittedInKafkaOnlyOnceTheirDocumentsAreWritten) {
  MockKafka kafka;
  kafka.create_topic("changes", 1);
  write_pipeline(std::format(
      "sweep: false\n  events: {{type: kafka, brokers: '{}', topic: changes}}", kafka.brokers()));
  FaultProxy proxy{url};
  url = proxy.url();
  ChildProcess job = start("run");
  ASSERT_TRUE(catches_up());
  proxy.set_script([](const HttpRequest& request) -> Fault {
    return request.is_bulk() ? Fault{fault::bad_gateway()} : fault::Pass{};
  });
  database.run("update posts set title = 'second' where id = 1; delete from posts where id = 2");
  kafka.produce("changes", {{.value = R"({"id":1})"}, {.key = "2"}});
  ASSERT_TRUE(eventually([&] { return proxy.fault_count() >= 6; }));
  EXPECT_EQ(kafka.committed("blog", "changes"), 0);
  proxy.set_script({});
  EXPECT_TRUE(eventually([&] { return kafka.committed("blog", "changes") == 2; }));
  EXPECT_EQ(indexed(), expected());
}

TEST_P(SqlEvents, APartialUpdateNeedsNoQueryAndYieldsToTheNextReassembly) {
  use_events("{after: row, partial: true}");
  ChildProcess job = start("run");
  ASSERT_TRUE(catches_up());
  database.run("insert into posts values (21, 'from the table', 0, 21)");
  publish(R"({"row":{"id":1,"title":"from the event","secret":7}})");
  publish(R"({"row":{"id":21,"title":"from the event"}})");
  ASSERT_TRUE(eventually([&] { return indexed().size() == 21; }));
  EXPECT_THAT(indexed(), AllOf(Contains(Pair("1", "from the event, 10: 100")),
                               Contains(Pair("21", "from the table"))));
  EXPECT_THAT(server.documents(index).at("1"), Not(HasSubstr("secret")));
  EXPECT_THAT(freshet("sync", {"--ids", "1"}), EndsWithStatus(0));
  EXPECT_EQ(indexed(), expected());
}

TEST_P(SqlEvents, ReachThePendingIndexAndARollbackMakesUpForThoseItMissed) {
  use_events("{key: ids}");
  FaultProxy gate{url, [](const HttpRequest& request) -> Fault {
                    return request.path().contains("_forcemerge") ? Fault{fault::Hold{}}
                                                                  : fault::Pass{};
                  }};
  ChildProcess job = start("run");
  ASSERT_TRUE(catches_up());
  url = gate.url();
  ChildProcess rebuild = start("rebuild");
  ASSERT_TRUE(eventually([&] { return gate.fault_count() > 0; }));
  database.run("update posts set title = 'meanwhile' where id < 3");
  publish(R"({"ids":[1,2]})");
  EXPECT_TRUE(eventually([&] {
    server.refresh(index + "*");
    return json_at(server.must("GET", "/" + index + "*/_count?q=title:meanwhile"), {"count"}) ==
           "4";
  }));
  gate.set_script({});
  gate.release();
  ASSERT_THAT(rebuild.wait(), EndsWithStatus(0));

  ASSERT_TRUE(eventually([&] { return job.err().contains("have changed"); }));
  database.run("delete from posts where id = 3");
  publish(R"({"ids":3})");
  ASSERT_TRUE(catches_up());
  ASSERT_THAT(freshet("rollback"), EndsWithStatus(0));
  EXPECT_TRUE(catches_up());
}

TEST_P(SqlFreshness, RandomChangesThroughARebuildAndKillsEndEqualAndSearchesNeverSuffer) {
  write_pipeline("changed_column: changed\n  overlap: 100ms\n  sweep_every: 300ms");
  database.run("insert into posts select n + 20, 'first', 0, n from " + database.numbers(180));
  ChildProcess job = start("run");
  ASSERT_TRUE(catches_up());
  const std::jthread searcher{[this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds{20})) {
      const HttpResponse reply = server.call("GET", "/" + index + "/_count");
      ASSERT_EQ(reply.status, 200) << reply.body;
      ASSERT_GE(std::stoi(std::string{json_at(reply.body, {"count"})}), 190);
    }
  }};

  const auto kill_and_restart = [&] {
    job.signal(SIGKILL);
    EXPECT_THAT(job.wait(), EndsWithStatus(128 + SIGKILL));
    job = start("run");
  };
  keep_changing_until([changes = 0]() mutable { return ++changes == 30; });
  kill_and_restart();
  ChildProcess rebuild = start("rebuild");
  keep_changing_until([&] { return !rebuild.running() || rebuild.err().contains("catching up"); });
  kill_and_restart();
  keep_changing_until([&] { return !rebuild.running(); });
  ASSERT_THAT(rebuild.wait(), EndsWithStatus(0));
  keep_changing_until([changes = 0]() mutable { return ++changes == 30; });
  kill_and_restart();
  EXPECT_TRUE(catches_up()) << job.err();
}

INSTANTIATE_TEST_SUITE_P(On, SqlFreshness, all_databases(), ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(On, SqlEvents, ::testing::Values(sql::Dialect::postgresql),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace freshet::testing
