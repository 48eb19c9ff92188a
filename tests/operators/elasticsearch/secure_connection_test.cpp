#include <format>

#include <gmock/gmock.h>

#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/tests/support/search_server.hpp>
#include <freshet/topology/errors.hpp>

#include "nginx.hpp"

namespace freshet {
namespace {

using ::testing::AllOf;
using testing::Authority;
using ::testing::HasSubstr;
using testing::Nginx;
using ::testing::Not;

class SecureConnection : public ::testing::Test {
 protected:
  [[nodiscard]] EsConfig trusting(const std::string& url) const {
    EsConfig config{url};
    config.options.http.tls.ca_file = authority.certificate();
    config.options.http.resolver = [](const std::string&) {
      return std::vector<std::string>{"127.0.0.1"};
    };
    return config;
  }

  /// The cluster's name, or why the client would not start.
  static std::string outcome(const EsConfig& config) {
    try {
      return EsClient{config}.connect().cluster_name;
    } catch (const ConfigError& error) {
      return error.what();
    }
  }

  [[nodiscard]] std::string demand_client_certificate() const {
    return std::format("ssl_verify_client on; ssl_client_certificate {};",
                       authority.certificate().string());
  }

  static EsRequest bulk(const std::string& index, std::size_t count, const std::string& source) {
    std::string body;
    for (std::size_t n = 0; n < count; ++n) {
      body += std::format(R"({{"index":{{"_id":"{}"}}}})", n) + '\n' + source + '\n';
    }
    return {.method = HttpMethod::post,
            .path = std::format("/{}/_bulk", index),
            .body = std::make_shared<const std::string>(std::move(body))};
  }

