#include <freshet/tests/cli/feed/feed_command_test.hpp>

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;
using ::testing::Pair;

class FeedTest : public FeedCommandTest {
 protected:
  FeedTest() { use_feed(); }

  void use_feed(std::string_view more = {}, std::string_view rest = {}) {
    write_pipeline(std::format("type: feed, url: '${{SHOP}}/f', every: 50ms, {}", more), rest);
  }
};

TEST_F(FeedTest, TheExampleIndexesAndDeletes) {
  const std::string changes = read_file(EXAMPLES "/feed/changes.json");
  feed.serve("/changes.json", changes);
  feed.serve("/changes.json?since=2031-05-01T08%3A00%3A00Z", changes);
  options.environment["INDEX"] = index;
  const ProcessResult result = freshet({"run", EXAMPLES "/feed/pipeline.yaml", "--once"});
  EXPECT_THAT(result, EndsWithStatus(0));
  EXPECT_EQ(count(result, "read"), 4U);
  EXPECT_THAT(server.documents(index),
              ElementsAre(Pair("978-1", HasSubstr("18.50}")), Key("978-3")));
}

TEST_F(FeedTest, TheCursorIsInTheClusterAndGoesWithTheIndex) {
  serve_once("/f", "first-mark", put(1));
  EXPECT_THAT(run_once(), EndsWithStatus(0));
  options.environment["XDG_STATE_HOME"] = folder / "another-host";
  EXPECT_EQ(count(run_once(), "read"), 0U);
  const std::string behind_alias = server.must("GET", std::format("/{}/_alias", index));
  server.must("DELETE", "/" + json_members(behind_alias).begin()->first);
  EXPECT_EQ(count(run_once(), "indexed"), 1U);
}

TEST_F(FeedTest, AKillInTheMiddleOfAReplyLosesNothing) {
  std::string items = put(0);
  Documents expected{{"0", R"({"id":0,"n":0})"}};
  for (int n = 1; n < 3000; ++n) {
    const int id = 1 + (n * 7 % 100);
    items += "," + (n % 11 == 0 ? drop(id) : put(id, n));
    expected[std::to_string(id)] = std::format(R"({{"id":{},"n":{}}})", id, n);
    if (n % 11 == 0) expected.erase(std::to_string(id));
  }
  feed.serve("/f", page("first-mark"));
  index = make_index();
  use_feed("", "parallelism: 3\n");
  stall("/f?since=first-mark", items.substr(0, items.size() / 2));
  ChildProcess first = start();
  ASSERT_TRUE(eventually([&] { return has(index, 0) && has_stored("first-mark"); })) << first.err();
  first.signal(SIGKILL);
  first.wait();

  feed.serve("/f?since=first-mark", page("second-mark", items));
  feed.serve("/f?since=second-mark", page("second-mark"));
  EXPECT_THAT(run_once(), EndsWithStatus(0));
  EXPECT_EQ(server.documents(index), expected);
  EXPECT_EQ(times_asked("/f"), 1);
}

TEST_F(FeedTest, AKillBeforeTheServerConfirmedKeepsTheOldCursor) {
  FaultProxy proxy{server.url(), hold_after(0)};
  url = proxy.url();
  use_feed();
  serve_once("/f", "first-mark", put(1) + "," + put(2));
  ChildProcess first = start();
  // The wait is logged only after the checkpoint has had its turn to be saved.
  ASSERT_TRUE(eventually([&] { return first.err().contains("has waited"); })) << first.err();
  first.signal(SIGKILL);
  first.wait();
  EXPECT_FALSE(has_stored("first-mark"));

  proxy.set_script({});
  EXPECT_THAT(run_once(), EndsWithStatus(0));
  EXPECT_THAT(server.documents(index), ElementsAre(Key("1"), Key("2")));
  EXPECT_TRUE(has_stored("first-mark"));
}

