#include <freshet/operators/elasticsearch/client/es_client.hpp>

#include <format>
#include <future>
#include <thread>

#include <gmock/gmock.h>

#include <freshet/tests/support/eventually.hpp>
#include <freshet/tests/support/fault_proxy.hpp>
#include <freshet/tests/support/port.hpp>
#include <freshet/tests/support/search_server.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using testing::eventually;
using testing::Fault;
using testing::FaultProxy;
using ::testing::HasSubstr;
using testing::ReservedPort;
using ::testing::ThrowsMessage;
namespace fault = testing::fault;

testing::FaultScript always(Fault fault) {
  return [fault = std::move(fault)](const auto&) { return fault; };
}

auto connecting(EsConfig config) {
  return [config = std::move(config)] { return EsClient{config}.connect(); };
}

int status(EsClient& client) { return client.call({}).value().status; }

class EsClientTest : public ::testing::Test {
 protected:
  void SetUp() override {
    log::redirect([this](std::string_view line) { logged += line; });
  }
  void TearDown() override { log::redirect({}); }

  testing::SearchServer server;
  std::string logged;
};

TEST_F(EsClientTest, LearnsWhoTheServerIs) {
  const ServerInfo info = connecting({"freshet-test", {server.address()}})();
  EXPECT_EQ(info.distribution, server.must("GET", "/").contains("opensearch")
                                   ? ServerInfo::Distribution::opensearch
                                   : ServerInfo::Distribution::elasticsearch);
  EXPECT_THAT(server.must("GET", "/"),
              AllOf(HasSubstr('"' + info.cluster_uuid + '"'), HasSubstr('"' + info.version + '"')));
  EXPECT_FALSE(info.serverless);
}

TEST_F(EsClientTest, RefusesTheWrongCluster) {
  EXPECT_THAT(connecting({"production", {server.url()}}),
              ThrowsMessage<ConfigError>(HasSubstr(R"("freshet-test", not "production")")));

  const FaultProxy namesake{always(fault::Answer{
      .body = R"({"cluster_name":"freshet-test","cluster_uuid":"x","version":{"number":"9.0"}})"})};
  EXPECT_THAT(connecting({"freshet-test", {server.url(), namesake.url()}}),
              ThrowsMessage<ConfigError>(HasSubstr("different clusters")));
}

TEST_F(EsClientTest, RecognisesTheTransportPort) {
  EXPECT_THAT(connecting(EsConfig{std::format("127.0.0.1:{}", server.transport_port())}),
              ThrowsMessage<ConfigError>(HasSubstr("is the cluster's transport port")));

  EsConfig unanswered{"search.test:9300"};
  unanswered.options.http.resolver = [](const auto&) { return std::vector<std::string>{}; };
  EXPECT_THAT(connecting(unanswered),
              ThrowsMessage<FatalError>(HasSubstr("9300 is usually the transport port")));
}

TEST_F(EsClientTest, RefusesWhatIsNoSearchServer) {
  const FaultProxy website{always(fault::Answer{.body = "<html>Welcome</html>"})};
  for (const std::string& url : {website.url(), server.url() + '/' + server.create_index()}) {
    EXPECT_THAT(connecting(EsConfig{url}),
                ThrowsMessage<ConfigError>(HasSubstr("not an Elasticsearch or OpenSearch server")));
  }
}

TEST_F(EsClientTest, DoesNotStartUnlessSomeNodeAnswers) {
  const ReservedPort closed;
  const FaultProxy silent{always(fault::Swallow{})};
  EsConfig config{"", {closed.url(), silent.url()}};
  config.options.request_timeout = 100ms;
  EXPECT_THAT(connecting(config),
              ThrowsMessage<FatalError>(AllOf(HasSubstr(closed.url() + ": cannot connect"),
                                              HasSubstr(silent.url() + ": timed out"))));
  EXPECT_EQ(connecting({"", {closed.url(), server.url()}})().cluster_name, "freshet-test");
}

TEST_F(EsClientTest, StartsWithoutTheRightToAskWhoTheServerIs) {
  for (const int refusal : {403, 404}) {
    const FaultProxy proxy{always(fault::Answer{.status = refusal})};
    EXPECT_EQ(connecting({"freshet-test", {proxy.url()}})().distribution,
              ServerInfo::Distribution::unknown);
  }
  EXPECT_THAT(logged, HasSubstr("name cannot be checked"));
}

TEST_F(EsClientTest, WaitsOutABusyServerAtStartUpAndSaysWhy) {
  const FaultProxy proxy{server.url(),
                         [left = std::vector{504, 503, 502, 429}](const auto&) mutable -> Fault {
                           if (left.empty()) return fault::Pass{};
                           fault::Answer answer{.status = left.back()};
                           left.pop_back();
                           return answer;
                         }};
  EXPECT_EQ(connecting(EsConfig{proxy.url()})().cluster_name, "freshet-test");
  EXPECT_THAT(logged, AllOf(HasSubstr("HTTP 429; trying again"), HasSubstr("HTTP 504")));
}

