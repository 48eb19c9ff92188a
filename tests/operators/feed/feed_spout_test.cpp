#include <freshet/operators/feed/feed_spout.hpp>

#include <atomic>
#include <future>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/operators/http/gzip.hpp>
#include <freshet/operators/schedule/scheduled_spout.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/tests/operators/elasticsearch/nginx.hpp>
#include <freshet/tests/operators/feed/feed_server.hpp>
#include <freshet/tests/support/eventually.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class FeedSpoutTest : public ::testing::Test {
 protected:
  void TearDown() override { stop.request_stop(); }

  Report poll() {
    TopologyBuilder builder;
    if (schedule) {
      builder.spout<ScheduledSpout>("feed", *schedule, [this](std::chrono::sys_seconds) {
        return std::make_unique<FeedSpout>(options);
      });
    } else {
      builder.spout<FeedSpout>("feed", options);
    }
    const auto collect = [this](const Tuple& record) {
      if (refusing) throw Unavailable{"refusing"};
      const std::scoped_lock lock{mutex};
      ids += std::format("{}{} ", record["action"].is_null() ? "" : "-", record["id"].as_text());
    };
    builder.bolt("collect", collect).from("feed");
    const auto watch = [this](const Report& report) {
      const std::scoped_lock lock{mutex};
      latest = report;
    };
    return run(builder.build("test"), {.state_dir = folder.path(),
                                       .stop = stop.get_token(),
                                       .handle_signals = false,
                                       .on_progress = watch});
  }

  void follow() {
    options.poll = Poll::forever;
    options.every = 20ms;
    running = std::async(std::launch::async, [this] { return poll(); });
  }

  /// The first run is due at once, and another with each `++hour`.
  void run_hourly() {
    schedule = ScheduleOptions{
        .cron = Cron{"@hourly"}, .clock = [this, started = false] mutable {
          return std::chrono::sys_seconds{std::exchange(started, true) ? hour.load() * 1h : 0h};
        }};
    running = std::async(std::launch::async, [this] { return poll(); });
  }
  bool has_run(std::uint64_t times) {
    return comes_to([&](const Report& now) { return now.total("runs") == times; });
  }

  std::string seen() {
    const std::scoped_lock lock{mutex};
    return ids;
  }
  bool comes_to(const std::function<bool(const Report&)>& holds) {
    return eventually([&] {
      const std::scoped_lock lock{mutex};
      return !latest.components.empty() && holds(latest);
    });
  }
  bool waits_for(std::string_view reason) {
    return comes_to([&](const Report& now) { return now.components[0].waiting.contains(reason); });
  }

  /// What a new run asks for first, which shows the stored cursor.
  std::string next_request() {
    const std::size_t before = feed.targets().size();
    poll();
    return feed.targets().at(before);
  }

  /// Gives the responses in turn, and the last one from then on.
  void in_turn(const std::string& target, std::vector<HttpResponse> responses) {
    feed.on(target, [responses = std::move(responses), turn = std::make_shared<std::size_t>()](
                        const auto& request, auto& client, const auto&) {
      client.reply(request, responses[std::min((*turn)++, responses.size() - 1)]);
    });
  }

  static HttpResponse redirect(std::string location) {
    return {.status = 302, .headers = {{"Location", std::move(location)}}};
  }

  FeedServer feed;
  TempDir folder;
  FeedOptions options{
      .url = feed.url("/f"),
      .since_parameter = "since",
      .layout = {.items = "changes", .document = "doc", .cursor = "until", .next = "next"},
      .poll = Poll::one_round};
  std::optional<ScheduleOptions> schedule;
  std::atomic<int> hour = 1;
  std::mutex mutex;
  std::string ids;
  Report latest;
  std::atomic<bool> refusing = false;
  std::stop_source stop;
  std::future<Report> running;
};

TEST_F(FeedSpoutTest, TheCursorIsOpaqueTextThatTheNextRunSendsBack) {
  options.url += "?since=0&shop=a%20b";
  feed.serve("/f?since=0&shop=a%20b", page("a b&c=+/é", put(1) + "," + drop(2)));
  EXPECT_EQ(poll().error, "");
  EXPECT_EQ(seen(), "1 -2 ");
  EXPECT_EQ(next_request(), "/f?shop=a%20b&since=a%20b%26c%3D%2B%2F%C3%A9");

  options.url = feed.url("/another");
  EXPECT_EQ(next_request(), "/another");
}

