// TLS, credentials and rights, against the server of `scripts/with-elasticsearch --secure`.

#include <format>
#include <memory>
#include <stdexcept>

#include <gmock/gmock.h>

#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json.hpp>

#include "index_one.hpp"

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

EsConfig config_with(HttpAuth auth) {
  EsConfig config{"freshet-test", {Secret::environment("FRESHET_TEST_URL").reveal()}};
  config.options.http.tls.ca_file = Secret::environment("FRESHET_TEST_CA_FILE").reveal();
  config.options.auth = std::move(auth);
  return config;
}

auto connecting(EsConfig config) {
  return [config = std::move(config)] { return EsClient{config}.connect(); };
}

class Secured : public ::testing::Test {
 protected:
  Json post(std::string path, std::string body) {
    const auto reply = administrator
                           .call({.method = HttpMethod::post,
                                  .path = std::move(path),
                                  .body = std::make_shared<const std::string>(std::move(body))})
                           .value();
    if (!reply.ok()) throw std::runtime_error{reply.body};
    return Json::parse(reply.body);
  }

  /// A user who may write to the index `name`, and create it.
  EsConfig writer(const std::string& name) {
    post("/_security/role/" + name,
         std::format(R"({{"indices":[{{"names":["{}"],"privileges":["write","create_index"]}}]}})",
                     name));
    post("/_security/user/" + name,
         std::format(R"({{"password":"open: sesame/+","roles":["{}"]}})", name));
    return config_with(BasicAuth{name, Secret::literal("open: sesame/+")});
  }

  std::int64_t count(const std::string& index) {
    post("/" + index + "/_refresh", "");
    return post("/" + index + "/_count", "{}")["count"].as_integer();
  }

  EsClient administrator{
      config_with(BasicAuth{"elastic", Secret::environment("FRESHET_TEST_PASSWORD")})};
};

TEST_F(Secured, TakesAnApiKeyInBothForms) {
  const Json key = post("/_security/api_key", R"({"name":"test"})");
  for (const std::string& text :
       {key["id"].as_text() + ':' + key["api_key"].as_text(), key["encoded"].as_text()}) {
    EXPECT_EQ(connecting(config_with(ApiKeyAuth{Secret::literal(text)}))().cluster_name,
              "freshet-test");
  }
}

TEST_F(Secured, TakesAServiceToken) {
  const Json reply = post("/_security/service/elastic/fleet-server/credential/token", "");
  const BearerAuth auth{Secret::literal(reply["token"]["value"].as_text())};
  EXPECT_EQ(connecting(config_with(auth))().cluster_name, "freshet-test");
}

TEST_F(Secured, RefusedOrMissingCredentialsAreNamedAtStartUp) {
  EXPECT_THAT(connecting(config_with(BasicAuth{"elastic", Secret::literal("not-the-password")})),
              ThrowsMessage<ConfigError>(
                  AllOf(HasSubstr("refused the credentials"), Not(HasSubstr("not-the-password")))));
  EXPECT_THAT(connecting(config_with({})),
              ThrowsMessage<ConfigError>(HasSubstr("It wants credentials")));
}

TEST_F(Secured, AnUnknownCertificateOrPlainHttpIsNamedAtStartUp) {
  std::string url = Secret::environment("FRESHET_TEST_URL").reveal();
  EXPECT_THAT(connecting(EsConfig{url}), ThrowsMessage<ConfigError>(HasSubstr("certificate")));
  EXPECT_THAT(connecting(EsConfig{url.replace(0, url.find(':'), "http")}),
              ThrowsMessage<FatalError>(HasSubstr("https://")));
}

TEST_F(Secured, AUserWhoMayOnlyWriteCanIndex) {
  EXPECT_EQ(index_one(writer("orders"), "orders", R"({"n":1})").error, "");
  EXPECT_EQ(count("orders"), 1);
}

TEST_F(Secured, AForbiddenIndexEndsTheRunWithoutDeadLetters) {
  const Report report = index_one(writer("invoices"), "salaries", "{}");
  EXPECT_THAT(report.error, HasSubstr("security_exception"));
  EXPECT_EQ(report.total("dead_letters"), 0);
}

}  // namespace
}  // namespace freshet::testing
