// `freshet run`, `check` and `retry` on pipeline files.

#include <array>
#include <fstream>
#include <utility>

#include <freshet/tests/cli/pipeline/pipeline_test.hpp>
#include <freshet/tests/support/port.hpp>

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

TEST_F(PipelineTest, CheckTriesFilesAndIndicesAndWritesNothing) {
  FaultProxy proxy{server.url()};
  url = proxy.url();
  write_pipeline(std::format("{}{}", with_user, into_index));
  const auto expect_check = [&](int status, const std::string& words) {
    const ProcessResult result = freshet({"check", "pipeline.yaml"});
    EXPECT_THAT(result, EndsWithStatus(status));
    EXPECT_THAT(result.err, HasSubstr(words));
  };
  expect_check(2, "pipeline.yaml:6: file: in.ndjson: there is no such file");
  folder.write("in.ndjson", R"({"order":{"id":1}})");
  expect_check(2, R"("order.id")");
  folder.write("in.ndjson", R"({"id":1})");
  expect_check(2, "pipeline.yaml:8: lookup: there is no index");
  add_user("u", "{}");
  expect_check(0, "is valid");
  for (const HttpRequest& request : proxy.requests()) EXPECT_EQ(request.method, "GET");
  EXPECT_FALSE(std::filesystem::exists(folder / "state"));

  const ReservedPort closed;
  url = closed.url();
  expect_check(1, closed.address());
}

TEST_F(PipelineTest, ReadsThePipelineFromStandardInput) {
  folder.write("in.csv", "id;n\n007;1,5\n");
  write_pipeline(into_index, "path: in.csv, types: {n: number}, locale: de-DE");
  EXPECT_THAT(freshet({"run", "-", "--once"}, read_file(folder / "pipeline.yaml")),
              EndsWithStatus(0));
  EXPECT_THAT(server.documents(index), ElementsAre(Pair("007", R"({"id":"007","n":1.5})")));
}

TEST_F(PipelineTest, ResumesOnAnyHostUntilTheIndexIsRecreated) {
  folder.write("in.ndjson", "{\"id\":1}\n");
  write_pipeline(into_index);
  EXPECT_EQ(count(run_once(), "read"), 1U);
  folder.write("in.ndjson", "{\"id\":1}\n{\"id\":2}\n");
  options.environment["XDG_STATE_HOME"] = (folder / "another-host").string();
  EXPECT_EQ(count(run_once(), "read"), 1U);
  server.must("DELETE", "/" + json_members(server.must("GET", "/" + index)).begin()->first);
  EXPECT_EQ(count(run_once(), "read"), 2U);
  EXPECT_EQ(server.count(index), 2U);
}

TEST_F(PipelineTest, AnEditedFileWithoutIdsIsNeverDoubled) {
  for (const std::string_view sink :
       {std::string_view{"sink: {type: index, index: '${INDEX}'}"}, into_totals}) {
    index = server.unique_name();
    write_pipeline(sink);
    folder.write("in.ndjson", "{\"user\":\"a\",\"n\":1}\n{\"user\":\"b\",\"n\":2}\n");
    ASSERT_THAT(run_once(), EndsWithStatus(0));
    const Documents before = server.documents(index);
    folder.write("in.ndjson",
                 "{\"user\":\"a\",\"n\":7}\n{\"user\":\"b\",\"n\":2}\n{\"user\":\"b\"}\n");
    for (const char* host : {"state", "another-host"}) {
      const ProcessResult result = freshet(
          {"run", "pipeline.yaml", "--once", "--state-dir", std::format("{}/freshet", host)});
      EXPECT_NE(result.status, 0);
      EXPECT_THAT(result.err, AllOf(HasSubstr("changed"), Not(HasSubstr("--append"))));
      EXPECT_EQ(server.documents(index), before);
    }
  }
}

TEST_F(PipelineTest, ASumThatTurnsRealIsSearchedWithItsFraction) {
  write_pipeline(into_totals);
  for (const char* const n : {"1", "0.5"}) {
    std::ofstream{folder / "in.ndjson", std::ios::app} << std::format(R"({{"user":"a","n":{}}})", n)
                                                       << '\n';
    ASSERT_THAT(run_once(), EndsWithStatus(0));
  }
  EXPECT_EQ(json_at(server.must("GET", std::format("/{}/_count?q=sum.n:1.5", index)), {"count"}),
            "1");
}