TEST_F(FeedSpoutTest, EachScheduledRunGoesOnFromTheLastAndWaitsOutAFailure) {
  in_turn("/f", {{.status = 503}, {.body = page("a", put(1))}});
  feed.serve("/f?since=a", page("b", put(2)));
  run_hourly();
  ASSERT_TRUE(has_run(1));
  ++hour;
  ASSERT_TRUE(has_run(2));
  ++hour;
  ASSERT_TRUE(waits_for("HTTP 404"));
  feed.serve("/f?since=b", page("c", drop(1)));
  ASSERT_TRUE(has_run(3));
  EXPECT_EQ(seen(), "1 2 -1 ");
  EXPECT_TRUE(comes_to([](const Report& now) { return now.components[0].waiting.empty(); }));
}

TEST_F(FeedSpoutTest, AMistakeEndsAScheduleAtItsFirstRun) {
  run_hourly();
  EXPECT_THAT(running.get().error, HasSubstr("check the url"));
}

TEST_F(FeedSpoutTest, ItemsFlowWhileTheReplyIsOpenAndAStopKeepsTheCursor) {
  feed.on("/f", [](const auto&, HttpConnection& client, const auto&) {
    send_raw(client, FeedServer::chunked_head);
    send_raw(client, FeedServer::chunk(R"({"until":"a","changes":[)" + put(1) + "," + drop(2)));
    client.wait_for_close();
  });
  follow();
  ASSERT_TRUE(eventually([&] { return seen() == "1 -2 "; }));
  stop.request_stop();
  EXPECT_EQ(running.get().outcome, Report::Outcome::stopped);

  stop = {};
  options.poll = Poll::one_round;
  feed.serve("/f", page("a"));
  EXPECT_EQ(next_request(), "/f");
}

TEST_F(FeedSpoutTest, ACutOffBodyNeverMovesTheCursor) {
  const std::string body = page("a", put(1));
  const std::string packed = http::gzip(body);
  for (const std::string& bytes :
       {"HTTP/1.1 200 OK\r\nContent-Length: 900000000000000\r\n\r\n" + body,
        std::string{FeedServer::chunked_head} + FeedServer::chunk(body),
        "HTTP/1.0 200 OK\r\n\r\n" + body.substr(0, body.size() - 1),
        "HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\n\r\n" +
            packed.substr(0, packed.size() - 4)}) {
    feed.break_off("/f", bytes);
    const Report report = poll();
    EXPECT_EQ(report.exit_status(), 1);
    EXPECT_THAT(report.error, HasSubstr(" cut "));
    EXPECT_EQ(next_request(), "/f");
  }
}

TEST_F(FeedSpoutTest, ABadReplyIsAFailureThatQuotesNoSecret) {
  options.url = feed.url("/hook/s3cret?key=s3cret");
  for (const auto& [response, cause] : std::vector<std::pair<HttpResponse, std::string>>{
           {{.body = "<p>/hook/s3cret</p>"}, "not JSON"},
           {{.body = R"({"changes":[],"error":"s3cret"})"}, R"(no "until")"},
           {{.status = 500, .body = "s3cret"}, "HTTP 500"},
           {{.status = 206, .body = page("a")}, "HTTP 206"},
           {{.headers = {{"Content-Encoding", "br"}}}, "only gzip"},
           {redirect("?key=s3cret"), "redirects more than 10"},
           {redirect("file:///s3cret"), "no http or https URL"}}) {
    feed.on("/hook/s3cret?key=s3cret", response);
    EXPECT_THAT(poll().error,
                AllOf(HasSubstr(cause), HasSubstr(feed.url()), Not(HasSubstr("s3cret"))));
  }
}

TEST_F(FeedSpoutTest, ASilentServerTimesOut) {
  options.timeout = 200ms;
  for (const std::string_view start : {std::string_view{}, FeedServer::chunked_head}) {
    feed.on("/f", [=](const auto&, HttpConnection& client, const auto&) {
      send_raw(client, start);
      client.wait_for_close();
    });
    EXPECT_THAT(poll().error, HasSubstr("timed out after 200ms"));
  }
}

