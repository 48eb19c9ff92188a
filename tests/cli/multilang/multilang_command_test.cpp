#include <algorithm>
#include <atomic>
#include <thread>

#include <freshet/tests/cli/pipeline/pipeline_test.hpp>
#include <freshet/tests/storm/scripted_host.hpp>
#include <freshet/tests/support/is_running.hpp>

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

constexpr std::string_view storm_fields = R"(["source","index","type","id"])";

class MultilangCommandTest : public PipelineTest {
 protected:
  void write_steps(std::string_view steps) {
    folder.write("pipeline.yaml", std::format("name: test\nelasticsearch:\n  nodes: ${{URL}}\n"
                                              "  checkpoint_index: ${{CHECKPOINTS}}\n{}\n",
                                              steps));
  }

  [[nodiscard]] ScriptedHost serve(std::string file = "pipeline.yaml",
                                   std::string_view inputs = storm_fields,
                                   std::string_view outputs = "{}") const {
    ProcessOptions variables = with_variables();
    variables.environment["ES_URL"] = url;
    return {{FRESHET_COMMAND, "storm-bolt", std::move(file), "--max-message-size", "100KiB"},
            variables,
            inputs,
            outputs};
  }

  /// `id` is JSON.
  [[nodiscard]] std::string order(long tuple, std::string_view source, std::string_view id) const {
    return ScriptedHost::tuple(tuple, std::format(R"([{:?},{:?},"order",{}])", source, index, id));
  }

  std::string indexer = EXAMPLE "/indexer.yaml";
};

TEST_F(MultilangCommandTest, StormsTuplesAreIndexedInBulkAndAckedOnce) {
  FaultProxy proxy{server.url(), random_faults(3, {.late = false})};
  url = proxy.url();
  ScriptedHost host = serve(indexer);
  Documents expected;
  for (long id = 1; id <= 3000; ++id) {
    const std::string name = std::to_string(id);
    expected[name] = std::format(R"({{"price":{}.10,"text":"Größe"}})", id);
    host.send(order(id, expected[name], id % 2 == 0 ? name : '"' + name + '"'));
  }

  EXPECT_THAT(host.finish(), EndsWithStatus(0));
  EXPECT_EQ(host.verdicts("ack"), ScriptedHost::each_once(1, 3000));
  EXPECT_TRUE(host.said("fail").empty());
  EXPECT_EQ(server.documents(index), expected);
  EXPECT_LT(proxy.bulk_requests().size(), 1000);
  EXPECT_THAT(host.child.out(), HasSubstr("version_field"));
}