TEST_F(PipelineTest, FollowsOnFromASingleRunAsFilesGrowRotateAndAppear) {
  const auto append = [&](const char* name, int n) {
    std::ofstream{folder / name, std::ios::app} << std::format(R"({{"user":"a","n":{}}})", n)
                                                << '\n';
  };
  const auto reaches = [&](const char* total) {
    return eventually([&] { return totals()["a"] == total; });
  };
  append("a.log", 1);
  write_pipeline(into_totals, "path: '*.log', poll_period: 20ms");
  EXPECT_THAT(freshet({"check", "pipeline.yaml"}), EndsWithStatus(0));
  ASSERT_THAT(run_once(), EndsWithStatus(0));

  ChildProcess follower = start({});
  append("a.log", 2);
  ASSERT_TRUE(reaches("2 3")) << follower.err();
  append("a.log", 4);
  std::filesystem::rename(folder / "a.log", folder / "a.log.1");
  append("a.log", 8);
  append("b.log", 16);
  ASSERT_TRUE(reaches("5 31")) << follower.err();
  follower.signal(SIGTERM);
  EXPECT_THAT(follower.wait(), EndsWithStatus(0));

  std::filesystem::rename(folder / "b.log", folder / "b.log.1");
  append("b.log", 32);
  EXPECT_THAT(run_once(), EndsWithStatus(0));
  EXPECT_EQ(totals()["a"], "6 63");
}

TEST_F(PipelineTest, UpsertsKeepTheirOrderWhereverTheIdComesFrom) {
  add_user("u", R"({"id":"x"})");
  std::string input;
  for (int n = 1; n <= 60; ++n)
    input += std::format("{{\"id\":\"x\",\"user\":\"u\",\"n\":{}}}\n", n);
  folder.write("in.ndjson", input);
  parallelism = 5;
  for (const char* id_field : {"id", "who.id"}) {
    index = server.unique_name();
    write_pipeline(
        std::format("{}sink: {{type: index, index: '${{INDEX}}', id_field: {}, action: upsert}}",
                    with_user, id_field));
    ASSERT_THAT(run_once(), EndsWithStatus(0));
    EXPECT_THAT(server.documents(index), ElementsAre(Pair("x", HasSubstr(R"("n":60)"))));
  }
}

TEST_F(PipelineTest, RetryTakesLettersThroughTheTransformsAgain) {
  index = make_index();
  add_user("u", R"({"name":"old"})");
  folder.write("in.ndjson", R"({"id":1,"user":"u","n":"BAD"})");
  write_pipeline(std::format("{}{}", with_user, into_index));
  const ProcessResult first = run_once();
  ASSERT_THAT(first, EndsWithStatus(3));
  const std::string letters = text(first.out, "dead_letter_file");
  std::string letter = read_file(letters);
  EXPECT_THAT(json_at(letter, {"retry"}), AllOf(Not(HasSubstr(url)), Not(HasSubstr(index))));
  folder.write(letters, letter.replace(letter.rfind("BAD"), 3, "5"));
  add_user("u", R"({"name":"new"})");

  const std::string intended = std::exchange(index, server.unique_name());
  const ProcessResult elsewhere = freshet({"retry", letters});
  EXPECT_THAT(elsewhere, EndsWithStatus(2));
  EXPECT_THAT(elsewhere.err, HasSubstr("--through"));
  index = intended;
  EXPECT_THAT(freshet({"retry", letters, "--index", "other"}), EndsWithStatus(2));

  EXPECT_THAT(freshet({"retry", letters}), EndsWithStatus(0));
  EXPECT_THAT(sources(), ElementsAre(R"({"id":1,"user":"u","n":"5","who":{"name":"new"}})"));
  EXPECT_FALSE(std::filesystem::exists(letters));
}

