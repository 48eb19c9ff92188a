#include <freshet/operators/http/client.hpp>

#include <atomic>
#include <format>
#include <future>
#include <latch>

#include <gmock/gmock.h>

#include <freshet/operators/http/gzip.hpp>
#include <freshet/tests/support/eventually.hpp>
#include <freshet/tests/support/fault_proxy.hpp>

#include "raw_server.hpp"

namespace freshet::http {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using Kind = HttpError::Kind;
using testing::eventually;
using testing::FaultProxy;
using testing::RawServer;
using Then = RawServer::Then;
namespace fault = testing::fault;

Request get(const std::string& url) { return {.origin = Url::parse(url).origin}; }

Request post(const std::string& url, std::string body) {
  Request request = get(url);
  request.method = HttpMethod::post;
  request.body = std::make_shared<const std::string>(std::move(body));
  return request;
}

/// More than the kernel's buffers take, so it cannot be sent to a peer that does not read.
std::string huge_body() { return std::string(std::size_t{48} << 20U, 'x'); }

std::future<HttpResult> start(Client& client, Request request) {
  std::promise<HttpResult> promise;
  auto future = promise.get_future();
  client.send(std::move(request), [promise = std::move(promise)](HttpResult result) mutable {
    promise.set_value(std::move(result));
  });
  return future;
}

HttpResponse reply_to(Client& client, Request request) {
  HttpResult result = start(client, std::move(request)).get();
  if (!result) throw std::runtime_error{result.error().message};
  return std::move(*result);
}

HttpError error_of(Request request, HttpOptions options = {}) {
  Client client{std::move(options)};
  const HttpResult result = start(client, std::move(request)).get();
  if (result) throw std::runtime_error{std::format("it got HTTP {}", result->status)};
  return result.error();
}

testing::Fault echo(const testing::HttpRequest& request) {
  return fault::Answer{.body = request.plain_body()};
}

TEST(HttpClient, BreaksARequestOffOnceItMayNotBeSent) {
  const FaultProxy server{echo};
  Request request = post(server.url(), huge_body());
  request.may_send = [asked = 0] mutable { return ++asked == 1; };
  EXPECT_THAT(error_of(std::move(request)).message, HasSubstr("withdrawn"));
  EXPECT_EQ(server.request_count(), 0U);
}

TEST(HttpClient, KeepsOneConnectionAndDeliversBodiesOfEverySize) {
  const FaultProxy server{echo};
  Client client;
  for (const std::size_t size : {0UZ, 1UZ, 65'536UZ, 8'000'001UZ}) {
    std::string body;
    for (std::size_t n = 0; body.size() < size; ++n) body += std::to_string(n);
    body.resize(size);
    EXPECT_TRUE(reply_to(client, post(server.url(), body)).body == body) << size;
  }
  EXPECT_EQ(server.connection_count(), 1U);
}

TEST(HttpClient, GivesEachConcurrentRequestItsOwnReply) {
  const FaultProxy server{echo};
  Client client;
  std::vector<std::jthread> senders;
  senders.reserve(4);
  for (int sender = 0; sender < 4; ++sender) {
    senders.emplace_back([&, sender] {
      for (int n = 0; n < 50; ++n) {
        const std::string body = std::format("{}/{}", sender, n);
        EXPECT_EQ(reply_to(client, post(server.url(), body)).body, body);
      }
    });
  }
}

TEST(HttpClient, LetsGoOfTheBodyBeforeTheCallback) {
  const FaultProxy server{echo};
  Request request = post(server.url(), "body");
  const std::weak_ptr body = request.body;
  std::promise<bool> expired;
  Client client;
  client.send(std::move(request), [&](const HttpResult&) { expired.set_value(body.expired()); });
  EXPECT_TRUE(expired.get_future().get());
}

TEST(HttpClient, NoticesThatAnIdleConnectionHasDied) {
  const RawServer server{"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", Then::close};
  Client client;
  for (std::size_t n = 1; n <= 3; ++n) {
    EXPECT_EQ(reply_to(client, get(server.url())).status, 200);
    ASSERT_TRUE(eventually([&] { return server.served() == n; }));
  }
}

TEST(HttpClient, ReportsAReplyThatArrivesMidUploadAndThenReconnects) {
  for (const int status : {401, 413}) {
    for (const Then then : {Then::close, Then::stay_silent}) {
      const RawServer server{std::format("HTTP/1.1 {} No\r\nContent-Length: 0\r\n\r\n", status),
                             then};
      Client client;
      EXPECT_EQ(reply_to(client, post(server.url(), huge_body())).status, status);
      EXPECT_EQ(reply_to(client, get(server.url())).status, status);
      EXPECT_TRUE(eventually([&] { return server.served() == 2; }));
    }
  }
}

TEST(HttpClient, GivesUpOnASilentPeerWhileWritingAndWhileReading) {
  const RawServer mute{"", Then::stay_silent};
  const RawServer stalled{"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf", Then::stay_silent};
  for (Request request : {get(mute.url()), post(mute.url(), huge_body()), get(stalled.url())}) {
    request.timeout = 100ms;
    const HttpError error = error_of(request);
    EXPECT_EQ(error.kind, Kind::timeout);
    EXPECT_TRUE(error.may_have_landed);
    EXPECT_EQ(error.message, request.origin.display() + ": timed out after 100ms");
  }
}

TEST(HttpClient, GivesUpOnASilentTlsHandshake) {
  const RawServer mute{"", Then::stay_silent};
  Request request = get(mute.url());
  request.origin.tls = true;
  const HttpError error = error_of(request, {.connect_timeout = 100ms});
  EXPECT_THAT(error.message, HasSubstr("timed out"));
  EXPECT_FALSE(error.may_have_landed);
}

TEST(HttpClient, KnowsThatNothingReachedAClosedPort) {
  const testing::ReservedPort closed;
  const HttpError error = error_of(get(closed.url()));
  EXPECT_EQ(error.kind, Kind::unreachable);
  EXPECT_FALSE(error.may_have_landed);
  EXPECT_EQ(error.message, closed.url() + ": cannot connect: Connection refused");
}

TEST(HttpClient, ReadsEveryFramingOfAReply) {
  for (const char* reply :
       {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\no\r\n1\r\nk\r\n0\r\n\r\n",
        "HTTP/1.0 200 OK\r\n\r\nok",
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"}) {
    const RawServer server{reply, Then::close};
    Client client;
    EXPECT_EQ(reply_to(client, get(server.url())).body, "ok") << reply;
  }
}

TEST(HttpClient, ExpectsNoBodyAfterHead) {
  const RawServer server{"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n", Then::stay_silent};
  Request request = get(server.url());
  request.method = HttpMethod::head;
  Client client;
  EXPECT_EQ(reply_to(client, request).status, 200);
}

TEST(HttpClient, NeverTakesPartOfAReplyForTheWhole) {
  for (const char* reply : {"", "HTTP/1.1 200 OK\r\nContent-", "HTTP/1.1 100 Continue\r\n\r\n",
                            "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf",
                            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\no\r\n"}) {
    const RawServer server{reply, Then::close};
    const HttpError error = error_of(get(server.url()));
    EXPECT_EQ(error.kind, Kind::connection_lost) << reply;
    EXPECT_TRUE(error.may_have_landed);
  }
}

TEST(HttpClient, QuotesAPeerThatSpeaksAnotherProtocol) {
  const RawServer server{"SSH-2.0\x1b\r\n", Then::stay_silent};
  const HttpError error = error_of(get(server.url()));
  EXPECT_EQ(error.kind, Kind::not_http);
  EXPECT_THAT(error.message, HasSubstr(R"("SSH-2.0\x1)"));
}

std::string gzip_reply(const std::string& body) {
  return std::format("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: {}\r\n\r\n{}",
                     body.size(), body);
}

TEST(HttpClient, RefusesAReplyOverTheLimitHoweverItIsSent) {
  const std::string body(1001, 'x');
  for (const std::string& reply :
       {"HTTP/1.1 200 OK\r\nContent-Length: 1001\r\n\r\n" + body, "HTTP/1.0 200 OK\r\n\r\n" + body,
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3e9\r\n" + body + "\r\n0\r\n\r\n",
        gzip_reply(gzip(body))}) {
    const RawServer server{reply, Then::close};
    EXPECT_EQ(error_of(get(server.url()), {.max_reply_bytes = 1000}).kind, Kind::reply_too_large);
    Client roomy{{.max_reply_bytes = 1001}};
    EXPECT_EQ(reply_to(roomy, get(server.url())).body, body);
  }
}

TEST(HttpClient, RefusesEndlessLinesAndBrokenGzip) {
  const std::string endless(200'000, '0');
  for (const std::string& reply :
       {"HTTP/1.1 200 OK\r\nName: " + endless,
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + endless,
        gzip_reply(gzip("some text").substr(0, 20))}) {
    const RawServer server{reply, Then::stay_silent};
    EXPECT_EQ(error_of(get(server.url())).kind, Kind::not_http);
  }
}

TEST(HttpClient, CompressesOnlyWhenAsked) {
  const FaultProxy server{echo};
  const std::string body(300'000, 'x');
  for (const bool compress : {false, true}) {
    Client client{compress ? HttpOptions{.gzip = true} : HttpOptions{}};
    EXPECT_TRUE(reply_to(client, post(server.url(), body)).body == body);
    EXPECT_EQ(server.requests().back().body.size() < body.size(), compress);
  }
}

TEST(HttpClient, FollowsNoRedirect) {
  const FaultProxy elsewhere{echo};
  const FaultProxy server{[&](const auto&) {
    return fault::Answer{.status = 307, .headers = {{"Location", elsewhere.url()}}};
  }};
  Client client;
  EXPECT_EQ(reply_to(client, get(server.url())).status, 307);
  EXPECT_EQ(elsewhere.connection_count(), 0U);
}

TEST(HttpClient, BlanksCredentialsThatAnErrorPageQuotes) {
  const FaultProxy server{[](const testing::HttpRequest& request) {
    return fault::Answer{.status = 403, .body = *request.header("Authorization")};
  }};
  Request request = get(server.url());
  request.auth = BearerAuth{Secret::literal("open-sesame")};
  Client client;
  EXPECT_EQ(reply_to(client, request).body, "Bearer ***********");
}

TEST(HttpClient, SendsNothingWhenASecretCannotBeRead) {
  const FaultProxy server{echo};
  Request request = get(server.url());
  request.auth = BearerAuth{Secret::environment("FRESHET_NO_SUCH_VARIABLE")};
  const HttpError error = error_of(request);
  EXPECT_EQ(error.kind, Kind::invalid_request);
  EXPECT_FALSE(error.may_have_landed);
  EXPECT_THAT(error.message, HasSubstr("FRESHET_NO_SUCH_VARIABLE"));
  EXPECT_EQ(server.connection_count(), 0U);
}

Request get_by_name(const FaultProxy& server) {
  return get(std::format("search.test:{}", server.port()));
}

// The server listens on 127.0.0.1 alone, so its port is closed on the other loopback addresses.
TEST(HttpClient, TriesEveryAddressOfAName) {
  const FaultProxy server{echo};
  Client client{{.resolver = [](const std::string&) {
    return std::vector<std::string>{"127.0.0.2", "127.0.0.3", "127.0.0.1"};
  }}};
  EXPECT_EQ(reply_to(client, get_by_name(server)).status, 200);
  EXPECT_EQ(server.requests().at(0).header("Host"), std::format("search.test:{}", server.port()));
}

TEST(HttpClient, AsksTheSystemForAName) {
  const FaultProxy server{echo};
  Client client;
  EXPECT_EQ(reply_to(client, get(std::format("localhost:{}", server.port()))).status, 200);
}

TEST(HttpClient, FollowsANameWhoseAddressChangesOnceItsConnectionIsOld) {
  const FaultProxy server{echo};
  std::atomic<const char*> address = "127.0.0.1";
  Client client{{.max_connection_age = 50ms, .resolver = [&](const std::string&) {
                   return std::vector<std::string>{address.load()};
                 }}};
  EXPECT_EQ(reply_to(client, get_by_name(server)).status, 200);
  address = "127.0.0.2";
  EXPECT_TRUE(eventually([&] { return !start(client, get_by_name(server)).get(); }));
  address = "127.0.0.1";
  EXPECT_EQ(reply_to(client, get_by_name(server)).status, 200);
}

TEST(HttpClient, WaitsForAStuckResolverOnlyUntilTheDeadline) {
  const auto released = std::make_shared<std::latch>(1);
  const HttpError error =
      error_of(get("search.test"), {.connect_timeout = 50ms, .resolver = [=](const std::string&) {
                                      released->wait();
                                      return std::vector<std::string>{};
                                    }});
  released->count_down();
  EXPECT_EQ(error.kind, Kind::unreachable);
  EXPECT_THAT(error.message, HasSubstr("cannot look up the name: no answer within 50ms"));
}

TEST(HttpClient, AbandonsRequestsInFlightWhenDestroyed) {
  const RawServer mute{"", Then::stay_silent};
  const auto calls = std::make_shared<int>(0);
  {
    Client client;
    for (Request request : {get(mute.url()), post(mute.url(), huge_body())}) {
      request.timeout = std::chrono::milliseconds::max();
      client.send(request, [calls](const HttpResult&) { ++*calls; });
    }
    ASSERT_TRUE(eventually([&] { return mute.served() == 2; }));
  }
  EXPECT_EQ(*calls, 0);
  EXPECT_EQ(calls.use_count(), 1);
}

}  // namespace
}  // namespace freshet::http