TEST_F(FeedSpoutTest, ReadsGzipAndPagesOverOneConnection) {
  options.layout.next.clear();
  feed.on("/f", HttpResponse{.headers = {{"Content-Encoding", "gzip"},
                                         {"Link", R"(</f?p=9>; rel="last", </f?p=2>; rel="next")"}},
                             .body = http::gzip(page("a", put(1)))});
  feed.on("/f?p=2", redirect("pages/2"));
  feed.serve("/pages/2", "\xef\xbb\xbf" + page("b", put(2)));
  EXPECT_EQ(poll().error, "");
  EXPECT_EQ(seen(), "1 2 ");
  EXPECT_EQ(feed.requests()[0].header("Accept-Encoding"), "gzip");
  EXPECT_EQ(feed.connections(), 1U);
  EXPECT_EQ(next_request(), "/f?since=b");
}

TEST_F(FeedSpoutTest, APageThatFailsKeepsTheCursorOfTheWholeRound) {
  feed.serve("/f", page("a", put(1), "/2"));
  for (const HttpResponse& second :
       {HttpResponse{.status = 500}, {.body = R"({"error":"busy"})"}}) {
    feed.on("/2", second);
    EXPECT_THAT(poll().error, HasSubstr("page 2"));
    EXPECT_EQ(next_request(), "/f");
  }
  feed.serve("/2", page("b", put(2)));
  options.layout.cursor_from = CursorFrom::first_page;
  EXPECT_EQ(poll().error, "");
  EXPECT_EQ(next_request(), "/f?since=a");
}

