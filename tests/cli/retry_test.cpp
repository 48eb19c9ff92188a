#include <fstream>

#include <freshet/tests/cli/command_test.hpp>

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class RetryTest : public CommandTest {
 protected:
  RetryTest() {
    index = make_index();
    url = proxy.url();
  }

  /// Loads `records`, of which some must be refused.
  ProcessResult make_letters(std::string_view records, Words words = {"--id-field", "id"}) {
    words.push_back(folder.write("a.ndjson", records));
    ProcessResult result = load(words);
    EXPECT_THAT(result, EndsWithStatus(3));
    letters = text(result.out, "dead_letter_file");
    return result;
  }

  void repair(std::string_view from, std::string_view to) {
    std::string content = read_file(letters);
    for (std::size_t at = 0; (at = content.find(from, at)) != std::string::npos; at += to.size()) {
      content.replace(at, from.size(), to);
    }
    folder.write(letters, content);
  }

  [[nodiscard]] Words retry_command(const Words& words = {}) const {
    Words command{FRESHET_COMMAND, "retry", "--json", letters};
    command.append_range(words);
    return command;
  }
  [[nodiscard]] ProcessResult retry(const Words& words = {}) const {
    return run_process(retry_command(words), {}, options);
  }

  /// Starts a retry whose first request stays with the proxy.
  ChildProcess start_held_retry() {
    const std::size_t faults = proxy.fault_count();
    proxy.set_script(hold_after(0));
    ChildProcess child{retry_command(), options};
    EXPECT_TRUE(eventually([&] { return proxy.fault_count() > faults; })) << child.err();
    proxy.set_script({});
    return child;
  }

  FaultProxy proxy{server.url()};
  std::string letters;
};

TEST_F(RetryTest, AUrlInPlaceOfTheFileIsRefusedWithoutShowingItsPassword) {
  letters = "http://ingest:swordfish@" + proxy.address();
  const ProcessResult result = retry();
  EXPECT_THAT(result, EndsWithStatus(2));
  EXPECT_THAT(result.err, HasSubstr("a URL is given as a file"));
  EXPECT_FALSE((result.out + result.err).contains("swordfish"));
}