TEST_F(EsClientTest, StopsWaitingWhenAsked) {
  const FaultProxy busy{always(fault::Answer{.status = 503, .headers = {{"Retry-After", "60"}}})};
  const FaultProxy silent{always(fault::Swallow{})};
  std::stop_source stop;
  const std::jthread stopper{[&] {
    EXPECT_TRUE(eventually([&] { return busy.request_count() > 0 && silent.request_count() > 0; }));
    stop.request_stop();
  }};
  auto called = std::async(std::launch::async, [&] {
    return EsClient{EsConfig{silent.url()}}.call({}, stop.get_token());
  });
  EXPECT_THAT([&] { EsClient{EsConfig{busy.url()}}.connect(stop.get_token()); },
              ThrowsMessage<FatalError>(HasSubstr("stopped")));
  const EsResult result = called.get();
  ASSERT_FALSE(result);
  EXPECT_EQ(result.error().kind, HttpError::Kind::cancelled);
  EXPECT_TRUE(result.error().may_have_landed);
}

TEST_F(EsClientTest, MovesOnAtOnceFromANodeThatTheRequestNeverReached) {
  const ReservedPort closed;
  const FaultProxy proxy{server.url()};
  EsClient client{{"", {closed.url(), proxy.url()}}};
  auto body = std::make_shared<const std::string>(R"({"text":"one"})");
  const std::weak_ptr watched = body;
  std::promise<int> outcome;
  client.send({.method = HttpMethod::post, .path = "/_analyze", .body = std::move(body)},
              [&](const EsResult& result) {
                EXPECT_TRUE(watched.expired());
                outcome.set_value(result ? result->status : 0);
              });
  EXPECT_EQ(outcome.get_future().get(), 200);
  EXPECT_EQ(proxy.requests().at(0).body, R"({"text":"one"})");
}

TEST_F(EsClientTest, NeverResendsARequestThatMayHaveLanded) {
  const FaultProxy lossy{server.url(), always(fault::DropReply{})};
  const FaultProxy healthy{server.url()};
  EsClient client{{"", {lossy.url(), healthy.url()}}};
  const EsResult result = client.call({});
  ASSERT_FALSE(result);
  EXPECT_TRUE(result.error().may_have_landed);
  EXPECT_EQ(lossy.request_count(), 1U);
  EXPECT_EQ(healthy.request_count(), 0U);
}

TEST_F(EsClientTest, RestsANodeThatAnswersWithAnErrorPageAndTakesItBack) {
  FaultProxy broken{server.url(), always(fault::bad_gateway())};
  {
    EsClient client{{"", {broken.url(), server.url()}}};
    EXPECT_EQ(status(client), 502);
    EXPECT_EQ(status(client), 200);
    broken.set_script(always(fault::Pass{}));
    EXPECT_TRUE(eventually([&] { return status(client) == 200 && broken.request_count() > 3; }));
  }
  EXPECT_THAT(logged, AllOf(HasSubstr("resting a node: " + broken.url() + ": HTTP 502"),
                            HasSubstr(broken.url() + " answers again")));
}

TEST_F(EsClientTest, GoesStraightToTheNodesThatItSniffed) {
  const FaultProxy seed{server.url()};
  EsClient client{{"freshet-test", {seed.url()}, {{"client.transport.sniff", "true"}}}};
  client.connect();
  const std::size_t at_start = seed.request_count();
  for (int n = 0; n < 4; ++n) EXPECT_EQ(status(client), 200);
  EXPECT_EQ(seed.request_count(), at_start);
}

TEST_F(EsClientTest, SniffsAgainThroughItsSeedWhenTheSniffedNodeIsGone) {
  const ReservedPort gone;
  const FaultProxy joined{server.url()};
  const auto publishing = [](const std::string& address) -> testing::FaultScript {
    return [=](const testing::HttpRequest& request) -> Fault {
      if (request.path() != "/_nodes/http") return fault::Pass{};
      return fault::Answer{.body = R"({"nodes":{"n":{"http":{"publish_address":")" + address +
                                   "\"}}}}"};
    };
  };
  FaultProxy seed{server.url(), publishing(gone.address())};
  EsConfig config{"http://me:key@" + seed.address()};
  config.options.sniff = true;
  config.options.sniff_interval = 20ms;
  EsClient client{config};
  client.connect();
  EXPECT_EQ(status(client), 200);

  seed.set_script(publishing(joined.address()));
  ASSERT_TRUE(eventually([&] { return status(client) == 200 && joined.request_count() > 0; }));
  EXPECT_EQ(joined.requests().at(0).header("Authorization"), "Basic bWU6a2V5");
}

TEST_F(EsClientTest, DoesWithoutSniffingWhenItIsRefused) {
  const FaultProxy seed{server.url(), [](const testing::HttpRequest& request) -> Fault {
                          if (request.path() == "/") return fault::Pass{};
                          return fault::server_error(403, "security_exception", "no");
                        }};
  EsClient client{{"", {seed.url()}, {{"client.transport.sniff", "true"}}}};
  client.connect();
  EXPECT_EQ(status(client), 200);
  EXPECT_THAT(logged, HasSubstr("security_exception"));
}

}  // namespace
}  // namespace freshet