TEST_F(FeedSpoutTest, AMissingNullEmptyOrRepeatedLinkEndsTheRound) {
  options.since_parameter = options.layout.cursor = "";
  for (const char* link :
       {"", R"(,"next":null)", R"(,"next":"")", R"(,"next":"/2")", R"(,"next":"f#top")"}) {
    feed.serve("/f", page("a", put(1), feed.url("/2")));
    feed.serve("/2", std::format(R"({{"changes":[{}]{}}})", put(2), link));
    ids.clear();
    EXPECT_EQ(poll().error, "");
    EXPECT_EQ(seen(), "1 2 ") << link;
  }
  EXPECT_EQ(feed.targets().size(), 10U);
}

TEST_F(FeedSpoutTest, LinksThatNeverEndAreAFailure) {
  std::atomic<int> count = 0;
  std::atomic<bool> has_items = true;
  const HttpServer endless{[&](const auto& request, auto& client, const auto&) {
    client.reply(request,
                 {.body = page("a", has_items ? put(1) : "", std::format("/{}", ++count))});
  }};
  options.url = endless.port().url();
  options.max_pages = 20;
  EXPECT_THAT(poll().error, HasSubstr("past the 20 of max_pages"));
  EXPECT_EQ(count, 20);
  has_items = false;
  options.max_pages = 100'000;
  EXPECT_THAT(poll().error, HasSubstr("1000 pages without items"));
}

TEST_F(FeedSpoutTest, ANewestFirstFeedResumesFromItsHighestItem) {
  options.layout.cursor = "n";
  options.layout.cursor_from = CursorFrom::highest_item;
  feed.serve("/f", page("", put(1, 30) + "," + put(2, 20), "/2"));
  feed.serve("/2", page("", put(3, 9)));
  feed.serve("/f?since=30", page("", put(3, 9)));
  EXPECT_EQ(poll().error, "");
  EXPECT_EQ(next_request(), "/f?since=30");
  EXPECT_EQ(next_request(), "/f?since=30");
}

TEST_F(FeedSpoutTest, WaitsAsLongAsTheServerAsksAndRepeatsOnlyThatPage) {
  feed.serve("/f", page("a", put(1), "/2"));
  in_turn("/2", {{.status = 429, .headers = {{"Retry-After", "1"}}}, {.body = page("b", put(2))}});
  const Report report = poll();
  EXPECT_EQ(report.error, "");
  EXPECT_GE(report.elapsed, 1s);
  EXPECT_THAT(feed.targets(), ElementsAre("/f", "/2", "/2"));
}

TEST_F(FeedSpoutTest, AWaitIsCappedVisibleAndEndsWithTheRun) {
  feed.on("/f", HttpResponse{.status = 503, .headers = {{"Retry-After", "86400"}}});
  options.max_retry_after = 10ms;
  EXPECT_THAT(poll().error, HasSubstr("HTTP 503"));
  EXPECT_EQ(feed.targets().size(), 6U);

  options.max_retry_after = 10min;
  follow();
  EXPECT_TRUE(waits_for("left alone for 600 s"));
  stop.request_stop();
  EXPECT_EQ(running.get().outcome, Report::Outcome::stopped);
  EXPECT_EQ(feed.targets().size(), 7U);
}

TEST_F(FeedSpoutTest, CredentialsStayWithTheirOrigin) {
  FeedServer other;
  options.url += "?key=secret";
  options.auth = BearerAuth{Secret::literal("secret")};
  options.http.headers = {{"X-Key", Secret::literal("secret")}};
  feed.on("/f?key=secret", redirect(other.url("/1")));
  other.serve("/1", page("a", put(1), feed.url("/2")));
  feed.serve("/2", page("a", put(2), other.url("/3")));
  other.serve("/3", page("a", put(3)));

  options.origins = {Url::parse(feed.url()).origin};
  EXPECT_THAT(poll().error, HasSubstr("not among the origins"));
  EXPECT_EQ(other.connections(), 0U);
  options.origins.clear();
  EXPECT_EQ(poll().error, "");
  EXPECT_EQ(seen(), "1 2 3 ");
  for (const HttpRequest& request : feed.requests()) {
    EXPECT_EQ(request.header("Authorization"), "Bearer secret");
    EXPECT_EQ(request.header("X-Key"), "secret");
  }
  for (const HttpRequest& request : other.requests()) {
    EXPECT_THAT(std::format("{} {}", request.target, request.headers), Not(HasSubstr("secret")));
  }
}

TEST_F(FeedSpoutTest, VerifiesTlsAndNeverLeavesIt) {
  Authority authority;
  const Nginx secure{feed.url(), "", authority.issue("IP:127.0.0.1")};
  options.url = secure.url() + "/f";
  feed.serve("/f", page("a", put(1), feed.url("/2")));
  EXPECT_THAT(poll().error, HasSubstr("certificate"));
  options.http.tls.ca_file = authority.certificate();
  EXPECT_THAT(poll().error, HasSubstr("not encrypted"));
  EXPECT_EQ(seen(), "1 ");
}

TEST_F(FeedSpoutTest, CatchingUpEndsWithARoundThatBringsNothingNew) {
  options.poll = Poll::until_caught_up;
  options.every = 24h;
  feed.serve("/f", page("a", put(1)));
  feed.serve("/f?since=a", page("b", put(2)));
  feed.serve("/f?since=b", R"({"until":"c"})");
  EXPECT_EQ(poll().error, "");
  EXPECT_EQ(seen(), "1 2 ");

  feed.serve("/f?since=c", page("d", put(3)));
  feed.serve("/f?since=d", page("e", put(3)));  // as if it ignored the cursor
  EXPECT_EQ(poll().error, "");
  feed.serve("/f?since=e", page("f", put(4)));
  feed.serve("/f?since=f", page("e", put(5)));  // in circles
  EXPECT_EQ(poll().error, "");
  feed.on("/f?since=e", HttpResponse{.status = 204});
  EXPECT_EQ(poll().error, "");
  EXPECT_EQ(feed.targets().size(), 8U);
}

TEST_F(FeedSpoutTest, AFailureIsRetriedWithAVisibleReason) {
  feed.serve("/f", page("a", put(1)));
  feed.on("/f?since=a", HttpResponse{.status = 401});
  follow();
  ASSERT_TRUE(waits_for("HTTP 401"));
  feed.serve("/f?since=a", page("b", put(2)));
  feed.serve("/f?since=b", page("b"));
  EXPECT_TRUE(comes_to([](const Report& now) { return now.components[0].waiting.empty(); }));
  EXPECT_TRUE(eventually([&] { return seen() == "1 2 "; }));
}

TEST_F(FeedSpoutTest, RefusedCredentialsAtTheStartEndTheRun) {
  feed.on("/f", HttpResponse{.status = 401});
  follow();
  EXPECT_THAT(running.get().error, HasSubstr("check the credentials"));
}

TEST_F(FeedSpoutTest, TheNewCursorIsNotUsedBeforeItsItemsAreAcked) {
  feed.serve("/f", page("a", put(1)));
  feed.serve("/f?since=a", page("a"));
  refusing = true;
  follow();
  ASSERT_TRUE(comes_to([](const Report& now) { return now.total("rewinds") > 2; }));
  EXPECT_THAT(feed.targets(), ElementsAre("/f"));
  refusing = false;
  EXPECT_TRUE(eventually([&] { return feed.targets().back() == "/f?since=a"; }));
}

}  // namespace
}  // namespace freshet::testing