TEST_F(RetryTest, SendsRepairedLettersAndRemovesTheFile) {
  make_letters(R"({"id":"a","n":"BAD"}
{"id":"b","n":BAD}
{"key":"c"}
{"id":"d"})");
  repair("BAD", "1");
  repair(R"("{\"key\":\"c\"}")", R"({"id":"c"})");

  const auto result = retry();
  ASSERT_THAT(result, EndsWithStatus(0));
  EXPECT_EQ(count(result, "indexed"), 3);
  EXPECT_EQ(server.count(index), 4);
  EXPECT_EQ(server.documents(index).at("b"), R"({"id":"b","n":1})");
  EXPECT_TRUE(std::filesystem::is_empty(std::filesystem::path{letters}.parent_path()));
}

TEST_F(RetryTest, GivesTheIdThatTheLoadWouldHave) {
  make_letters("{\"n\":1}\n{\"n\":\"many\"}\n", {});
  server.must("DELETE", "/" + index);
  server.must("PUT", "/" + index, R"({"mappings":{"dynamic":false}})");
  ASSERT_THAT(retry(), EndsWithStatus(0));
  EXPECT_THAT(sources(), ElementsAre(R"({"n":"many"})"));

  ASSERT_THAT(load({"a.ndjson"}), EndsWithStatus(0));
  EXPECT_THAT(sources(), SizeIs(2));
}

TEST_F(RetryTest, OverwritesOnlyWhenTold) {
  make_letters("{\"id\":\"a\",\"n\":\"BAD\"}\n{\"id\":\"a\",\"n\":2}\n");
  repair("BAD", "1");

  const auto refused = retry();
  EXPECT_THAT(refused, EndsWithStatus(3));
  EXPECT_THAT(refused.err, HasSubstr("--overwrite"));
  EXPECT_THAT(lines_of(letters), ElementsAre(HasSubstr("already exists")));
  EXPECT_THAT(sources(), ElementsAre(R"({"id":"a","n":2})"));

  EXPECT_THAT(retry({"--overwrite"}), EndsWithStatus(0));
  EXPECT_THAT(sources(), ElementsAre(R"({"id":"a","n":"1"})"));
}

TEST_F(RetryTest, PartialWritesNeedOverwriteAndAreAllAppliedInOrder) {
  const auto loaded =
      make_letters("{\"id\":\"a\",\"n\":\"BAD\",\"x\":1}\n{\"id\":\"a\",\"n\":\"BAD2\"}\n",
                   {"--id-field", "id", "--action", "upsert"});
  EXPECT_THAT(loaded.err, HasSubstr(" --overwrite\n"));
  repair("BAD", "1");
  EXPECT_THAT(retry(), EndsWithStatus(2));
  EXPECT_THAT(sources(), IsEmpty());
  EXPECT_THAT(retry({"--overwrite"}), EndsWithStatus(0));
  EXPECT_THAT(sources(), ElementsAre(R"({"id":"a","n":"12","x":1})"));
}

TEST_F(RetryTest, SeveralLettersForOneIdEndAsTheLast) {
  make_letters(R"({"id":"a","n":"BAD1"}
{"id":"b","n":"BAD1"}
{"id":"a","n":"BAD2"}
{"id":"b","n":"WORSE"}
{"id":"a","n":"BAD3"})");
  repair("BAD", "");

  const auto result = retry();
  EXPECT_THAT(result, EndsWithStatus(3));
  EXPECT_EQ(count(result, "read"), 5);
  EXPECT_EQ(count(result, "skipped"), 2);
  EXPECT_EQ(count(result, "dead_letters"), 2);
  EXPECT_THAT(sources(), ElementsAre(R"({"id":"a","n":"3"})"));
  EXPECT_THAT(lines_of(letters), ElementsAre(HasSubstr("a later letter"), HasSubstr("WORSE")));

  repair("WORSE", "2");
  EXPECT_THAT(retry(), EndsWithStatus(0));
  EXPECT_EQ(server.documents(index).at("b"), R"({"id":"b","n":"2"})");
}

TEST_F(RetryTest, KeepsJustWhatIsStillDeadWithItsNewReason) {
  make_letters(std::format(R"({{"id":"a","n":BAD}}
{{"id":"b","n":WORSE}}
{{"id":"c","pad":"{}"}})",
                           std::string(70'000, 'x')),
               {"--id-field", "id", "--max-record-size", "1KiB"});
  repair("BAD", "1");
  repair("WORSE", "true");
  const std::string torn = R"({"version":1,"key":"01)";
  std::ofstream{letters, std::ios::app} << torn;

  const auto result = retry();
  EXPECT_THAT(result, EndsWithStatus(3));
  EXPECT_EQ(count(result, "dead_letters"), 3);
  EXPECT_THAT(sources(), ElementsAre(R"({"id":"a","n":1})"));
  const Words left = lines_of(letters);
  ASSERT_THAT(left, SizeIs(3));
  EXPECT_THAT(text(left[0], "reason"), HasSubstr("_parsing_exception"));
  EXPECT_THAT(text(left[0], "place"), HasSubstr("a.ndjson:2"));
  EXPECT_THAT(text(left[1], "reason"), HasSubstr("only the record's start"));
  EXPECT_EQ(left[2], torn);

  EXPECT_THAT(retry(), EndsWithStatus(3));
  EXPECT_THAT(lines_of(letters), SizeIs(3));
}

TEST_F(RetryTest, ACrashOrASecondSignalLosesNoLetter) {
  make_letters(R"({"id":"a","n":"BAD"})");
  repair("BAD", "1");
  const std::string before = read_file(letters);

  ChildProcess killed = start_held_retry();
  killed.signal(SIGKILL);
  killed.wait();
  EXPECT_EQ(read_file(letters), before);

  ChildProcess stopped = start_held_retry();
  stopped.signal(SIGINT);
  ASSERT_TRUE(eventually([&] { return stopped.err().contains("stopping"); }));
  stopped.signal(SIGINT);
  EXPECT_THAT(stopped.wait(), EndsWithStatus(1));
  EXPECT_EQ(read_file(letters), before);
}

TEST_F(RetryTest, KeepsLettersThatARunningJobAddsMeanwhile) {
  ChildProcess job{load_command({"-"}), options};
  const auto await_letter = [&](std::string_view text) {
    return eventually([&] {
      std::error_code missing;
      for (const auto& entry :
           std::filesystem::directory_iterator{folder / "state/freshet/dead-letters", missing}) {
        if (entry.path().extension() == ".ndjson") letters = entry.path();
      }
      return !letters.empty() && read_file(letters).contains(text);
    });
  };
  ASSERT_TRUE(job.write("{\"n\":\"BAD\"}\n") && await_letter("}\n"));
  repair("BAD", "1");

  ChildProcess retrying = start_held_retry();
  ASSERT_TRUE(job.write("{\"n\":\"DURING\"}\n") && await_letter("DURING"));
  proxy.release();
  EXPECT_THAT(retrying.wait(), EndsWithStatus(0));
  ASSERT_TRUE(job.write("{\"n\":\"AFTER\"}\n"));
  job.close_input();
  EXPECT_THAT(job.wait(), EndsWithStatus(3));

  EXPECT_THAT(lines_of(letters), ElementsAre(HasSubstr("DURING"), HasSubstr("AFTER")));
  EXPECT_THAT(sources(), ElementsAre(R"({"n":"1"})"));
}

TEST_F(RetryTest, SendsCredentialsOnlyToAServerThatTheUserNames) {
  options.environment["FRESHET_API_KEY"] = "a2V5";
  const auto loaded = make_letters(R"({"id":"a","n":"BAD"})");
  EXPECT_THAT(loaded.err, HasSubstr(letters + " --url " + url));
  repair("BAD", "1");
  const std::size_t requests = proxy.request_count();

  const auto refused = retry();
  EXPECT_THAT(refused, EndsWithStatus(2));
  EXPECT_THAT(refused.err, AllOf(HasSubstr(url), HasSubstr("--url")));
  EXPECT_EQ(proxy.request_count(), requests);

  EXPECT_THAT(retry({"--url", url}), EndsWithStatus(0));
  EXPECT_EQ(proxy.bulk_requests().back().header("Authorization"), "ApiKey a2V5");
}

TEST_F(RetryTest, FlagsOverrideTheLetters) {
  make_letters(R"({"id":"a","no":7,"n":"many"})");
  proxy.stop();
  index = server.unique_name();
  EXPECT_THAT(retry({"--url", server.url(), "--index", index, "--id-field", "no"}),
              EndsWithStatus(0));
  EXPECT_EQ(server.documents(index), (Documents{{"7", R"({"id":"a","no":7,"n":"many"})"}}));
}

TEST_F(RetryTest, LeavesAloneAFileThatItCannotUse) {
  make_letters(R"({"id":"a","n":"many"})");
  const std::string letter = read_file(letters);
  repair(index, "another");
  for (const std::string& content : {letter + read_file(letters), read_file(folder / "a.ndjson")}) {
    folder.write(letters, content);
    EXPECT_THAT(retry(), EndsWithStatus(2));
    EXPECT_EQ(read_file(letters), content);
  }
  letters = folder / "missing.ndjson";
  EXPECT_THAT(retry(), EndsWithStatus(2));
  EXPECT_FALSE(std::filesystem::exists(letters));
}

}  // namespace
}  // namespace freshet::testing
