#include <algorithm>

#include <freshet/tests/cli/command_test.hpp>
#include <freshet/tests/support/port.hpp>

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;

using LoadTest = CommandTest;

TEST_F(LoadTest, LoadsEveryFormatInOrderAndMakesItSearchable) {
  folder.write("a.ndjson", "{\"id\":\"a\",\"n\":1.10}\n{\"id\":\"e\",\"n\":0}\n");
  folder.write("b.json", "[\n  {\"id\":\"b\"},\n  {\"id\":7}\n]\n");
  folder.write("c.CSV", "id,zip\r\nc,00123\r\n");
  folder.write("d.tsv", "id\tnote\nd\tone, two\n");
  folder.write("e.ndjson", R"({"id":"e","n":5})");
  ASSERT_THAT(run_process({"gzip", "e.ndjson"}, {}, options), EndsWithStatus(0));

  const auto result =
      load({"a.ndjson", "b.json", "c.CSV", "d.tsv", "e.ndjson.gz", "--id-field", "id"});

  ASSERT_THAT(result, EndsWithStatus(0));
  EXPECT_EQ(count(result, "read"), 7);
  EXPECT_EQ(count(result, "indexed") + count(result, "skipped"), 7);
  EXPECT_EQ(server.count(index), 6);
  EXPECT_EQ(server.documents(index), (Documents{{"a", R"({"id":"a","n":1.10})"},
                                                {"b", R"({"id":"b"})"},
                                                {"7", R"({"id":7})"},
                                                {"c", R"({"id":"c","zip":"00123"})"},
                                                {"d", R"({"id":"d","note":"one, two"})"},
                                                {"e", R"({"id":"e","n":5})"}}));
}

TEST_F(LoadTest, ReadsATableAsItsFlagsSay) {
  folder.write("sales.txt", "Report\nshop|amount|day\nK\xf6ln|1.234,5|03.02.2026\n");
  ASSERT_THAT(load({"sales.txt", "--format", "csv", "--delimiter", "|", "--header-line", "2",
                    "--encoding", "latin1", "--types", "amount:number,day:date", "--locale",
                    "de-DE", "--date-format", "dd.MM.yyyy"}),
              EndsWithStatus(0));
  EXPECT_THAT(sources(),
              UnorderedElementsAre(R"({"shop":"Köln","amount":1234.5,"day":"2026-02-03"})"));
}

TEST_F(LoadTest, WritesAsItsFlagsSay) {
  FaultProxy proxy{url};
  url = proxy.url();
  folder.write("new.ndjson", R"({"id":"a","v":5,"shop":"x"}
{"id":"a","v":3,"shop":"x"}
{"id":"b","v":1,"shop":"y"})");
  folder.write("gone.ndjson", R"({"id":"b","shop":"y"})");
  ASSERT_THAT(load({"new.ndjson", "--id-field", "id", "--version-field", "v", "--routing-field",
                    "shop", "--gzip", "--batch-size", "1", "--header", "X-Team: rivers"}),
              EndsWithStatus(0));
  for (const HttpRequest& request : proxy.bulk_requests()) {
    EXPECT_THAT(bulk_items(request), SizeIs(1));
    EXPECT_EQ(request.header("Content-Encoding"), "gzip");
    EXPECT_EQ(request.header("X-Team"), "rivers");
  }
  EXPECT_EQ(text(server.must("GET", "/" + index + "/_doc/a?routing=x"), "_routing"), "x");

  const auto result =
      load({"gone.ndjson", "--id-field", "id", "--routing-field", "shop", "--action", "delete"});
  ASSERT_THAT(result, EndsWithStatus(0));
  EXPECT_EQ(count(result, "deleted"), 1);
  EXPECT_EQ(server.documents(index), (Documents{{"a", R"({"id":"a","v":5,"shop":"x"})"}}));
}

TEST_F(LoadTest, IndexesStandardInputWhileItStaysOpen) {
  index = make_index();
  ChildProcess child{load_command({"-"}), options};
  for (std::size_t sent = 1; sent <= 2; ++sent) {
    ASSERT_TRUE(child.write("{\"n\":1}\n"));
    ASSERT_TRUE(eventually([&] { return server.documents(index).size() == sent; })) << child.err();
  }
  child.close_input();
  EXPECT_THAT(child.wait(), EndsWithStatus(0));
}

