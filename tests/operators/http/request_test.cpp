#include <freshet/operators/http/request.hpp>

#include <cstdlib>
#include <format>

#include <gmock/gmock.h>

#include <freshet/operators/http/link.hpp>
#include <freshet/operators/http/sigv4.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::http {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

auto refuses_without_telling(const char* secret) {
  return ThrowsMessage<ConfigError>(Not(HasSubstr(secret)));
}

std::string head_with(HttpAuth auth) { return to_wire({.auth = std::move(auth)}, {}).head; }

TEST(Url, ReadsEveryUsualSpelling) {
  for (const auto& [text, shown] : HttpHeaders{{"es1", "http://es1:9200"},
                                               {"es_1:9201", "http://es_1:9201"},
                                               {"[::1]:9201", "http://[::1]:9201"},
                                               {"http://es1", "http://es1:80"},
                                               {"HTTPS://es1/a%20b?key=x", "https://es1:443/a%20b"},
                                               {"user:secret@es1", "http://es1:9200"}}) {
    EXPECT_EQ(Url::parse(text, 9200).display(), shown);
  }
}

TEST(Url, DecodesItsCredentials) {
  const Url url = Url::parse("https://me%40corp:a%2Fb+c:d@es1");
  ASSERT_TRUE(url.credentials);
  EXPECT_EQ(url.credentials->user, "me@corp");
  EXPECT_EQ(url.credentials->password.reveal(), "a/b+c:d");
}

TEST(Url, RefusesMalformedTextWithoutQuotingIt) {
  for (const char* text :
       {"", "http://", "u:sesame", "ftp://u:sesame@es1", "http://u:ses@sesame@es1",
        "http://u:12/sesame@es1", "http://u:12?sesame@es1", "http://u:12#sesame@es1",
        "http://u:sesame%zz@es1", "http://u:open sesame@es1", "http://u:sesame@es1:65536",
        "http://u:sesame@es1:99999", "http://u:sesame@es1:0", "http://u:sesame@es%0d%0a1",
        "es1:9200,es2:9200", "u:12sesame", "[::1]sesame", "es1:", "http:/u:sesame@es1"}) {
    EXPECT_THAT([&] { Url::parse(text); }, refuses_without_telling("sesame")) << text;
  }
}

TEST(Url, EncodesAllButUnreservedCharacters) {
  EXPECT_EQ(percent_encode("a-Z_0.~ /?&=+%\r\né"), "a-Z_0.~%20%2F%3F%26%3D%2B%25%0D%0A%C3%A9");
}

TEST(Secret, FollowsItsFileAndItsVariable) {
  static_assert(!std::formattable<Secret, char>);
  testing::TempDir folder;
  const Secret from_file = Secret::file(folder / "token");
  const Secret from_variable = Secret::environment("FRESHET_TEST_TOKEN");
  for (const std::string value : {"first", " second "}) {
    folder.write("token", value + "\r\n");
    setenv("FRESHET_TEST_TOKEN", value.c_str(), 1);
    EXPECT_EQ(from_file.reveal(), value);
    EXPECT_EQ(from_variable.reveal(), value);
  }
}