TEST_F(MultilangCommandTest, InAnOutageItStopsReadingButStillSpeaks) {
  FaultProxy proxy{server.url(), hold_after(0)};
  url = proxy.url();
  ScriptedHost host = serve(indexer);
  const std::string source = std::format(R"({{"text":"{}"}})", std::string(50'000, 'x'));
  constexpr long tuples = 10'000;
  std::atomic<long> sent = 0;
  const std::jthread writer{[&] {
    while (sent < tuples && host.child.write(order(sent + 1, source, "1") + "\nend\n")) ++sent;
  }};

  // No heartbeat gets through to it, so these syncs are its own.
  for (long before = -1; std::exchange(before, sent.load()) != sent;) {
    const std::size_t syncs = host.said("sync").size();
    EXPECT_TRUE(eventually([&] { return host.said("sync").size() >= syncs + 3; }));
  }
  EXPECT_LT(sent, tuples / 5);
  EXPECT_LT(host.child.peak_rss_bytes(), std::size_t{200} << 20U);

  host.child.signal(SIGTERM);
  EXPECT_THAT(host.child.wait(), EndsWithStatus(1));
  EXPECT_TRUE(host.said("ack").empty());
  const std::map<long, int> failed = host.verdicts("fail");
  ASSERT_FALSE(failed.empty());
  EXPECT_EQ(failed, ScriptedHost::each_once(1, std::ssize(failed)));
}

TEST_F(MultilangCommandTest, BadTuplesAreDeadLettersBeforeTheyAreAcked) {
  index = make_index();
  ScriptedHost host = serve(indexer);
  host.send(order(1, R"({"n":1})", R"("good")"));
  host.send(order(2, R"({"n":"two"})", R"("refused")"));
  host.send(order(3, "{", R"("torn")"));
  host.send(order(4, R"({"n":4})", "null"));
  host.send(order(5, std::string(300'000, 'x'), R"("large")"));
  ASSERT_TRUE(eventually([&] { return host.said("ack").size() == 5; }));

  const std::string letters = letters_under(folder / "state");
  EXPECT_EQ(std::ranges::count(letters, '\n'), 4);
  for (const char* text : {"refused", "is not JSON", "content_ids", "more than 102400 bytes"}) {
    EXPECT_THAT(letters, HasSubstr(text));
  }
  EXPECT_THAT(server.documents(index), ElementsAre(Pair("good", R"({"n":1})")));
  EXPECT_TRUE(eventually([&] { return !host.said("error").empty(); }));
}

TEST_F(MultilangCommandTest, AVersionKeepsALateReplayFromUndoingANewerWrite) {
  write_steps("source: {type: storm}\nsink: {type: index, version_field: v}");
  ScriptedHost host = serve();
  host.send(order(1, R"({"v":2})", R"("a")"));
  ASSERT_TRUE(eventually([&] { return host.said("ack").size() == 1; }));
  host.send(order(2, R"({"v":1})", R"("a")"));

  EXPECT_THAT(host.finish(), EndsWithStatus(0));
  EXPECT_EQ(host.verdicts("ack"), ScriptedHost::each_once(1, 2));
  EXPECT_THAT(sources(), ElementsAre(R"({"v":2})"));
  EXPECT_FALSE(host.child.out().contains("version_field"));
}

TEST_F(MultilangCommandTest, TuplesWithoutIdsAreRefusedUnlessTheirContentMayNameThem) {
  write_steps("source: {type: storm}\nsink: {type: index, index: '${INDEX}'}");
  ScriptedHost refused = serve("pipeline.yaml", R"(["word","count"])");
  EXPECT_THAT(refused.child.wait(), EndsWithStatus(2));
  EXPECT_THAT(refused.said("error").at(0)["msg"].as_text(), HasSubstr("content_ids"));

  write_steps("source: {type: storm, content_ids: true}\nsink: {type: index, index: '${INDEX}'}");
  for (const long life : {0, 10}) {
    ScriptedHost host = serve("pipeline.yaml", R"(["word","count"])");
    host.send(ScriptedHost::tuple(life + 1, R"(["fig",1])"));
    host.send(ScriptedHost::tuple(life + 2, R"(["fig",2])"));
    EXPECT_THAT(host.finish(), EndsWithStatus(0));
  }
  EXPECT_THAT(sources(), ::testing::UnorderedElementsAre(R"({"word":"fig","count":1})",
                                                         R"({"word":"fig","count":2})"));
}

TEST_F(MultilangCommandTest, AMissingIndexGetsTheSinksMappings) {
  write_steps(
      "source: {type: storm}\n"
      "sink: {type: index, index: '${INDEX}', mappings: {properties: {n: {type: byte}}}}");
  ScriptedHost host = serve("pipeline.yaml", R"(["source","id"])");
  host.send(ScriptedHost::tuple(1, R"([{"n":1},"a"])"));
  EXPECT_THAT(host.finish(), EndsWithStatus(0));
  EXPECT_EQ(server.count(index), 1U);
  EXPECT_THAT(server.must("GET", "/" + index + "/_mapping"), HasSubstr("byte"));
}

TEST_F(MultilangCommandTest, LookupsAndMatchesGoBackToStormAnchored) {
  add_user("u1", R"({"name":"Ada"})");
  add_rules(3);
  write_steps(
      std::format("source: {{type: storm}}\n{}"
                  "  - {{type: percolate, index: '${{RULES}}', into: rules}}\n"
                  "sink: {{type: storm}}",
                  with_user));
  ScriptedHost host =
      serve("pipeline.yaml", storm_fields, R"({"default":["id","who.name","rules","source"]})");
  host.send(order(77, R"({"user":"u1","level":2,"x":1.10})", R"("a")"));

  EXPECT_THAT(host.finish(), EndsWithStatus(0));
  const Json emit = host.said("emit").at(0);
  EXPECT_EQ(emit["anchors"].text(), R"(["77"])");
  const std::vector<JsonView> values = emit["tuple"].elements();
  EXPECT_EQ(values.at(0).as_text(), "a");
  EXPECT_EQ(values.at(1).as_text(), "Ada");
  EXPECT_EQ(values.at(2).as_text(), R"(["r00","r01"])");
  EXPECT_THAT(values.at(3).as_text(), HasSubstr(R"("x":1.10,"who":{"name":"Ada"})"));
  EXPECT_EQ(host.verdicts("ack"), ScriptedHost::each_once(77, 77));
}

TEST_F(MultilangCommandTest, WhatCannotWorkWithStormIsRefused) {
  write_steps(std::format("source: {{type: storm}}\n{}", into_totals));
  const ProcessResult aggregate = serve().child.wait();
  EXPECT_THAT(aggregate, EndsWithStatus(2));
  EXPECT_THAT(aggregate.err, HasSubstr("would count twice"));

  write_steps("source: {type: storm}\nsink: {type: index}");
  EXPECT_THAT(freshet({"check", "pipeline.yaml"}), EndsWithStatus(0));
  const ProcessResult alone = run_once();
  EXPECT_THAT(alone, EndsWithStatus(2));
  EXPECT_THAT(alone.err, HasSubstr("freshet storm-bolt"));
}

TEST_F(MultilangCommandTest, AShellSourceFillsTheIndex) {
  write_steps("source: {type: shell, command: [python3, " COMPONENT
              ", count, journal, 3], fields: id, quiet_period: 100ms}\n"
              "sink: {type: index, index: '${INDEX}'}");

  EXPECT_THAT(run_once(), EndsWithStatus(0));
  EXPECT_THAT(
      server.documents(index),
      ElementsAre(Pair("0", R"({"id":0})"), Pair("1", R"({"id":1})"), Pair("2", R"({"id":2})")));
  EXPECT_THAT(read_file(folder / "journal"), HasSubstr("ack 2"));
}

TEST_F(MultilangCommandTest, AShellTransformSetsMembersAndDeletesKeepTheirPlace) {
  write_steps("source: {type: storm}\ntransforms:\n  - {type: shell, command: [python3, " COMPONENT
              ", shout], input: text, fields: loud}\nsink: {type: index, index: '${INDEX}'}");
  ScriptedHost host = serve("pipeline.yaml", R"(["source","id","action"])");
  host.send(ScriptedHost::tuple(1, R"([{"text":"fig","x":1.10},"a",null])"));
  host.send(ScriptedHost::tuple(2, R"([{"text":"pear"},"b",null])"));
  host.send(ScriptedHost::tuple(3, R"([null,"b","delete"])"));

  EXPECT_THAT(host.finish(), EndsWithStatus(0));
  EXPECT_THAT(server.documents(index),
              ElementsAre(Pair("a", R"({"text":"fig","x":1.10,"loud":"FIG"})")));
}

TEST_F(MultilangCommandTest, AChildDoesNotOutliveAKilledCommand) {
  write_steps("source: {type: shell, command: [python3, " COMPONENT
              ", stall, pid]}\nsink: {type: index, index: '${INDEX}'}");
  const auto pid_file = folder.write("pid", "");
  ChildProcess command = start({});
  ASSERT_TRUE(eventually([&] { return read_file(pid_file).ends_with('\n'); }));
  const int child = std::stoi(read_file(pid_file));
  ASSERT_TRUE(is_running(child));

  command.signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return !is_running(child); }));
}

}  // namespace
}  // namespace freshet::testing