TEST_F(LoadTest, EachBadRecordMakesOneLetterAndCostsNoNeighbour) {
  index = make_index();
  const Words bad{R"({"id":"x",)", "[1,2]", R"({"n":1})", R"({"id":"y","n":"many"})",
                  std::format(R"({{"id":"{:z<600}"}})", "")};
  std::string records = "{\"id\":\"first\"}\n";
  for (const auto& [at, record] : std::views::enumerate(bad)) {
    records += std::format("{}\n{{\"id\":{}}}\n", record, at);
  }
  folder.write("a.ndjson", records + std::format("{{\"id\":\"big\",\"x\":\"{:x<2000}\"}}\n", ""));
  folder.write("b.csv", "id,n\nc,1\nd,2,3\ne,4\nf,5\n");

  const auto result = load({"a.ndjson", "b.csv", "--id-field", "id", "--max-record-size", "1KiB"});

  ASSERT_THAT(result, EndsWithStatus(3));
  EXPECT_EQ(count(result, "dead_letters"), 7);
  EXPECT_EQ(count(result, "indexed"), 9);
  EXPECT_EQ(server.count(index), 9);
  const Words letters = letters_of(result);
  ASSERT_THAT(letters, SizeIs(7));
  for (std::size_t at = 0; at < bad.size(); ++at) {
    EXPECT_EQ(text(letters[at], "original"), bad[at]);
    EXPECT_EQ(text(letters[at], "place"), std::format("a.ndjson:{}", (2 * at) + 2));
  }
  EXPECT_EQ(text(letters[5], "place"), "a.ndjson:12");
  EXPECT_EQ(text(letters[6], "original"), "d,2,3");
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("a.ndjson:2: " + text(letters[0], "reason")),
                    HasSubstr("freshet retry " + text(result.out, "dead_letter_file"))));
}

TEST_F(LoadTest, ARerunGivesTheSameIds) {
  folder.write("a.ndjson", "{\"n\":1}\n{\"n\":1}\n");
  ASSERT_THAT(load({"a.ndjson"}), EndsWithStatus(0));
  const Documents first = server.documents(index);
  EXPECT_THAT(first, SizeIs(2));

  const auto again = load({"./a.ndjson"});
  ASSERT_THAT(again, EndsWithStatus(0));
  EXPECT_EQ(count(again, "read"), 2);
  EXPECT_EQ(server.documents(index), first);
}

TEST_F(LoadTest, RefusesAnEditedFileUnlessAppendingOrTheIndexIsNew) {
  folder.write("a.ndjson", "{\"n\":1}\n{\"n\":2}\n");
  ASSERT_THAT(load({"a.ndjson"}), EndsWithStatus(0));

  folder.write("a.ndjson", "{\"n\":3}\n{\"n\":2}\n");
  const auto refused = load({"a.ndjson"});
  EXPECT_THAT(refused, EndsWithStatus(2));
  EXPECT_THAT(refused.err, AllOf(HasSubstr("--append"), HasSubstr("--id-field")));
  EXPECT_THAT(sources(), SizeIs(2));

  EXPECT_THAT(load({"a.ndjson", "--append"}), EndsWithStatus(0));
  EXPECT_THAT(sources(), SizeIs(4));

  server.must("DELETE", "/" + index);
  folder.write("a.ndjson", "{\"n\":4}\n");
  EXPECT_THAT(load({"a.ndjson"}), EndsWithStatus(0));
  EXPECT_THAT(sources(), SizeIs(1));
}

TEST_F(LoadTest, NeedsNoRightButBulk) {
  const FaultProxy proxy{url, [](const HttpRequest& request) -> Fault {
                           if (request.is_bulk()) return fault::Pass{};
                           return fault::server_error(403, "security_exception", "no permissions");
                         }};
  url = proxy.url();
  folder.write("a.ndjson", "{\"n\":1}\n{\"n\":2}\n");
  EXPECT_THAT(load({"a.ndjson"}), EndsWithStatus(0));
  EXPECT_THAT(sources(), SizeIs(2));
}

TEST_F(LoadTest, CredentialsReachTheServerAndNothingElse) {
  index = make_index();
  FaultProxy proxy{url};
  url = "http://ingest:swordfish@" + proxy.address();
  folder.write("a.ndjson", "{\"n\":1}\n{\"n\":\"many\"}\n");
  const auto loaded = load({"a.ndjson", "--header", "X-Key: swordfish"});
  ASSERT_THAT(loaded, EndsWithStatus(3));
  EXPECT_EQ(proxy.bulk_requests().at(0).header("Authorization"), "Basic aW5nZXN0OnN3b3JkZmlzaA==");

  std::string seen = loaded.out + loaded.err;
  const auto see = [&](const Words& words) {
    const auto result = load(words);
    EXPECT_NE(result.status, 0);
    seen += result.out + result.err;
  };
  see({"a.ndjson", "--ulr", url});
  see({"a.ndjson", "--password=swordfish"});
  see({"a.ndjson", "--user", "ingest:swordfish"});
  see({url});
  proxy.stop();
  see({"a.ndjson"});
  for (const auto& entry : std::filesystem::recursive_directory_iterator{folder / "state"}) {
    seen += entry.path().string() + (entry.is_regular_file() ? read_file(entry) : "");
  }
  EXPECT_THAT(seen, AllOf(Not(HasSubstr("swordfish")), Not(HasSubstr("aW5nZXN0"))));
}

