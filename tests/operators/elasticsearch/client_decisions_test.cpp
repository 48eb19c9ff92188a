#include <format>

#include <gmock/gmock.h>

#include <freshet/operators/elasticsearch/client/dialect.hpp>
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

/// Its traits as words.
std::string traits_of(const elasticsearch::Dialect& dialect) {
  return std::format(
      "{}{}{}{}{}{}", dialect.has_mapping_types() ? "types " : "",
      dialect.has_hidden_aliases() ? "hidden " : "", dialect.can_require_alias() ? "require " : "",
      dialect.can_guard_alias_removal() ? "guard " : "",
      dialect.merges_in_background() ? "merge " : "", dialect.is_serverless() ? "serverless " : "");
}

TEST(Dialect, FollowsTheProductAndItsRelease) {
  const std::string current = "hidden require guard merge ";
  for (const auto& [version, traits] :
       HttpHeaders{{R"({"number":"6.8.23"})", "types "},
                   {R"({"number":"7.0.0"})", ""},
                   {R"({"number":"7.9.3"})", "hidden "},
                   {R"({"number":"7.10.2"})", "hidden require "},
                   {R"({"number":"8.0.0-rc1"})", "hidden require guard "},
                   {R"({"number":"8.1.0"})", current},
                   {R"({"number":"10.0.0"})", current},
                   {R"({"number":"next"})", current},
                   {R"({"number":"8.11.0","build_flavor":"serverless"})",
                    "hidden require guard serverless "},
                   {R"({"number":"1.3.20","distribution":"opensearch"})", "hidden require "},
                   {R"({"number":"7.10.2","distribution":"opensearch"})", "hidden require "},
                   {R"({"number":"2.7.0","distribution":"opensearch"})", "hidden require merge "},
                   {R"({"number":"2.12.0","distribution":"opensearch"})", current}}) {
    const auto reply = std::format(R"({{"cluster_name":"c","version":{}}})", version);
    EXPECT_EQ(traits_of(elasticsearch::Dialect{ServerInfo::parse(reply).value()}), traits)
        << version;
  }
  EXPECT_EQ(traits_of(elasticsearch::Dialect{ServerInfo{}}), current);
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