  const std::string connected{testing::SearchServer::cluster_name};
  const std::string long_source = std::format(R"({{"text":"{}"}})", std::string(100'000, 'x'));
  testing::SearchServer server;
  testing::TempDir folder;
  Authority authority;
  Authority::Identity identity = authority.issue("DNS:search.test,IP:127.0.0.1");
};

TEST_F(SecureConnection, CarriesLargeBodiesIntact) {
  const Nginx proxy{server.url(), "client_max_body_size 0;", identity};
  for (const bool gzip : {false, true}) {
    const std::string index = server.create_index(R"({"enabled":false})");
    EsConfig config = trusting(proxy.url());
    config.options.http.gzip = gzip;
    EsClient client{config};
    EXPECT_EQ(client.call(bulk(index, 30, long_source)).value().status, 200);
    EXPECT_EQ(server.documents(index).size(), 30U);
    const HttpResponse stored = client.call({.path = "/" + index + "/_source/29"}).value();
    EXPECT_TRUE(stored.body == long_source);
    EXPECT_EQ(stored.header("Content-Encoding").has_value(), gzip);
  }
}

TEST_F(SecureConnection, ReportsA413ThatArrivesMidUpload) {
  const Nginx proxy{server.url(), "client_max_body_size 1m; lingering_close off;", identity};
  EsClient client{trusting(proxy.url())};
  EXPECT_EQ(client.call(bulk(server.unique_name(), 300, long_source)).value().status, 413);
  EXPECT_EQ(client.call({}).value().status, 200);
}

TEST_F(SecureConnection, NamesTheHostButNeverAnAddressInSni) {
  const Nginx proxy{server.url(), R"(add_header X-Sni "[$ssl_server_name]";)", identity};
  for (const auto& [host, sni] : HttpHeaders{{"search.test", "[search.test]"},
                                             {"search.test.", "[search.test]"},
                                             {"127.0.0.1", "[]"}}) {
    const HttpResponse reply = EsClient{trusting(proxy.url(host))}.call({}).value();
    EXPECT_EQ(reply.header("X-Sni"), sni);
  }
}

TEST_F(SecureConnection, RefusesACertificateFromAnotherAuthority) {
  Authority stranger;
  const Nginx proxy{server.url(), "", stranger.issue("IP:127.0.0.1")};
  for (const EsConfig& config : {trusting(proxy.url()), EsConfig{proxy.url()}}) {
    EXPECT_THAT(outcome(config), AllOf(HasSubstr("certificate is refused"), HasSubstr("CA file")));
  }
}

TEST_F(SecureConnection, TrustsTheServersOwnCertificateAsTheCaFile) {
  const Nginx proxy{server.url(), "", identity};
  EsConfig config = trusting(proxy.url());
  config.options.http.tls.ca_file = identity.certificate;
  EXPECT_EQ(outcome(config), connected);
}

TEST_F(SecureConnection, RefusesACertificateForAnotherHost) {
  const Nginx proxy{server.url(), "", authority.issue("DNS:other.test,IP:127.0.0.2")};
  EXPECT_THAT(outcome(trusting(proxy.url("search.test"))), HasSubstr("hostname mismatch"));
  EXPECT_THAT(outcome(trusting(proxy.url())), HasSubstr("IP address mismatch"));
}

TEST_F(SecureConnection, ShowsItsClientCertificate) {
  const Nginx proxy{server.url(), demand_client_certificate(), identity};
  EsConfig config = trusting(proxy.url());
  EXPECT_THAT(outcome(config), HasSubstr("No required SSL certificate"));

  const auto own = authority.issue("DNS:client.test", "open-sesame");
  TlsOptions& tls = config.options.http.tls;
  tls.certificate_file = own.certificate;
  tls.key_file = own.key;
  EXPECT_THAT(outcome(config), HasSubstr("key_password"));
  tls.key_password = Secret::literal("wrong-sesame");
  EXPECT_THAT(outcome(config), AllOf(HasSubstr("key_password"), Not(HasSubstr("sesame"))));
  tls.key_password = Secret::literal("open-sesame");
  EXPECT_EQ(outcome(config), connected);
  tls.key_file = identity.key;
  EXPECT_THAT(outcome(config), HasSubstr("match the certificate"));
}

TEST_F(SecureConnection, PicksUpARenewedCaFile) {
  const Nginx proxy{server.url(), "", identity};
  EsConfig config = trusting(proxy.url());
  const auto file = config.options.http.tls.ca_file = folder / "ca.crt";
  EXPECT_THAT(outcome(config), AllOf(HasSubstr(file.string()), HasSubstr("No such file")));

  folder.write("ca.crt", testing::read_file(Authority{}.certificate()));
  EsClient client{config};
  EXPECT_FALSE(client.call({}));
  folder.write("ca.crt", testing::read_file(authority.certificate()));
  last_write_time(file, last_write_time(file) + std::chrono::seconds{1});
  EXPECT_TRUE(client.call({}));
}

TEST_F(SecureConnection, ExplainsTheWrongScheme) {
  const Nginx secure{server.url(), "", identity};
  const Nginx plain{server.url(), ""};
  EXPECT_THAT(outcome(EsConfig{std::format("127.0.0.1:{}", secure.port())}),
              HasSubstr("plain HTTP request was sent to HTTPS port"));
  EXPECT_THAT(outcome(trusting(std::format("https://127.0.0.1:{}", plain.port()))),
              HasSubstr("use http://"));
  EXPECT_THAT(outcome(trusting(plain.url())), HasSubstr("write https://"));
}

TEST_F(SecureConnection, LogsInWithAPasswordFromTheUrlOrTheOptions) {
  const auto users = folder.write("users", "me@corp:{PLAIN}open/sesame\n");
  const Nginx proxy{server.url(),
                    std::format("auth_basic search; auth_basic_user_file {};", users.string()),
                    identity};
  EXPECT_EQ(outcome(trusting(proxy.url("me%40corp:open%2Fsesame@127.0.0.1"))), connected);
  EXPECT_THAT(outcome(trusting(proxy.url("me%40corp:wrong-sesame@127.0.0.1"))),
              AllOf(HasSubstr("refused the credentials"), Not(HasSubstr("sesame"))));

  EsConfig config = trusting(proxy.url());
  EXPECT_THAT(outcome(config), HasSubstr("wants credentials"));
  config.options.auth = BasicAuth{"me@corp", Secret::literal("open/sesame")};
  EXPECT_EQ(outcome(config), connected);
}

TEST_F(SecureConnection, LogsInWithAKeyATokenOrASignature) {
  const auto aws = [](const char* key_id) {
    return AwsAuth{.region = "eu-west-1",
                   .credentials = [=] { return AwsCredentials{key_id, "sesame"}; }};
  };
  const std::vector<std::tuple<const char*, HttpAuth, HttpAuth>> cases{
      {"^ApiKey aWQ6a2V5$", ApiKeyAuth{Secret::literal("id:key")},
       ApiKeyAuth{Secret::literal("wrong-sesame")}},
      {"^Bearer token$", BearerAuth{Secret::literal("token")},
       BearerAuth{Secret::literal("wrong-sesame")}},
      {"^AWS4-HMAC-SHA256 Credential=RIGHT/[0-9]{8}/eu-west-1/es/.*Signature=[0-9a-f]{64}$",
       aws("RIGHT"), aws("WRONG")}};
  for (const auto& [pattern, right, wrong] : cases) {
    const Nginx proxy{
        server.url(),
        std::format(R"(if ($http_authorization !~ "{}") {{ return 401 $http_authorization; }})",
                    pattern),
        identity};
    EsConfig config = trusting(proxy.url());
    config.options.auth = right;
    EXPECT_EQ(outcome(config), connected);
    config.options.auth = wrong;
    EXPECT_THAT(outcome(config),
                AllOf(HasSubstr("refused the credentials"), Not(HasSubstr("sesame"))));
  }
}

TEST_F(SecureConnection, FollowsARotatedToken) {
  const Nginx proxy{server.url(), R"(if ($http_authorization != "Bearer new") { return 401; })",
                    identity};
  EsConfig config = trusting(proxy.url());
  config.options.auth = BearerAuth{Secret::file(folder.write("token", "old\n"))};
  EsClient client{config};
  EXPECT_EQ(client.call({}).value().status, 401);
  folder.write("token", "new\n");
  EXPECT_EQ(client.call({}).value().status, 200);
}

TEST_F(SecureConnection, PassesAGatewayThatWantsAPrefixAndAHeader) {
  const Nginx proxy{server.url(),
                    std::format(R"(if ($http_x_team != "blue") {{ return 400; }}
                                   location "/gate/my search/" {{ proxy_pass {}/; }})",
                                server.url()),
                    identity};
  EsConfig config = trusting(proxy.url() + "/gate/");
  config.options.path_prefix = "my search/";
  config.options.http.headers = {{"X-Team", Secret::literal("blue")}};
  EXPECT_EQ(outcome(config), connected);
}

}  // namespace
}  // namespace freshet