TEST_F(LoadTest, TakesSecretsFromFilesAndTheEnvironment) {
  const FaultProxy proxy{url};
  url = proxy.url();
  folder.write("a.ndjson", "{}");
  folder.write("secret", "pw\n");
  const auto header_sent = [&](Words words, const char* name = "Authorization") {
    words.emplace_back("a.ndjson");
    EXPECT_THAT(load(words), EndsWithStatus(0));
    return proxy.requests().back().header(name).value_or("");
  };
  options.environment["FRESHET_API_KEY"] = "a2V5";
  options.environment["AWS_ACCESS_KEY_ID"] = "ID";
  options.environment["AWS_SECRET_ACCESS_KEY"] = "key";
  EXPECT_EQ(header_sent({}), "ApiKey a2V5");
  EXPECT_EQ(header_sent({"--user", "me", "--password-file", "secret"}), "Basic bWU6cHc=");
  EXPECT_EQ(header_sent({"--token-file", "secret"}), "Bearer pw");
  EXPECT_THAT(header_sent({"--aws-region", "eu-west-1"}), HasSubstr("/eu-west-1/es/aws4_request"));
  EXPECT_EQ(header_sent({"--header-file", "X-Key=secret"}, "X-Key"), "pw");
  EXPECT_EQ(header_sent({"--header-env", "X-Key=AWS_ACCESS_KEY_ID"}, "X-Key"), "ID");
}

TEST_F(LoadTest, BadUsageNamesItsCauseAndWritesNothing) {
  folder.write("a.ndjson", R"({"order":{"no":1}})");
  const auto expect_refusal = [&](const Words& words, const char* cause) {
    const auto result = load(words);
    EXPECT_THAT(result, EndsWithStatus(2));
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_THAT(text(result.out, "error"), HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(result.out, '\n'), 1);
  };
  expect_refusal({}, "no file is named");
  expect_refusal({"a.ndjson", "missing.csv"}, "missing.csv: there is no such file");
  expect_refusal({"a.ndjson", "--id-field", "no"}, "\"order.no\"");
  expect_refusal({"a.ndjson", "--id-field", ""}, "--id-field: its value is empty");
  expect_refusal({"a.ndjson", "--idfield", "no"}, "no flag --idfield");
  expect_refusal({"a.ndjson", "--action", "delete"}, "add --id-field");
  expect_refusal({"a.ndjson", "--action", "merge"}, "upsert");
  expect_refusal({"a.ndjson", "--batch-size", "0"}, "--batch-size");
  expect_refusal({"a.ndjson", "--user", "me"}, "FRESHET_PASSWORD");
  expect_refusal({"a.ndjson", "--cluster-name", "another"}, "freshet-test");
  EXPECT_EQ(server.call("GET", "/" + index).status, 404);
  index = "Orders";
  expect_refusal({"a.ndjson"}, "lower case");
}

TEST_F(LoadTest, FailsAtOnceWithoutAServer) {
  const ReservedPort closed;
  url = closed.url();
  const auto result = load({"-"}, "{}\n");
  EXPECT_THAT(result, EndsWithStatus(1));
  EXPECT_THAT(text(result.out, "error"), HasSubstr(closed.address()));
}

TEST(CommandHelpTest, EveryHelpHasAnExample) {
  for (const char* command : {"load", "retry"}) {
    const auto result = run_process({FRESHET_COMMAND, command, "--help"});
    EXPECT_THAT(result, EndsWithStatus(0));
    EXPECT_THAT(result.out, HasSubstr(std::format("Examples:\n  freshet {} ", command)));
  }
  EXPECT_THAT(run_process({FRESHET_COMMAND, "--version"}).out, StartsWith("freshet 0."));
  EXPECT_THAT(run_process({FRESHET_COMMAND}), EndsWithStatus(2));
}

}  // namespace
}  // namespace freshet::testing
