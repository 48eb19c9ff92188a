#include <format>

#include <gmock/gmock.h>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/operators/elasticsearch/client/node_pool.hpp>
#include <freshet/operators/elasticsearch/client/sniff.hpp>

namespace freshet {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

class NodeChoice : public ::testing::Test {
 protected:
  /// The hosts of the next picks, one letter each.
  std::string picks(int count) {
    std::string hosts;
    while (count-- > 0) hosts += pool.pick(now)->url().origin.host;
    return hosts;
  }

  NodePool pool{{Url::parse("a"), Url::parse("b"), Url::parse("c")}};
  NodePool::Clock::time_point now;
};

TEST_F(NodeChoice, SharesARestingNodesTurnsEvenly) {
  EXPECT_EQ(picks(6), "abcabc");
  pool.seeds()[1]->mark_failed(now);
  EXPECT_EQ(picks(6), "acacac");
}

TEST_F(NodeChoice, GivesARestedNodeOneTrialAndALongerRestEachTime) {
  const auto node = pool.seeds()[0];
  for (const auto rest : {1s, 2s, 4s, 8s, 16s, 30s, 30s}) {
    node->mark_failed(now);
    now += rest - 1ms;
    EXPECT_EQ(picks(2), "bc");
    now += 1ms;
    EXPECT_EQ(picks(5), "abcbc");
  }
  node->mark_working();
  EXPECT_EQ(picks(6), "abcabc");
}

TEST_F(NodeChoice, StillTriesEachNodeOnceWhenAllRest) {
  for (const auto& node : pool.seeds()) node->mark_failed(now);
  std::vector<NodePool::NodePtr> tried;
  while (auto node = pool.pick(now, tried)) tried.push_back(node);
  EXPECT_EQ(tried, pool.seeds());
}

TEST_F(NodeChoice, FallsBackOnTheSeedsWhenTheSniffedNodesFail) {
  pool.set_sniffed({Url::parse("x"), Url::parse("y")});
  EXPECT_EQ(picks(4), "xyxy");
  pool.pick(now)->mark_failed(now);
  pool.pick(now)->mark_failed(now);
  pool.set_sniffed({Url::parse("x"), Url::parse("y")});
  EXPECT_EQ(picks(3), "abc");
}

TEST(Sniffing, KeepsSchemeAndCredentialsAndSkipsDedicatedMasters) {
  constexpr std::string_view reply = R"({"nodes":{
    "1":{"roles":["master","data_hot"],"http":{"publish_address":"192.0.2.1:9200"}},
    "2":{"roles":[],"http":{"publish_address":"es2.test/192.0.2.2:9201"}},
    "3":{"http":{"publish_address":"[2001:db8::3]:9200"}},
    "4":{"roles":["master","voting_only"],"http":{"publish_address":"192.0.2.4:9200"}},
    "5":{"roles":["cluster_manager"],"http":{"publish_address":"192.0.2.5:9200"}},
    "6":{"roles":["data"]}, "7":{"http":{"publish_address":"no address"}}, "8":3}})";
  std::vector<std::string> shown;
  for (const Url& url : sniffed_nodes(reply, Url::parse("https://me:secret@seed"))) {
    shown.push_back(url.display());
    EXPECT_EQ(url.credentials.value().user, "me");
  }
  EXPECT_THAT(shown, ElementsAre("https://192.0.2.1:9200", "https://es2.test:9201",
                                 "https://[2001:db8::3]:9200"));
}

TEST(Sniffing, FindsNothingInAReplyOfAnotherShape) {
  for (const char* reply : {"<html>", "[]", R"({"nodes":3})", R"({"nodes":{"\ud800":{}}})",
                            R"({"nodes":{"1":{"roles":[1],"http":{"publish_address":"a:1"}}}})"}) {
    EXPECT_TRUE(sniffed_nodes(reply, Url::parse("seed")).empty()) << reply;
  }
}

TEST(ServerInfo, FindsMappingTypesOnlyBeforeElasticsearch7) {
  const auto typed = [](std::string_view version) {
    const auto reply = std::format(R"({{"cluster_name":"c","version":{}}})", version);
    return ServerInfo::parse(reply).value().has_mapping_types();
  };
  EXPECT_TRUE(typed(R"({"number":"6.8.23"})"));
  EXPECT_FALSE(typed(R"({"number":"7.0.0"})"));
  EXPECT_FALSE(typed(R"({"number":"10.1.0"})"));
  EXPECT_FALSE(typed(R"({"number":"2.19.0","distribution":"opensearch"})"));
  EXPECT_FALSE(ServerInfo{}.has_mapping_types());
}

TEST(Describe, PutsAnyErrorBodyInOneLine) {
  for (const auto& [body, line] : HttpHeaders{
           {R"({"error":{"type":"t","reason":"a\nb","caused_by":{"type":"u","reason":null}}})",
            "HTTP 502 t: a b (u)"},
           {R"({"error":"no handler"})", "HTTP 502 no handler"},
           {R"({"Message":"not allowed"})", "HTTP 502 not allowed"},
           {R"({"error":"half \ud800"})", R"(HTTP 502 "half \ud800")"},
           {"[1]", "HTTP 502 [1]"},
           {"<html><head><title>502 Bad Gateway</title></head>nginx", "HTTP 502 Bad Gateway"},
           {"<h1>No\r\n server</h1>\n", "HTTP 502 No server"},
           {"", "HTTP 502"},
           {std::string(299, 'x') + "é and more", "HTTP 502 " + std::string(299, 'x') + "..."}}) {
    EXPECT_EQ(describe({.status = 502, .body = body}), line);
  }
}

}  // namespace
}  // namespace freshet
