// Loads that are watched, stopped and killed while they run.

#include <algorithm>
#include <random>

#include <freshet/cli/connection.hpp>
#include <freshet/cli/progress.hpp>
#include <freshet/tests/cli/command_test.hpp>

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;

class InterruptionTest : public CommandTest {
 protected:
  InterruptionTest() {
    index = make_index();
    url = proxy.url();
  }

  /// Ids repeat, and every thousandth record is refused by the mapping. The padding is stored but
  /// not indexed, and spreads the records over many checkpoints.
  void write_records(std::size_t total, std::size_t ids, std::size_t padding) {
    server.must("PUT", "/" + index + "/_mapping", R"({"dynamic":false})");
    std::mt19937 random{7};
    std::string records;
    for (std::size_t n = 1; n <= total; ++n) {
      const std::string id = std::to_string(random() % ids);
      const bool bad = n % 1000 == 0;
      const std::string record = std::format(R"({{"id":{},"n":{},"pad":"{:<{}}"}})", id,
                                             bad ? "\"many\"" : std::to_string(n), "", padding);
      records += record + '\n';
      if (!bad) expected[id] = record;
    }
    folder.write("a.ndjson", records);
  }

  [[nodiscard]] bool has_checkpoint() const {
    std::error_code missing;
    return std::ranges::any_of(
        std::filesystem::directory_iterator{folder / "state/freshet/checkpoints", missing},
        [](const auto& entry) { return entry.path().extension() == ".json"; });
  }

  /// Lets the load send `bytes`, and kills it while more is on its way.
  void kill_after(const Words& words, std::size_t bytes, bool await_checkpoint) {
    const std::size_t faults = proxy.fault_count();
    proxy.set_script(hold_after(bytes));
    ChildProcess child{load_command(words), options};
    ASSERT_TRUE(eventually([&] {
      return !child.running() ||
             (proxy.fault_count() > faults && (!await_checkpoint || has_checkpoint()));
    })) << child.err();
    child.signal(SIGKILL);
    EXPECT_THAT(child.wait(), EndsWithStatus(128 + SIGKILL));
    proxy.set_script({});
    proxy.release();
  }

