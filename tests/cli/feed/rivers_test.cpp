#include <freshet/tests/cli/feed/feed_command_test.hpp>

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;

class RiversTest : public FeedCommandTest {
 protected:
  RiversTest() { use_rivers(); }

  void use_rivers(std::string_view more = {}) {
    write_pipeline(
        std::format("type: rivers, definitions: {}, origins: '${{SHOP}}', "
                    "indices: '{}-shop-*', every: 200ms, refresh: 200ms, {}",
                    definitions, prefix, more));
  }

  [[nodiscard]] std::string shop(std::string_view name) const {
    return std::format("{}-shop-{}", prefix, name);
  }
  void put_river(std::string_view name, std::string document) {
    server.must("PUT", std::format("/{}/_doc/{}", definitions, name), std::move(document));
  }
  /// From /NAME to `shop(name)`.
  void define(std::string_view name, std::string_view more = {}) {
    put_river(name, std::format(R"({{{}"url":"{}/{}","index":"{}"}})", more, feed.url(), name,
                                shop(name)));
  }
  void block_writes(const std::string& target, bool blocked) {
    server.must("PUT", std::format("/{}/_settings", target),
                std::format(R"({{"index.blocks.write":{}}})", blocked));
  }
  /// Gives the river "clock" time for some more polls.
  void let_polls_pass() {
    const auto before = times_asked("/clock?since=a");
    ASSERT_TRUE(eventually([&] { return times_asked("/clock?since=a") > before + 2; }));
  }

  std::string prefix = server.unique_name();
  std::string definitions = prefix + "-rivers";
};

TEST_F(RiversTest, TheExamplesRun) {
  const std::string changes = read_file(EXAMPLES "/feed/changes.json");
  feed.serve("/books", changes);
  feed.serve("/books?since=2031-05-01T08%3A00%3A00Z", changes);
  define("books", R"("document":"book","id_field":"isbn",)");
  options.environment["PREFIX"] = prefix;
  EXPECT_THAT(freshet({"run", EXAMPLES "/rivers/pipeline.yaml", "--once"}), EndsWithStatus(0));
  EXPECT_EQ(server.count(shop("books")), 2U);

  server.must("DELETE", "/" + shop("books"));
  const ProcessResult result = run_process({RIVERS_EXAMPLE, url, feed.url(), prefix}, {}, options);
  EXPECT_THAT(result, EndsWithStatus(0));
  EXPECT_EQ(result.out, "books: caught up\n");
  EXPECT_EQ(server.count(shop("books")), 2U);
}

TEST_F(RiversTest, AreAddedPausedChangedAndRemovedWithoutARestart) {
  serve_once("/clock", "a", put(1));
  serve_once("/toys", "b", put(1));
  ChildProcess running = start();
  const auto logs = [&](std::string_view words) {
    return eventually([&] { return running.err().contains(words); });
  };
  ASSERT_TRUE(logs("there is no index"));
  define("clock");
  define("toys");
  ASSERT_TRUE(eventually([&] { return times_asked("/toys?since=b") > 0; })) << running.err();

  define("toys", R"("active":false,)");
  ASSERT_TRUE(logs(R"("toys" is paused)"));
  let_polls_pass();
  feed.serve("/toys?since=b", R"({"until":"b","changes":[{"id":2,"toy":{}},)" + drop(1) + "]}");
  const auto polls = times_asked("/toys?since=b");
  let_polls_pass();
  EXPECT_EQ(times_asked("/toys?since=b"), polls);

  define("toys", R"("document":"toy",)");
  ASSERT_TRUE(eventually([&] { return has(shop("toys"), 2) && !has(shop("toys"), 1); }));
  EXPECT_EQ(times_asked("/toys"), 1);

  server.must("DELETE", std::format("/{}/_doc/toys", definitions));
  ASSERT_TRUE(logs(R"("toys" is removed)"));
  let_polls_pass();
  const auto last = times_asked("/toys?since=b");
  let_polls_pass();
  EXPECT_EQ(times_asked("/toys?since=b"), last);
  running.signal(SIGTERM);
  EXPECT_THAT(running.wait(), EndsWithStatus(0));
}

