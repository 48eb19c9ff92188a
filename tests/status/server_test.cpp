// Whom the status server answers, and what it keeps to itself.

#include <array>
#include <deque>
#include <format>
#include <vector>

#include <gmock/gmock.h>
#include <sys/socket.h>

#include <freshet/runtime/status/access.hpp>
#include <freshet/runtime/status/http_server.hpp>
#include <freshet/runtime/status/shown_text.hpp>
#include <freshet/tests/status/status_client.hpp>
#include <freshet/tests/support/port.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::testing {
namespace {

using runtime::Access;
using runtime::HttpServer;
using runtime::shown_text;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

const std::string token = "sixteen or more: characters";

/// A client that sends any bytes.
class RawClient {
 public:
  explicit RawClient(const StatusServer& server)
      : socket_{connect_to(loopback_port(server.url()))} {}

  /// False once the server has closed the connection.
  bool send(std::string_view bytes) {
    return ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) >= 0;
  }
  /// All that comes until the server closes the connection.
  std::string reply() {
    std::string all;
    std::array<char, 4096> part{};
    for (ssize_t size = 0; (size = ::recv(socket_.get(), part.data(), part.size(), 0)) > 0;) {
      all.append(part.data(), static_cast<std::size_t>(size));
    }
    return all;
  }

 private:
  Descriptor socket_;
};

std::string reply_to(const StatusServer& server, std::string_view request) {
  RawClient client{server};
  client.send(request);
  return client.reply();
}

auto refusal(const std::string& words) { return ThrowsMessage<ConfigError>(HasSubstr(words)); }

TEST(StatusAccess, ABarePortMeansLoopback) {
  for (const char* address : {"9600", ":9600", "localhost:9600"}) {
    const Access access{{.address = address}};
    EXPECT_EQ(access.host(), "127.0.0.1");
    EXPECT_EQ(access.port(), 9600);
  }
  EXPECT_EQ(Access{{.address = "[::1]:9600"}}.host(), "::1");
  for (const char* address : {"", "host", "70000", "::1:9600", "http://localhost:9600", "a b:1"}) {
    EXPECT_THAT([&] { Access{{.address = address}}; }, refusal("PORT or HOST:PORT")) << address;
  }
}

TEST(StatusAccess, AnyOtherAddressNeedsALongToken) {
  for (const char* address : {"0.0.0.0:9600", "[::]:9600", "127.example:9600"}) {
    EXPECT_THAT([&] { Access{{.address = address}}; }, refusal("FRESHET_STATUS_TOKEN")) << address;
    EXPECT_FALSE((Access{{.address = address, .token = token}}.admits("")));
  }
  EXPECT_THAT(
      ([] { Access{{.address = "0.0.0.0:1", .token = "hunter2"}}; }),
      ThrowsMessage<ConfigError>(::testing::AllOf(HasSubstr("16"), Not(HasSubstr("hunter2")))));
  TempDir dir;
  EXPECT_THAT(([&] { Access{{.address = "1", .token_file = dir.write("empty", "\n")}}; }),
              refusal("16"));
  EXPECT_THAT(([&] { Access{{.address = "1", .token_file = dir / "none"}}; }),
              refusal("cannot read"));
}

TEST(StatusServing, AllButTheProbesNeedTheToken) {
  TempDir dir;
  const StatusServer server{{.address = "0", .token_file = dir.write("token", token + "\n")}};
  const auto status_of = [&](const char* path, const std::string& authorization) {
    return get(server.url(), path, {{"Authorization", authorization}}).status;
  };
  for (const char* path : {"/", "/main.js", "/api/status", "/metrics"}) {
    EXPECT_EQ(get(server.url(), path).status, 401) << path;
    EXPECT_EQ(status_of(path, "bearer " + token), 200) << path;
    EXPECT_EQ(status_of(path, "Basic " + to_base64("anyone:" + token)), 200) << path;
  }
  for (const std::string& wrong : {"Bearer " + token + "s", "Bearer " + token.substr(0, 20), token,
                                   std::string{"Bearer"}, std::string{"Basic ???"}}) {
    EXPECT_EQ(status_of("/metrics", wrong), 401) << wrong;
  }
  EXPECT_EQ(get(server.url(), "/healthz").status, 200);
  EXPECT_EQ(get(server.url(), "/readyz").status, 503) << "no run has begun";
}

