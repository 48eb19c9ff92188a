#include <algorithm>
#include <atomic>
#include <format>
#include <fstream>
#include <future>
#include <set>

#include <freshet/operators/file/follow/follow_job.hpp>
#include <freshet/tests/support/eventually.hpp>

#include "file_fixture.hpp"

namespace freshet::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Ne;
using ::testing::SizeIs;
using Texts = std::vector<std::string>;

/// One record for each digit.
std::string lines(std::string_view digits) {
  std::string text;
  for (const char digit : digits) text += std::format("{{\"n\":{}}}\n", digit);
  return text;
}

std::string digits(const Texts& documents) {
  std::string text;
  for (const std::string& document : documents) text += document[document.size() - 2];
  return text;
}

class Follow : public FileFixture {
 protected:
  void TearDown() override { stop.request_stop(); }

  void append(const std::string& name, std::string_view text) {
    std::ofstream{folder / name, std::ios::app} << text;
  }
  void rename(const std::string& from, const std::string& to) {
    fs::rename(folder / from, folder / to);
  }
  FileOptions matching(const std::string& pattern) {
    return {.patterns = {folder / pattern}, .poll_period = poll_period, .target = target};
  }
  /// What a run that does not follow gives. No key may ever come twice.
  std::string once(const std::string& pattern) {
    const Loaded loaded = run_spout(matching(pattern));
    EXPECT_EQ(loaded.error, "");
    for (const RecordKey key : loaded.keys) EXPECT_TRUE(keys_.insert(key).second);
    return digits(loaded.documents);
  }

  void follow(const std::string& pattern) {
    FileOptions options = matching(pattern);
    options.follow = true;
    on_document = [this](const Loaded&, std::string_view) { ++count_; };
    running_ = std::async(std::launch::async, [this, options] { return run_spout(options); });
  }
  void await(std::size_t documents) {
    EXPECT_TRUE(eventually([&] { return count_ >= documents; }, 20s)) << documents;
  }
  Loaded finish() {
    stop.request_stop();
    Loaded loaded = running_.get();
    stop = {};
    EXPECT_THAT(loaded.letters, IsEmpty());
    return loaded;
  }

  /// For a run that ends by itself.
  std::string error() { return running_.get().error; }

  std::chrono::milliseconds poll_period = 40ms;
  FileTarget target;

 private:
  std::set<RecordKey> keys_;
  std::atomic<std::size_t> count_ = 0;
  std::future<Loaded> running_;
};

TEST_F(Follow, AHalfWrittenRowWaitsAndGetsTheKeyOfOneRead) {
  follow("in.csv");
  append("in.csv", "a,b\n1,2\n3,\"x\n");
  await(1);
  append("in.csv", "y\"\n5,6");
  await(2);
  append("in.csv", "7\n");
  await(3);
  const Loaded followed = finish();
  const Loaded whole = run_spout({.paths = {folder / "in.csv"}});
  EXPECT_EQ(followed.documents, whole.documents);
  EXPECT_EQ(followed.keys, whole.keys);
  EXPECT_EQ(followed.lines, whole.lines);
}

TEST_F(Follow, ARenamedFileIsFinishedFirstAndNeverReadAgain) {
  append("app.log", lines("01"));
  follow("app.log*");
  await(2);
  append("app.log", lines("2") + R"({"n":3})");
  rename("app.log", "app.log.1");
  append("app.log", lines("04"));
  await(6);
  const Loaded loaded = finish();
  EXPECT_EQ(digits(loaded.documents), "012304");
  EXPECT_NE(loaded.keys.at(0), loaded.keys.at(4));
  EXPECT_EQ(once("app.log*"), "");
}

TEST_F(Follow, ACopyThatIsMadeBeforeATruncationIsNotDoubled) {
  append("app.log", lines("01"));
  follow("app.log*");
  await(2);
  fs::copy_file(folder / "app.log", folder / "app.log.1");
  folder.write("app.log", lines("0345"));
  await(6);
  EXPECT_EQ(digits(finish().documents), "010345");
  EXPECT_EQ(once("app.log*"), "");
}

TEST_F(Follow, ADeletedFileIsReadToItsEnd) {
  append("app.log", lines("01"));
  follow("app.log");
  await(2);
  append("app.log", lines("2"));
  fs::remove(folder / "app.log");
  append("app.log", lines("3"));
  await(4);
  EXPECT_EQ(digits(finish().documents), "0123");
}