TEST_F(PipelineTest, CredentialsGoOnlyToAPipelineThatTheUserNames) {
  index = make_index();
  url = std::format("http://ingest:swordfish@{}", server.address());
  folder.write("in.ndjson", R"({"id":1,"n":"BAD"})");
  write_pipeline(into_index);
  const ProcessResult first = run_once();
  const std::string letters = text(first.out, "dead_letter_file");
  EXPECT_THAT(first.out + first.err + read_file(letters), Not(HasSubstr("swordfish")));
  EXPECT_THAT(first.err, HasSubstr(letters + " --through "));
  EXPECT_THAT(freshet({"retry", letters}), EndsWithStatus(2));
  EXPECT_THAT(freshet({"retry", letters, "--through", "pipeline.yaml"}), EndsWithStatus(3));
}

TEST_F(PipelineTest, AnAggregatesLettersAreRefusedAndCountOnceFromTheInput) {
  const std::string input = "{\"user\":\"a\",\"n\":1}\n{\"user\":\"a\",\"n\":\"two\"}\n";
  folder.write("in.ndjson", input);
  write_pipeline(into_totals);
  const ProcessResult first = run_once();
  ASSERT_THAT(first, EndsWithStatus(3));
  const ProcessResult refused = freshet({"retry", text(first.out, "dead_letter_file")});
  EXPECT_THAT(refused, EndsWithStatus(2));
  EXPECT_THAT(refused.err, HasSubstr("add the repaired records to the pipeline's input"));
  folder.write("in.ndjson", input + "{\"user\":\"a\",\"n\":2}\n");
  EXPECT_THAT(run_once(), EndsWithStatus(0));
  EXPECT_THAT(totals(), ElementsAre(Pair("a", "2 3")));
}

TEST_F(PipelineTest, TwoWorkersWithAKeyShareOnePipeline) {
  folder.write("in.ndjson",
               "{\"user\":\"a\",\"n\":1}\n{\"user\":\"b\",\"n\":2}\n{\"user\":\"a\",\"n\":4}\n");
  write_pipeline(into_totals, "path: in.ndjson, worker: 1");
  folder.write("key", run_process({FRESHET_COMMAND, "keygen"}).out);
  const std::array<ReservedPort, 2> ports;
  const std::string workers = std::format("{},{}", ports[0].address(), ports[1].address());
  const ProcessResult plan = freshet({"run", "pipeline.yaml", "--workers", workers, "--plan"});
  ASSERT_THAT(plan, EndsWithStatus(0));
  EXPECT_THAT(freshet({"run", "--plan=dot", "pipeline.yaml"}).out, HasSubstr("digraph"));

  const auto worker = [&](const char* number) {
    return start({"--once", "--workers", workers, "--worker", number, "--cluster-key-file", "key"});
  };
  ChildProcess first = worker("0");
  ChildProcess second = worker("1");
  EXPECT_THAT(first.wait(), EndsWithStatus(0));
  EXPECT_THAT(second.wait(), EndsWithStatus(0));
  EXPECT_THAT(totals(), ElementsAre(Pair("a", "2 5"), Pair("b", "1 2")));
}

TEST_F(PipelineTest, AUsersBinaryAddsItsOwnTransform) {
  std::string pipeline = read_file(CUSTOM_PIPELINE);
  folder.write("own.yaml",
               pipeline.insert(pipeline.find("source:"), "  checkpoint_index: ${CHECKPOINTS}\n"));
  std::filesystem::copy(std::filesystem::path{CUSTOM_PIPELINE}.replace_filename("signups.ndjson"),
                        folder.path());
  options.environment["ES_URL"] = url;
  EXPECT_THAT(run_process({CUSTOM_COMMAND, "run", "own.yaml", "--once"}, {}, with_variables()),
              EndsWithStatus(0));
  EXPECT_THAT(
      sources(),
      ElementsAre(HasSubstr(R"("price":24.50,"email":"***","card":{"number":"***","expires")"),
                  R"({"id":2,"plan":"free","price":0.00,"email":"***"})"));
  EXPECT_THAT(freshet({"check", "own.yaml"}), EndsWithStatus(2));
}

}  // namespace
}  // namespace freshet::testing