TEST(StatusServing, AForeignNameIsRefusedAndAProbesAddressIsNot) {
  const StatusServer server{{.address = "0", .hosts = {"Ingest.example"}}};
  const auto reply_for = [&](std::string_view host) {
    return reply_to(server, std::format("GET /api/status HTTP/1.1\r\nHost: {}\r\n\r\n", host));
  };
  for (const char* host : {"LocalHost:1234", "10.1.2.3:9600", "[fd00::1]", "ingest.example:443"}) {
    EXPECT_THAT(reply_for(host), StartsWith("HTTP/1.1 200")) << host;
  }
  for (const char* host : {"evil.example", "127.0.0.1.evil.example:9600", "localhost.evil.example",
                           "localhost:1@evil.example", "[", ":"}) {
    EXPECT_THAT(reply_for(host), StartsWith("HTTP/1.1 403")) << host;
  }
  EXPECT_THAT(reply_for("localhost\r\nHost: evil.example"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(reply_to(server, "GET /healthz HTTP/1.0\r\n\r\n"), StartsWith("HTTP/1.1 200"));
}

TEST(StatusServing, ItIsReadOnlyAndThePageMayLoadNothingFromElsewhere) {
  const StatusServer server{{.address = "0"}};
  EXPECT_EQ(http_call(server.url(), {.method = "DELETE", .target = "/api/status"}).status, 405);
  EXPECT_EQ(get(server.url(), "/../../etc/passwd").status, 404);
  EXPECT_THAT(reply_to(server, "HEAD / HTTP/1.0\r\n\r\n"), ::testing::EndsWith("\r\n\r\n"));
  const std::string policy = get(server.url(), "/?a=b").header("Content-Security-Policy").value();
  EXPECT_THAT(policy, StartsWith("default-src 'none'"));
  EXPECT_THAT(policy, Not(HasSubstr("unsafe")));
}

TEST(StatusServing, OversizedAndMalformedRequestsAreRefused) {
  const StatusServer server{{.address = "0"}};
  const std::string start = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n";
  EXPECT_THAT(reply_to(server, start + "A: " + std::string(HttpServer::largest_request, 'a')),
              StartsWith("HTTP/1.1 431"));
  for (const char* body :
       {"Content-Length: 99999999999", "Content-Length: 5", "Transfer-Encoding: chunked"}) {
    EXPECT_THAT(reply_to(server, start + body + "\r\n\r\n"), StartsWith("HTTP/1.1 413")) << body;
  }
  EXPECT_THAT(reply_to(server, "\x16\x03\x01 hello\r\n\r\n"), StartsWith("HTTP/1.1 400"));
}

TEST(StatusServing, SlowClientsAreCutOffAndKeepNoProbeOut) {
  const StatusServer server{{.address = "0"}};
  std::deque<RawClient> silent;
  while (silent.size() < HttpServer::most_connections + 16) silent.emplace_back(server);
  EXPECT_EQ(get(server.url(), "/healthz").status, 200);

  RawClient dripping{server};
  dripping.send("GET /healthz HTTP/1.1\r\nA: ");
  EXPECT_TRUE(eventually([&] { return !dripping.send("a"); }));
  for (RawClient& client : silent) EXPECT_EQ(client.reply(), "");
}

TEST(StatusServing, APortInUseIsNamedAndIsFreeAtOnceAfterwards) {
  const ReservedPort port;
  {
    const StatusServer first{{.address = port.address()}};
    EXPECT_EQ(get(port.url(), "/healthz").status, 200);
    EXPECT_THAT([&] { StatusServer{{.address = port.address()}}; }, refusal("in use"));
  }
  const StatusServer second{{.address = port.address()}};
  EXPECT_EQ(get(port.url(), "/healthz").status, 200);
}

TEST(ShownText, HidesWhatLooksLikeASecret) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"at https://ann:pw@host:9200/a/_bulk now", "at https://***@host:9200/a/_bulk now"},
      {"postgres://ann:p/w@x@db/shop", "postgres://***@db/shop"},
      {"amqp://ann:p?w@broker", "amqp://***"},
      {"http://host:80/a?to=a@b&key=pw", "http://***"},
      {"https://host/feed.xml?key=pw#x", "https://host/feed.xml?***"},
      {"https://host/private/0123456789abcdef/rss", "https://host/private/***/rss"},
      {R"({"next":"https:\/\/ann:pw@host\/a?k=pw"})", R"({"next":"https:\/\/***@host\/a?***"})"},
      {"host=db password=pw user=ann", "host=db password=*** user=ann"},
      {"PASSWORD = 'p w' user=ann", "PASSWORD = '***' user=ann"},
      {R"({"api_key": "p\"w", "n": 1})", R"({"api_key": "***", "n": 1})"},
      {R"("{\"token\":\"p w\"}")", R"("{\"token\":\"***\"}")"},
      {"Authorization: Basic cHc= was sent", "Authorization: *** was sent"},
      {"with Bearer pw", "with Bearer ***"},
  };
  for (const auto& [text, shown] : cases) EXPECT_EQ(shown_text(text), shown);
}

TEST(ShownText, LeavesOrdinaryTextAlone) {
  for (const char* text :
       {"HTTP 429: the queue is full", "https://social.example/@ann.rss",
        "http://search:9200/orders-2031.01.05/_bulk", "orders.csv:12", "größer"}) {
    EXPECT_EQ(shown_text(text), text);
  }
}

TEST(ShownText, IsPrintableAndNoCutUncoversASecret) {
  EXPECT_EQ(shown_text("a\x1b[2J\n\xff"), R"(a\x1b[2J\x0a\xff)");
  EXPECT_EQ(shown_text("ööö", 3), "ö…");
  const std::string text = "see https://ann:hunter2@host/?key=hunter2 and token=hunter2";
  for (std::size_t limit = 0; limit <= text.size(); ++limit) {
    EXPECT_THAT(shown_text(text, limit), Not(HasSubstr("hu"))) << limit;
  }
}

}  // namespace
}  // namespace freshet::testing