TEST_F(Follow, EachRunReadsExactlyWhatIsNew) {
  append("app.log", lines("01"));
  EXPECT_EQ(once("*.log*"), "01");
  append("app.log", lines("2"));
  rename("app.log", "app.log.1");
  append("app.log", lines("03"));
  append("web.log", lines("01"));
  EXPECT_EQ(once("*.log*"), "20301");
  folder.write("app.log.1.gz", gzipped(read_file(folder / "app.log.1")));
  fs::remove(folder / "app.log.1");
  EXPECT_EQ(once("*.log*"), "");
  append("app.log", lines("4"));
  rename("app.log", "app.old");
  append("app.log", lines("5"));
  EXPECT_EQ(once("*.log*"), "45");
}

TEST_F(Follow, AnEqualFirstLineNeverTakesOverAnOffset) {
  append("app.log", lines("0"));
  EXPECT_EQ(once("app.log"), "0");
  fs::remove(folder / "app.log");
  append("app.log", lines("01"));
  EXPECT_EQ(once("app.log"), "01");
  folder.write("app.log", lines("023"));
  EXPECT_EQ(once("app.log"), "023");
}

TEST_F(Follow, ALastLineWithoutItsEndComesAgainOnlyIfItGrew) {
  append("app.log", lines("0") + R"({"n":1})");
  EXPECT_EQ(once("app.log"), "01");
  EXPECT_EQ(once("app.log"), "");
  append("app.log", "\n" + lines("2") + R"({"n")");
  EXPECT_EQ(once("app.log"), "2");
  append("app.log", ":3}\n");
  EXPECT_EQ(once("app.log"), "3");
}

TEST_F(Follow, ARowThatHasGrownTakesTheKeyOfItsStub) {
  const auto keys_after = [&](std::string_view text) {
    append("in.csv", text);
    return run_spout(matching("in.csv")).keys;
  };
  const RecordKey stub = keys_after("a,b\n1,2\n3,4").at(1);
  EXPECT_THAT(keys_after("5"), ElementsAre(stub));
  EXPECT_THAT(keys_after(""), IsEmpty());
  const std::vector<RecordKey> later = keys_after("6\n7,8");
  ASSERT_THAT(later, ElementsAre(stub, Ne(stub)));
  EXPECT_THAT(keys_after("9\n"), ElementsAre(later[1]));
}

TEST_F(Follow, AStubIsReplacedEvenIfItsRunLeftNoCheckpoint) {
  append("in.csv", "a,b\n1,2\n");
  run_spout(matching("in.csv"));
  fs::copy(folder / "state/checkpoints", folder / "earlier");
  append("in.csv", "3,4");
  const RecordKey stub = run_spout(matching("in.csv")).keys.at(0);
  fs::copy(folder / "earlier", folder / "state/checkpoints", fs::copy_options::overwrite_existing);
  append("in.csv", "5\n");
  EXPECT_THAT(run_spout(matching("in.csv")).keys, ElementsAre(stub));
}

TEST_F(Follow, ARowThatHasGrownGetsItsOwnKeyWhereNoWriteIsReplaced) {
  target.keeps_first_write = [] { return true; };
  append("in.csv", "a,b\n1,2\n3,4");
  const RecordKey stub = run_spout(matching("in.csv")).keys.at(1);
  append("in.csv", "5\n");
  EXPECT_THAT(run_spout(matching("in.csv")).keys, ElementsAre(Ne(stub)));
}

TEST_F(Follow, ARunThatEndsLeavesALineThatIsStillBeingWritten) {
  poll_period = 4s;  // so that it would wait for half a minute
  append("in.csv", "a,b\n1,2\n3,4");
  auto run = std::async(std::launch::async, [&] { return run_spout(matching("in.csv")); });
  while (run.wait_for(20ms) != std::future_status::ready) append("in.csv", "4");
  EXPECT_THAT(run.get().documents, ElementsAre(R"({"a":"1","b":"2"})"));
}

TEST_F(Follow, AnEditAnywhereStopsAFollowingRunInsteadOfDoublingTheRest) {
  for (const std::string edited : {"91234", "09234", "01294", "1234", "801234"}) {
    const std::string name = edited + ".log";
    target.name = name;
    append(name, lines("01234"));
    EXPECT_EQ(once(name), "01234");
    folder.write(name, lines(edited));
    follow(name);
    EXPECT_THAT(error(), HasSubstr("would be doubled")) << edited;
  }
}

TEST_F(Follow, AnEditThatIsRenamedOverAFollowedFileStopsTheRun) {
  target.name = "index";
  append("app.log", lines("012"));
  follow("app.log");
  await(3);
  folder.write("edited", lines("912"));
  rename("edited", "app.log");
  EXPECT_THAT(error(), HasSubstr("would be doubled"));
}

