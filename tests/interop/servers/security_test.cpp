// TLS, credentials and rights, against the server of `scripts/with-elasticsearch --secure`.

#include <string>

#include <gmock/gmock.h>

#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/topology/errors.hpp>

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

EsConfig as_user(std::string name) {
  return config_with(BasicAuth{std::move(name), Secret::environment("FRESHET_TEST_PASSWORD")});
}

TEST(Secured, TakesAPassword) {
  EXPECT_EQ(connecting(as_user("admin"))().cluster_name, "freshet-test");
}

TEST(Secured, RefusedOrMissingCredentialsAreNamedAtStartUp) {
  EXPECT_THAT(connecting(config_with(BasicAuth{"admin", Secret::literal("not-the-password")})),
              ThrowsMessage<ConfigError>(
                  AllOf(HasSubstr("refused the credentials"), Not(HasSubstr("not-the-password")))));
  EXPECT_THAT(connecting(config_with({})),
              ThrowsMessage<ConfigError>(HasSubstr("It wants credentials")));
}

TEST(Secured, AnUnknownCertificateOrPlainHttpIsNamedAtStartUp) {
  std::string url = Secret::environment("FRESHET_TEST_URL").reveal();
  EXPECT_THAT(connecting(EsConfig{url}), ThrowsMessage<ConfigError>(HasSubstr("certificate")));
  EXPECT_THAT(connecting(EsConfig{url.replace(0, url.find(':'), "http")}),
              ThrowsMessage<FatalError>(HasSubstr("https://")));
}

TEST(Secured, AUserWhoMayOnlyWriteCanIndex) {
  EXPECT_EQ(index_one(as_user("writer"), "orders", R"({"n":1})").error, "");
  EXPECT_EQ(EsClient{as_user("admin")}.call({.path = "/orders/_doc/1"}).value().status, 200);
}

TEST(Secured, AForbiddenIndexEndsTheRunWithoutDeadLetters) {
  const Report report = index_one(as_user("writer"), "salaries", "{}");
  EXPECT_THAT(report.error, HasSubstr("security_exception"));
  EXPECT_EQ(report.total("dead_letters"), 0);
}

}  // namespace
}  // namespace freshet::testing
