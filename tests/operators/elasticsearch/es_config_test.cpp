#include <freshet/operators/elasticsearch/es_config.hpp>

#include <gmock/gmock.h>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

TEST(EsConfig, TakesStormsArguments) {
  const EsConfig one{"my-cluster", {"localhost:9200"}};
  EXPECT_EQ(one.cluster_name(), "my-cluster");
  EXPECT_EQ(one.display(), "http://localhost:9200");
  EXPECT_FALSE(one.options.sniff);

  const EsConfig two{"my-cluster", {"es1", "es2:9201"}, {{"client.transport.sniff", "true"}}};
  EXPECT_EQ(two.display(), "http://es1:9200, http://es2:9201");
  EXPECT_TRUE(two.options.sniff);

  const EsConfig tuned{"my-cluster",
                       {"es1"},
                       {{"client.transport.ping_timeout", "250ms"},
                        {"client.transport.nodes_sampler_interval", "2m"},
                        {"client.transport.ignore_cluster_name", "true"}}};
  EXPECT_EQ(tuned.options.http.connect_timeout, 250ms);
  EXPECT_EQ(tuned.options.sniff_interval, 2min);
  EXPECT_EQ(tuned.cluster_name(), "");
}

TEST(EsConfig, TakesOneUrlOrNothing) {
  EXPECT_EQ(EsConfig{}.display(), "http://localhost:9200");
  EXPECT_EQ(EsConfig{"https://me:sesame@es1/search/"}.display(), "https://es1:443/search");
}

TEST(EsConfig, NamesAParameterThatItCannotUse) {
  for (const auto& parameter :
       EsConfig::Parameters{{"client.transport.snif", "sesame"},
                            {"client.transport.sniff", "yes"},
                            {"client.transport.ping_timeout", "5"},
                            {"client.transport.nodes_sampler_interval", "-1s"}}) {
    EXPECT_THAT(
        [&] { return EsConfig("c", {"es1"}, {parameter}); },
        ThrowsMessage<ConfigError>(AllOf(HasSubstr(parameter.first), Not(HasSubstr("sesame")))));
  }
}

TEST(EsConfig, RefusesBadNodesWithoutQuotingThem) {
  EXPECT_THAT([] { return EsConfig("c", {"es1", "http://me:ses/sesame@es2"}); },
              ThrowsMessage<ConfigError>(AllOf(HasSubstr("node 2"), Not(HasSubstr("sesame")))));
  EXPECT_THROW(EsConfig("c", {}), ConfigError);
  EXPECT_THROW(EsConfig("http://es1?token=sesame"), ConfigError);
  EXPECT_THROW(EsConfig("http://me:sesame@es1", {"http://es2"}), ConfigError);
}

TEST(EsConfig, FindsTheHostInACloudId) {
  const auto host = [](std::string_view content) {
    return EsConfig::from_cloud_id("my:label:" + to_base64(content)).display();
  };
  EXPECT_EQ(host("cloud.test$abc$kibana"), "https://abc.cloud.test:443");
  EXPECT_EQ(host("cloud.test:9243$abc$kibana"), "https://abc.cloud.test:9243");
  EXPECT_EQ(host("cloud.test:9243$abc:9244"), "https://abc.cloud.test:9244");
  EXPECT_THROW(host("cloud.test"), ConfigError);
  EXPECT_THROW(EsConfig::from_cloud_id("label:not base64"), ConfigError);
}

}  // namespace
}  // namespace freshet