  /// Kills the load at seeded points, then lets it finish, at first through faults.
  ProcessResult load_with_crashes(const Words& words, std::uint32_t seed) {
    std::mt19937 random{seed};
    kill_after(words, 2'500'000 + (random() % 500'000), true);
    for (int crash = 0; crash < 2; ++crash) kill_after(words, random() % 1'500'000, false);
    proxy.set_script([faults = random_faults(seed, {.late = false}),
                      left = 12](const HttpRequest& request) mutable {
      return request.is_bulk() && left-- > 0 ? faults(request) : fault::Pass{};
    });
    return load(words);
  }

  FaultProxy proxy{server.url()};
  Documents expected;
};

TEST_F(InterruptionTest, AfterCrashesTheIndexIsTheInputAppliedInOrder) {
  write_records(20'000, 8000, 400);
  const auto result = load_with_crashes({"a.ndjson", "--id-field", "id", "--batch-size", "500"}, 1);
  ASSERT_THAT(result, EndsWithStatus(3));
  EXPECT_LT(count(result, "read"), 20'000);
  EXPECT_TRUE(server.documents(index) == expected);
  EXPECT_THAT(letters_of(result), SizeIs(20));
  EXPECT_FALSE(has_checkpoint());
}

TEST_F(InterruptionTest, CrashesDoubleNothingWithoutIds) {
  write_records(20'000, 10, 400);
  const auto result = load_with_crashes({"a.ndjson", "--batch-size", "500"}, 2);
  ASSERT_THAT(result, EndsWithStatus(3));
  EXPECT_LT(count(result, "read"), 20'000);
  EXPECT_EQ(server.count(index), 19'980);
  EXPECT_THAT(letters_of(result), SizeIs(20));
}

TEST_F(InterruptionTest, StartsOverIfTheIndexWasRecreated) {
  write_records(8000, 10, 400);
  const Words words{"a.ndjson", "--batch-size", "500"};
  kill_after(words, 2'500'000, true);
  server.must("DELETE", "/" + index);
  server.must("PUT", "/" + index, R"({"mappings":{"dynamic":false}})");

  const auto result = load(words);
  EXPECT_THAT(result, EndsWithStatus(0));
  EXPECT_EQ(server.count(index), 8000);
}

TEST_F(InterruptionTest, ASignalStopsWithStatus1AndTheNextRunReadsOnlyTheRest) {
  write_records(900, 10, 60'000);  // more than is read ahead of the server
  proxy.set_script(hold_after(0));
  ChildProcess child{load_command({"a.ndjson"}), options};
  ASSERT_TRUE(eventually([&] { return proxy.fault_count() > 0; }));
  child.signal(SIGTERM);
  ASSERT_TRUE(eventually([&] { return child.err().contains("stopping"); }));
  proxy.set_script({});
  proxy.release();
  const auto stopped = child.wait();
  ASSERT_THAT(stopped, EndsWithStatus(1));
  EXPECT_THAT(stopped.err, HasSubstr("it resumes"));
  EXPECT_EQ(text(stopped.out, "outcome"), "stopped");

  const auto resumed = load({"a.ndjson"});
  ASSERT_THAT(resumed, EndsWithStatus(0));
  EXPECT_EQ(count(stopped, "read") + count(resumed, "read"), 900);
  EXPECT_EQ(server.count(index), 900);
}

TEST_F(InterruptionTest, ATerminalGetsABarThatLogLinesDoNotBreak) {
  write_records(8000, 10, 400);
  proxy.set_script(hold_after(2'500'000));
  std::string command = "stty cols 70; exec";
  for (const std::string& word : load_command({"a.ndjson", "--batch-size", "500"})) {
    command += ' ' + cli::shell_word(word);
  }
  options.environment["TERM"] = "xterm";
  options.environment["NO_COLOR"] = "1";
  options.environment["SHELL"] = "/bin/sh";
  ChildProcess terminal{{"script", "--quiet", "--return", "--command", command, "/dev/null"},
                        options};
  ASSERT_TRUE(eventually([&] { return terminal.out().contains(" left"); })) << terminal.out();
  ASSERT_TRUE(terminal.write("\x03"));
  ASSERT_TRUE(eventually([&] { return terminal.out().contains("gives up\r\n["); }))
      << terminal.out();
  proxy.set_script({});
  proxy.release();
  const std::string screen = terminal.wait().out;

  EXPECT_THAT(screen,
              ContainsRegex(R"(\[=+ +\] [0-9]+%  [0-9,]+ records  [0-9,]+/s  [0-9:]+ left)"));
  EXPECT_THAT(screen, ContainsRegex("\r\x1b\\[K[-0-9 :.]+ info stopping"));
  EXPECT_THAT(screen, Not(ContainsRegex("\\[[= ]+\\][^\r]{57}")));
  EXPECT_THAT(screen.substr(screen.rfind("\x1b[K")), Not(HasSubstr("records  ")));
}

TEST_F(InterruptionTest, ALogGetsPlainLines) {
  ChildProcess child{load_command({"-"}), options};
  ASSERT_TRUE(child.write("{}\n{}\n"));
  ASSERT_TRUE(eventually([&] { return child.err().contains("info 2 records"); })) << child.err();
  child.close_input();
  EXPECT_EQ(child.wait().err.find_first_of("\r\x1b"), std::string::npos);
}

TEST(ProgressTest, TheBarFitsAnyWidth) {
  const cli::Progress progress{.records = 12'345'678'901,
                               .dead_letters = 1000,
                               .records_per_second = 250'000,
                               .share = 0.5,
                               .left = 3725s};
  EXPECT_EQ(progress.figures(), "50%  12,345,678,901 records  250,000/s  1:02:05 left  1,000 dead");
  for (std::size_t columns = 0; columns < 200; ++columns) {
    EXPECT_LE(progress.bar(columns).size(), columns);
  }
}

}  // namespace
}  // namespace freshet::testing