TEST(Secret, NamesTheFileThatItCannotUse) {
  testing::TempDir folder;
  for (const auto& path : {folder / "missing", folder.path(), folder.write("empty", "\n"),
                           folder.write("huge", std::string(100'000, 'x'))}) {
    EXPECT_THAT([&] { return Secret::file(path).reveal(); },
                ThrowsMessage<ConfigError>(HasSubstr(path.string())));
  }
}

TEST(Request, SpellsEachKindOfCredentials) {
  EXPECT_THAT(head_with({}), Not(HasSubstr("Authorization")));
  EXPECT_THAT(head_with(BasicAuth{"Aladdin", Secret::literal("open sesame")}),
              HasSubstr("\r\nAuthorization: Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==\r\n"));
  for (const char* key : {"id:key", "aWQ6a2V5"}) {
    EXPECT_THAT(head_with(ApiKeyAuth{Secret::literal(key)}),
                HasSubstr("\r\nAuthorization: ApiKey aWQ6a2V5\r\n"));
  }
}

TEST(Request, TakesAwsCredentialsFromTheEnvironment) {
  setenv("AWS_ACCESS_KEY_ID", "AKIDEXAMPLE", 1);
  setenv("AWS_SECRET_ACCESS_KEY", "sesame", 1);
  setenv("AWS_SESSION_TOKEN", "temporary", 1);
  EXPECT_THAT(head_with(AwsAuth{.region = "eu-west-1"}),
              AllOf(HasSubstr("Credential=AKIDEXAMPLE/"),
                    HasSubstr("x-amz-security-token: temporary\r\n"), Not(HasSubstr("sesame"))));
}

TEST(Request, RefusesTextThatWouldChangeItsStructure) {
  for (const auto& [name, value] : HttpHeaders{{"X-Team", "sesame\r\nX-Admin: 1"},
                                               {"X-Team", "sesame\n"},
                                               {"X-Team\r\nsesame", "1"},
                                               {"Authorization: sesame", ""},
                                               {"", "sesame"},
                                               {"content-length", "0"},
                                               {"Host", "sesame"}}) {
    EXPECT_THAT([&] { to_wire({}, {.headers = {{name, Secret::literal(value)}}}); },
                refuses_without_telling("sesame"));
  }
  EXPECT_THAT([] { head_with(BearerAuth{Secret::literal("sesame\r\n")}); },
              refuses_without_telling("sesame"));
  for (const char* target : {"", "index", "/a b", "/a\r\n", "/a#b"}) {
    EXPECT_THROW(to_wire({.target = target}, {}), ConfigError);
  }
}

TEST(Request, SharesItsBodyWithTheWire) {
  const Request request{.body = std::make_shared<const std::string>("{}")};
  EXPECT_EQ(to_wire(request, {}).body, request.body);
}

std::string signed_as(HttpMethod method, std::string_view text, std::string_view body,
                      const char* service, const char* token) {
  const Url url = Url::parse(text);
  const Request request{
      .method = method, .origin = url.origin, .target = url.path + '?' + url.query};
  const auto now = std::chrono::sys_days{2026y / 3 / 4} + 5h + 6min + 7s;
  const AwsCredentials credentials{"AKIDEXAMPLE", "example/secret+key", token};
  return sign_v4(request, body, {"eu-west-1", service}, credentials, now).back().second;
}

// The expected values are from botocore 1.45.12.
TEST(SigV4, SignsAsTheAwsSdkDoes) {
  EXPECT_EQ(signed_as(HttpMethod::get, "https://search.example.com/", "", "es", ""),
            "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20260304/eu-west-1/es/aws4_request, "
            "SignedHeaders=host;x-amz-content-sha256;x-amz-date, "
            "Signature=f896912f395e9d8a52c254b814788cdb265907533051d1f2d035fae93f67bb29");
  EXPECT_THAT(signed_as(HttpMethod::post,
                        "https://search.example.com:9200/%3Clogs-%7Bnow%2Fd%7D%3E/_bulk"
                        "?timeout=1m&filter_path=errors,items.*.status&pretty&a-b=1&a=2",
                        "{\"index\":{}}\n{}\n", "aoss", "session/token="),
              EndsWith("57452eb4da32c7c1e1942921fb1e4052bf27138cf6711290db2264ba4bb7ec78"));
  EXPECT_THAT(signed_as(HttpMethod::get, "https://search.example.com/a//b/../c/?x=1", "", "es", ""),
              EndsWith("ff7abc709dc8f50c699fc1c102d47b372d84ad06e0489ec6f6efc7259ee066c5"));
}

TEST(HttpResponse, ReadsRetryAfterInBothForms) {
  const auto wait = [](const char* value) {
    return HttpResponse{.headers = {{"retry-after", value}}}.retry_after();
  };
  EXPECT_EQ(wait("120"), 120s);
  EXPECT_EQ(wait("Wed, 21 Oct 2015 07:28:00 GMT"), 0s);
  EXPECT_GT(wait("Fri, 01 Jan 2100 00:00:00 GMT"), 24h);
  for (const char* unreadable : {"", "-1", "soon", "99999999999999999999"}) {
    EXPECT_EQ(wait(unreadable), std::nullopt);
  }
}

TEST(Link, LeadsWhereABrowserWouldGo) {
  const Url base = Url::parse("https://user:secret@shop.test/a/b?key=1");
  for (const auto& [link, expected] : HttpHeaders{
           {"?page[number]=2&by=a@b|c", "https://shop.test:443/a/b?page[number]=2&by=a@b|c"},
           {"c d/é#top", "https://shop.test:443/a/c%20d/%C3%A9"},
           {"../../c/./d/..", "https://shop.test:443/c/"},
           {" /c?x=%2B:\r\n ", "https://shop.test:443/c?x=%2B:"},
           {"/c\r\nHost: x", "https://shop.test:443/c%0D%0AHost:%20x"},
           {"#top", "https://shop.test:443/a/b?key=1"},
           {"//cdn.test?x", "https://cdn.test:443/?x"},
           {"HTTP://SHOP.test:81/c", "http://shop.test:81/c"},
           {"https://shop.test:x@cdn.test/", "https://cdn.test:443/"}}) {
    const std::optional<Url> url = resolve_link(base, link);
    ASSERT_TRUE(url) << link;
    EXPECT_EQ(url->origin.display() + target_of(*url), expected);
    EXPECT_FALSE(url->credentials);
  }
  for (const char* link : {"ftp://shop.test/", "mailto:a@shop.test", "https:///c", "//a b/"}) {
    EXPECT_FALSE(resolve_link(base, link)) << link;
  }
}

TEST(Link, TheNextOneIsFoundAmongOthers) {
  for (const auto& [header, expected] : HttpHeaders{
           {R"(</1>; rel="prev", </a,b;c>; title="x, <y>; rel=prev"; rel="last next")", "/a,b;c"},
           {"</2>;REL=Next,</3>;rel=last", "/2"},
           {R"(</1>; title="next"; rel="next-archive")", ""},
           {"<", ""}}) {
    EXPECT_EQ(next_link({.headers = {{"link", header}}}), expected);
  }
}

}  // namespace
}  // namespace freshet::http