TEST_F(Follow, ALogThatIsEmptiedIsNoEditEvenIfItStartsAlike) {
  target.name = "index";
  append("app.log", lines("0123"));
  EXPECT_EQ(once("app.log"), "0123");
  folder.write("app.log", lines("01456"));
  follow("app.log");
  await(5);
  EXPECT_EQ(finish().error, "");
}

TEST_F(Follow, ALineThatTakesThePlaceOfAStubIsAnotherDocument) {
  append("app.log", R"({"n":1})");
  EXPECT_EQ(once("app.log"), "1");
  folder.write("app.log", lines("23"));
  EXPECT_EQ(once("app.log"), "23");
}

TEST_F(Follow, AFileThatIsRenamedBeforeAnyCheckpointKeepsItsKeys) {
  append("app.log", lines("01"));
  const Loaded before = run_spout(matching("app.log*"));
  fs::remove_all(folder / "state/checkpoints");
  rename("app.log", "app.log.1");
  EXPECT_EQ(run_spout(matching("app.log*")).keys, before.keys);
}

TEST_F(Follow, ARotatedFileHasTheSameKeysOnAHostThatMeetsItUnderAnotherName) {
  append("app.log", lines("01"));
  run_spout(matching("app.log*"));
  fs::copy(folder / "state/checkpoints", folder / "saved");
  rename("app.log", "app.log.1");
  append("app.log", lines("23"));
  const Loaded before = run_spout(matching("app.log*"));
  ASSERT_EQ(digits(before.documents), "23");

  fs::remove_all(folder / "state");
  fs::create_directory(folder / "state");
  rename("saved", "state/checkpoints");
  rename("app.log", "app.log.2");
  EXPECT_EQ(run_spout(matching("app.log*")).keys, before.keys);
}

TEST_F(Follow, ARotatedFileKeepsItsKeysForANewIndex) {
  append("app.log", lines("01"));
  FileOptions options = matching("app.log*");
  options.target = {.name = "logs", .identity = [] { return "first"; }};
  const Loaded before = run_spout(options);
  fs::remove_all(folder / "state/checkpoints");
  rename("app.log", "app.log.1");
  options.target.identity = [] { return "second"; };
  EXPECT_EQ(run_spout(options).keys, before.keys);
}

TEST_F(Follow, TasksKeepTheirFilesAsOthersAppear) {
  tasks = 3;
  for (int n = 0; n < 6; ++n) append(std::format("m{}.log", n), lines("1"));
  EXPECT_EQ(once("*.log"), "111111");
  append("a.log", lines("2"));
  rename("m0.log", "z.log");
  EXPECT_EQ(once("*.log"), "2");
}

TEST_F(Follow, TheCheckpointForgetsFilesThatHaveGone) {
  for (int n = 0; n < 100; ++n) append(std::format("{}.log", n), lines("1"));
  EXPECT_THAT(once("*.log"), SizeIs(100));
  for (int n = 0; n < 100; ++n) fs::remove(folder / std::format("{}.log", n));
  append("last.log", lines("2"));
  EXPECT_EQ(once("*.log"), "2");
  for (const auto& entry : fs::directory_iterator{folder / "state/checkpoints"}) {
    EXPECT_LT(entry.file_size(), 4096U);
  }
}

TEST_F(Follow, AStreamGetsTheSameOrderAgainAfterAMark) {
  const FileOptions options{.patterns = {folder / "*.log"},
                            .progress = std::make_shared<FileProgress>()};
  const auto read_from = [&](std::optional<std::string>& position) {
    file::BlockQueue queue{[] {}};
    file::FollowJob{options,
                    {.task = {.state_dir = folder / "state"},
                     .folder = folder / "state",
                     .position = position,
                     .forbids_repeats = true},
                    queue,
                    {}}
        .run();
    Texts documents;
    while (const auto block = queue.take().block) {
      for (const file::Record& record : block->records) documents.emplace_back(record.text);
      position = block->position;
    }
    return digits(documents);
  };
  std::optional<std::string> position;
  append("a.log", lines("0"));
  append("b.log", lines("1"));
  EXPECT_EQ(read_from(position), "01");
  std::optional<std::string> mark = position;
  append("b.log", lines("2"));
  EXPECT_EQ(read_from(position), "2");
  append("a.log", lines("3"));
  append("b.log", lines("4"));
  EXPECT_EQ(read_from(position), "43");
  append("a.log", lines("5"));
  append("b.log", lines("6"));
  EXPECT_EQ(read_from(mark), "24356");
}

}  // namespace
}  // namespace freshet::testing