TEST_F(FeedTest, ATwoGigabyteReplyTakesLittleMemory) {
  constexpr int items = 2000;
  feed.serve("/f?since=end", page("end"));
  feed.on("/f", [](const auto&, HttpConnection& client, const auto&) {
    const std::string note = FeedServer::chunk(std::string(1'000'000, 'x'));
    send_raw(client, FeedServer::chunked_head);
    send_raw(client, FeedServer::chunk(R"({"changes":[)"));
    for (int id = 0; id < items; ++id) {
      send_raw(client, FeedServer::chunk(std::format(R"({{"doc":{{"id":{}}},"note":")", id)));
      send_raw(client, note);
      send_raw(client, FeedServer::chunk(R"("},)"));
    }
    send_raw(client, FeedServer::chunk(put(0) + R"(],"until":"end"})") + FeedServer::chunk(""));
  });
  const ProcessResult result =
      ChildProcess{{FRESHET_COMMAND, "run", "pipeline.yaml", "--once"}, options}.wait(
          std::chrono::seconds{170});
  EXPECT_THAT(result, EndsWithStatus(0));
  EXPECT_EQ(server.count(index), std::size_t{items});
  EXPECT_LT(result.peak_rss_bytes, std::size_t{128} << 20U);
}

TEST_F(FeedTest, BadItemsAreDeadLettersThatRetryReadsAsItems) {
  index = make_index();
  use_feed();
  serve_once("/f", "a", put(1) + R"(,{"id":2,"doc":{"n":"two"}},{"action":"purge","id":1})");
  const ProcessResult result = run_once();
  ASSERT_THAT(result, EndsWithStatus(3));
  EXPECT_EQ(count(result, "dead_letters"), 2U);
  EXPECT_THAT(run_once(), EndsWithStatus(0));

  const std::string file = text(result.out, "dead_letter_file");
  std::string letters = read_file(file);
  letters.replace(letters.find(R"({\"n\":\"two\"})"), 15, R"({\"n\":2})");
  folder.write(file, letters);
  use_feed("delete_actions: [delete, purge]");
  EXPECT_THAT(freshet({"retry", file}).err, HasSubstr("add --overwrite"));
  EXPECT_THAT(server.documents(index), ElementsAre(Key("1"), Pair("2", R"({"n":2})")));
  EXPECT_THAT(freshet({"retry", file, "--overwrite"}), EndsWithStatus(0));
  EXPECT_THAT(server.documents(index), ElementsAre(Key("2")));
}

TEST_F(FeedTest, AnItemThatIsDroppedLosesItsDocumentAndOneThatIsSplitIsIndexed) {
  const std::string transforms =
      "transforms: [{type: filter, keep: n < 5},\n"
      "  {type: lua, script: 'if record.n == 2 then return {{p = 1}, {p = 2}} end return record'}]";
  use_feed("", transforms);
  serve_once("/f", "a", put(1) + "," + put(2) + "," + put(3, 2) + "," + put(1, 9));
  EXPECT_THAT(run_once(), EndsWithStatus(0));
  EXPECT_THAT(server.documents(index), ElementsAre(Key("2"), Key("3#1"), Key("3#2")));

  use_feed("mirror: false", transforms);
  feed.serve("/f?since=a", page("b", put(2, 9)));
  feed.serve("/f?since=b", page("b"));
  EXPECT_EQ(count(run_once(), "skipped"), 1U);
  EXPECT_TRUE(has(index, 2));
}

TEST_F(FeedTest, ABadReplyFailsOnceAndIsWaitedOutOtherwise) {
  feed.serve("/f", "<html>");
  EXPECT_THAT(run_once(), EndsWithStatus(1));
  ChildProcess running = start();
  ASSERT_TRUE(eventually([&] { return running.err().contains("is not JSON"); }));
  serve_once("/f", "a", put(1));
  EXPECT_TRUE(eventually([&] { return has(index, 1); }));
  running.signal(SIGTERM);
  EXPECT_THAT(running.wait(), EndsWithStatus(0));
}

TEST_F(FeedTest, SecretsReachOnlyTheirOwnServer) {
  options.environment["FRESHET_TOKEN"] = "of-the-cluster";
  write_pipeline("type: feed, url: '${SHOP}/hush?key=hush', headers: {X-Key: hush}");
  feed.serve("/hush?key=hush", page("a", R"({"doc":{}})"));
  feed.on("/hush?key=hush&since=a", HttpResponse{.status = 500, .body = "/hush?key=hush"});
  const ProcessResult result = run_once();
  EXPECT_THAT(result, EndsWithStatus(1));
  EXPECT_THAT(result.err + result.out + letters_of(result).at(0), Not(HasSubstr("hush")));
  EXPECT_FALSE(has_stored("hush"));
  EXPECT_EQ(feed.requests()[0].header("X-Key"), "hush");
  EXPECT_EQ(feed.requests()[0].header("Authorization"), std::nullopt);
}

TEST_F(FeedTest, CheckReadsTheFirstItemsAndWritesNothing) {
  stall("/f", put(1));
  EXPECT_THAT(freshet({"check", "pipeline.yaml"}), EndsWithStatus(0));
  EXPECT_FALSE(has(index, 1));
  use_feed("id_field: sku");
  const ProcessResult result = freshet({"check", "pipeline.yaml"});
  EXPECT_THAT(result, EndsWithStatus(1));
  EXPECT_THAT(result.err, HasSubstr(R"("sku" is missing)"));
}

}  // namespace
}  // namespace freshet::testing