TEST_F(RiversTest, ASlowBrokenOrUnwritableOneStopsNoOther) {
  use_rivers("concurrency: 1");
  stall("/a-slow", put(1));
  feed.serve("/b-broken", "<html>");
  serve_once("/c-blocked", "a", put(1));
  serve_once("/clock", "a", put(1));
  server.must("PUT", "/" + shop("c-blocked"));
  block_writes(shop("c-blocked"), true);
  for (const char* name : {"a-slow", "b-broken", "c-blocked", "clock"}) define(name);
  put_river("wrong", "{}");

  ChildProcess running = start();
  ASSERT_TRUE(eventually([&] { return running.err().contains("cluster_block"); })) << running.err();
  let_polls_pass();
  feed.serve("/clock?since=a", page("a", put(2)));
  EXPECT_TRUE(eventually([&] { return has(shop("clock"), 2); }));
  EXPECT_THAT(running.err(), AllOf(HasSubstr("not JSON"), HasSubstr("it has no url")));

  block_writes(shop("c-blocked"), false);
  EXPECT_TRUE(eventually([&] { return has(shop("c-blocked"), 1); }));
  running.signal(SIGTERM);
  EXPECT_THAT(running.wait(), EndsWithStatus(0));
}

TEST_F(RiversTest, OnceFinishesTheGoodAndNamesTheRest) {
  FeedServer stranger;
  use_rivers("credentials: {origin: '${SHOP}', token: hush-hush}");
  serve_once("/good", "a", put(1) + "," + put(2));
  feed.on("/lured", HttpResponse{.status = 302, .headers = {{"Location", stranger.url("/")}}});
  define("good");
  define("lured");
  put_river("stranger", std::format(R"({{"url":"{}"}})", stranger.url("/")));
  put_river("trespasser",
            std::format(R"({{"url":"{}","index":"{}"}})", feed.url("/good"), checkpoints));
  define("paused", R"("active":false,)");

  const ProcessResult result = run_once();
  EXPECT_THAT(result, EndsWithStatus(1));
  EXPECT_EQ(count(result, "read"), 2U);
  EXPECT_EQ(count(result, "indexed"), 2U);
  EXPECT_THAT(text(result.out, "error"),
              AllOf(HasSubstr("lured"), HasSubstr("stranger"), HasSubstr("trespasser"),
                    Not(HasSubstr("good")), Not(HasSubstr("paused"))));
  EXPECT_EQ(stranger.connections(), 0U);
  EXPECT_EQ(feed.requests()[0].header("Authorization"), "Bearer hush-hush");
  EXPECT_THAT(freshet({"check", "pipeline.yaml"}).err, HasSubstr("not among the origins"));
}

TEST_F(RiversTest, OnceGivesUpOnAnIndexThatTakesNoWrites) {
  use_rivers("write_timeout: 1s");
  serve_once("/blocked", "first-mark", put(1));
  server.must("PUT", "/" + shop("blocked"));
  block_writes(shop("blocked"), true);
  define("blocked");
  const ProcessResult result = run_once();
  EXPECT_THAT(result, EndsWithStatus(1));
  EXPECT_THAT(text(result.out, "error"), HasSubstr("cluster_block"));
  EXPECT_FALSE(has_stored("first-mark"));
}

TEST_F(RiversTest, EachResumesFromItsOwnCursorAfterAKill) {
  serve_once("/done", "done-mark", put(1));
  stall("/midway", put(1));
  define("done");
  define("midway");
  ChildProcess first = start();
  ASSERT_TRUE(eventually(
      [&] { return times_asked("/done?since=done-mark") > 0 && has(shop("midway"), 1); }));
  first.signal(SIGKILL);
  first.wait();

  serve_once("/midway", "b", put(1) + "," + put(2));
  EXPECT_THAT(run_once(), EndsWithStatus(0));
  EXPECT_EQ(times_asked("/done"), 1);
  EXPECT_THAT(server.documents(shop("midway")), ElementsAre(Key("1"), Key("2")));
}

TEST_F(RiversTest, ASecondProcessTakesOver) {
  serve_once("/clock", "a", put(1));
  define("clock");
  ChildProcess first = start();
  let_polls_pass();
  const ChildProcess second = start();
  EXPECT_THAT(first.wait(), EndsWithStatus(1));
  let_polls_pass();
}

TEST_F(RiversTest, MoreDefinitionsThanOnePageAreAllRead) {
  std::string bulk;
  for (int n = 0; n < 1200; ++n) bulk += "{\"index\":{}}\n{\"active\":false}\n";
  server.must("POST", std::format("/{}/_bulk", definitions), bulk);
  serve_once("/last", "a", put(1));
  define("last");
  EXPECT_EQ(count(run_once(), "indexed"), 1U);
}

TEST_F(RiversTest, LettersAreRetriedIntoTheirRiversIndex) {
  serve_once("/toys", "a", R"({"action":"add","doc":{"id":1}})");
  define("toys");
  const ProcessResult result = run_once();
  ASSERT_THAT(result, EndsWithStatus(3));
  define("toys", R"("index_actions":"add",)");
  EXPECT_THAT(freshet({"retry", text(result.out, "dead_letter_file")}), EndsWithStatus(0));
  EXPECT_TRUE(has(shop("toys"), 1));
}

}  // namespace
}  // namespace freshet::testing
