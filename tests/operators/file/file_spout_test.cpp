#include <atomic>
#include <format>
#include <fstream>
#include <future>
#include <set>

#include <sys/stat.h>

#include <freshet/tests/support/eventually.hpp>
#include <freshet/topology/errors.hpp>

#include "file_fixture.hpp"

namespace freshet::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

using FileSpoutTest = FileFixture;

std::string numbered(int from, int to) {
  std::string text;
  for (int n = from; n < to; ++n) text += std::format("{{\"n\":{}}}\n", n);
  return text;
}

std::size_t distinct(const std::vector<RecordKey>& keys) {
  return std::set(keys.begin(), keys.end()).size();
}

const FileOptions guarded{.target = {.name = "index"}};

TEST_F(FileSpoutTest, KeysRepeatForAnAppendedFileAndDifferForEqualLines) {
  const Loaded before = load("in.ndjson", "{}\n{}");
  const Loaded after = load("in.ndjson", "{}\r\n\n{}\r\n{}\r\n");
  EXPECT_THAT(after.keys, ElementsAre(before.keys.at(0), before.keys.at(1), ::testing::_));
  EXPECT_EQ(distinct(after.keys), 3U);
}

TEST_F(FileSpoutTest, FilesOfOneNameNeverShareAKey) {
  const fs::path a = folder.write("a/in.ndjson", "{}\n");
  const fs::path b = folder.write("b/in.ndjson", "{}\n");
  const Loaded together = run_spout({.paths = {a, b}, .forget_when_finished = true});
  EXPECT_EQ(distinct(together.keys), 2U);
  EXPECT_THAT(load("b/in.ndjson", "{}\n").keys, ElementsAre(together.keys[1]));
  EXPECT_NE(load("c/other.ndjson", "{}\n").keys, load("d/other.ndjson", "{}\n").keys);
}

TEST_F(FileSpoutTest, AMovedFileKeepsItsKeys) {
  const Loaded before = load("a/in.ndjson", "{}\n", guarded);
  fs::remove_all(folder / "a");
  EXPECT_EQ(load("b/in.ndjson", "{}\n", guarded).keys, before.keys);
  fs::remove_all(folder / "state");
  EXPECT_EQ(load("c/in.ndjson", "{}\n", guarded).keys, before.keys);
}

TEST_F(FileSpoutTest, AFileThatIsNamedTwiceIsReadOnce) {
  EXPECT_THAT(run_spout({.paths = {folder.write("in.json", "{}"), folder / "./in.json"}}).documents,
              SizeIs(1));
}

TEST_F(FileSpoutTest, AMissingFileIsFoundBeforeAnyIsRead) {
  const Loaded loaded = run_spout({.paths = {folder.write("in.json", "{}"), folder / "gone.json"}});
  EXPECT_EQ(loaded.status, 2);
  EXPECT_THAT(loaded.error, HasSubstr("gone.json"));
  EXPECT_THAT(loaded.documents, IsEmpty());
}

TEST_F(FileSpoutTest, ALetterFromABoltHasTheDocumentAndItsPlace) {
  on_document = [](const Loaded&, std::string_view document) {
    if (document.contains('4')) throw BadRecord{"no"};
  };
  const Loaded loaded =
      run_spout({.paths = {folder.write("a.json", "{}"), folder.write("b.csv", "a,b\n1,2\n3,4\n"),
                           folder.write("c.json", "{}")}});
  ASSERT_THAT(loaded.letters, SizeIs(1));
  EXPECT_THAT(loaded.letters[0].place, EndsWith("b.csv:3"));
  EXPECT_EQ(loaded.letters[0].original, R"({"a":"3","b":"4"})");
}

TEST_F(FileSpoutTest, TheIdFieldIsLookedForBeyondAShortFirstFile) {
  const Loaded loaded =
      run_spout({.paths = {folder.write("a.json", "{}"), folder.write("b.json", R"({"id":1})")},
                 .id_field = "id"});
  EXPECT_THAT(loaded.ids, ElementsAre("1"));
  EXPECT_THAT(loaded.letters, SizeIs(1));
}

TEST_F(FileSpoutTest, TasksShareTheFilesAndTheProgress) {
  tasks = 3;
  FileOptions options{.progress = std::make_shared<FileProgress>()};
  std::uint64_t size = 0;
  for (int n = 0; n < 5; ++n) {
    options.paths.push_back(
        folder.write(std::format("{}/in.json.gz", n), gzipped(numbered(0, 100))));
    size += fs::file_size(options.paths.back());
  }
  const Loaded loaded = run_spout(options);
  EXPECT_THAT(loaded.keys, SizeIs(500));
  EXPECT_EQ(distinct(loaded.keys), 500U);
  EXPECT_EQ(options.progress->bytes_total, size);
  EXPECT_EQ(options.progress->bytes_read, size);
}

TEST_F(FileSpoutTest, AStoppedRunResumesWithItsHeaderAndIsThenForgotten) {
  constexpr std::size_t rows = 100'000;
  std::string text = "n,t\n";
  for (std::size_t n = 0; n < rows; ++n) text += std::format("{},\"a\nb\"\n", n);
  const FileOptions options{.paths = {folder.write("in.csv.gz", gzipped(text))},
                            .forget_when_finished = true};
  // Stopping through the file's own fault makes the place of the stop exact.
  const std::string bytes = read_file(options.paths[0]);
  folder.write("in.csv.gz", bytes.substr(0, bytes.size() / 2));
  const Loaded first = run_spout(options);
  ASSERT_EQ(first.status, 1);

  folder.write("in.csv.gz", bytes);
  const Loaded second = run_spout(options);
  EXPECT_EQ(first.documents.size() + second.documents.size(), rows);
  EXPECT_EQ(second.documents.at(0),
            std::format(R"({{"n":"{}","t":"a\nb"}})", first.documents.size()));

  const Loaded again = run_spout(options);
  EXPECT_EQ(again.documents.size(), rows);
  EXPECT_EQ(again.keys.back(), second.keys.back());
}

TEST_F(FileSpoutTest, AKeptCheckpointSendsOnlyWhatIsNewOrChanged) {
  const FileOptions options{
      .paths = {folder.write("a.json", numbered(0, 3)), folder.write("b.json", numbered(3, 6))}};
  EXPECT_THAT(run_spout(options).documents, SizeIs(6));
  EXPECT_THAT(run_spout(options).documents, IsEmpty());
  folder.write("a.json", numbered(0, 4));
  EXPECT_THAT(run_spout(options).documents, ElementsAre(R"({"n":3})"));
  folder.write("a.json", numbered(0, 1) + numbered(7, 10));
  EXPECT_THAT(run_spout(options).documents, SizeIs(4));
  folder.write("b.json", numbered(3, 5));
  EXPECT_THAT(run_spout(options).documents, SizeIs(2));
}

TEST_F(FileSpoutTest, WithIdsTheFilesAfterAChangedOneAreSentAgain) {
  const FileOptions options{
      .paths = {folder.write("a.json", numbered(0, 1)), folder.write("b.json", numbered(5, 6))},
      .id_field = "n"};
  run_spout(options);
  folder.write("a.json", numbered(5, 6));
  EXPECT_THAT(run_spout(options).ids, ElementsAre("5", "5"));
}

TEST_F(FileSpoutTest, OtherTypesVoidTheCheckpoint) {
  FileOptions options{.paths = {folder.write("in.csv", "a,b\n1,2\n")}};
  run_spout(options);
  options.types = parse_column_types("a:integer");
  EXPECT_THAT(run_spout(options).documents, ElementsAre(R"({"a":1,"b":"2"})"));
}

TEST_F(FileSpoutTest, TheCheckpointOfManyFilesIsSmallAndStillVerified) {
  FileOptions options;
  for (int n = 0; n < 500; ++n)
    options.paths.push_back(folder.write(std::format("{}.json", n), numbered(n, n + 1)));
  EXPECT_THAT(run_spout(options).documents, SizeIs(500));
  for (const auto& entry : fs::directory_iterator{folder / "state/checkpoints"})
    EXPECT_LT(entry.file_size(), 4096U);
  EXPECT_THAT(run_spout(options).documents, IsEmpty());
  folder.write("250.json", numbered(-1, 0));
  EXPECT_THAT(run_spout(options).documents, AllOf(SizeIs(16), ::testing::Contains(R"({"n":-1})")));
}

TEST_F(FileSpoutTest, AnEditedFileIsRefusedUntilItIsAppended) {
  load("in.json", numbered(0, 3), guarded);
  EXPECT_THAT(load("in.json", numbered(0, 4), guarded).documents, SizeIs(4));

  const Loaded edited = load("in.json", numbered(1, 9), guarded);
  EXPECT_EQ(edited.status, 2);
  EXPECT_THAT(edited.error, AllOf(HasSubstr("--append"), HasSubstr("--id-field")));
  EXPECT_THAT(edited.documents, IsEmpty());

  EXPECT_THAT(load("in.json", numbered(1, 3), {.target = guarded.target, .append = true}).documents,
              SizeIs(2));
  EXPECT_THAT(load("in.json", numbered(1, 3), guarded).documents, SizeIs(2));
  EXPECT_THAT(load("in.json", numbered(5, 6), {.target = {.name = "other"}}).documents, SizeIs(1));
}

TEST_F(FileSpoutTest, RecordsThatWereNeverAckedCountAsSent) {
  on_document = [](const Loaded&, std::string_view) { throw FatalError{"gone"}; };
  ASSERT_EQ(load("in.json", numbered(0, 3), guarded).status, 1);
  on_document = {};
  EXPECT_EQ(load("in.json", numbered(1, 3), guarded).status, 2);
}

TEST_F(FileSpoutTest, AFileMayBeRepairedWhereItStoppedTheRun) {
  ASSERT_EQ(load("in.csv", "a,b\n1,2\n3,\xe9\n", guarded).status, 1);
  EXPECT_EQ(load("in.csv", "a,b\n1,2\n3,é\n", guarded).status, 0);
}

TEST_F(FileSpoutTest, ARecreatedTargetVoidsWhatWasSent) {
  std::atomic<int> index = 0;
  std::atomic<int> next_index = 1;
  on_document = [&](const Loaded&, std::string_view) {
    if (index == 0) index = next_index++;
  };
  const FileOptions options{.paths = {folder.write("in.json", numbered(0, 2))},
                            .forget_when_finished = true,
                            .target = {.name = "index", .identity = [&] {
                                         return index == 0 ? "" : std::to_string(index);
                                       }}};
  EXPECT_THAT(run_spout(options).documents, SizeIs(2));

  folder.write("in.json", numbered(2, 4));
  index = next_index++;
  EXPECT_THAT(run_spout(options).documents, SizeIs(2));
  folder.write("in.json", numbered(5, 8));
  EXPECT_EQ(run_spout(options).status, 2);
  index = 0;
  EXPECT_THAT(run_spout(options).documents, SizeIs(3));
}

TEST_F(FileSpoutTest, ATargetThatIsAwayAtTheStartIsWaitedFor) {
  int calls = 0;
  const auto identity = [&]() -> std::string {
    if (++calls < 4) throw Unavailable{"away"};
    return "uuid";
  };
  EXPECT_THAT(load("in.json", "{}", {.target = {.name = "index", .identity = identity}}).documents,
              SizeIs(1));
}

TEST_F(FileSpoutTest, ATypedIdIsTheValueInTheDocument) {
  const auto typed = [&](std::string_view text, std::string_view types) {
    return load("in.csv", text, {.id_field = "id", .types = parse_column_types(types)});
  };
  EXPECT_THAT(typed("a,id\nx,007\ny,12.0\n", "id:integer").ids, ElementsAre("7", "12"));
  EXPECT_THAT(typed("a,id\nx,2024/01/31\n", "id:date").ids, ElementsAre("2024-01-31"));
  EXPECT_THAT(typed("a,id\n1,007\n", "a:integer").ids, ElementsAre("007"));
  EXPECT_EQ(typed("a,id\nx,12\n", "id:number").status, 2);
}

TEST_F(FileSpoutTest, ALetterThatTookInLaterElementsSaysSoAndHoldsThem) {
  for (const std::string broken : {R"({"n":1,{"n":2},{"n":3}])", R"({"n":"1},{"n":2},{"n":3}])"}) {
    const Loaded loaded = load("in.json", R"([{"n":0},)" + broken);
    ASSERT_THAT(loaded.letters, SizeIs(1));
    EXPECT_EQ(loaded.letters[0].original, broken);
    EXPECT_THAT(loaded.letters[0].reason, HasSubstr("later elements"));
    EXPECT_EQ(load("in.json", R"([{"n":0},)" + broken, {.max_record_bytes = 10}).status, 1);
  }
}

class Pipe : public FileFixture {
 protected:
  /// Runs the spout on a pipe that gets `text` and stays open, until the first document or a
  /// failure.
  Loaded first_from(std::string_view text, FileOptions options = {}) {
    options.paths = {folder / "pipe"};
    fs::remove(folder / "pipe");
    EXPECT_EQ(::mkfifo(options.paths[0].c_str(), 0600), 0);
    stop = {};
    on_document = [this](const Loaded&, std::string_view) { stop.request_stop(); };
    auto running = std::async(std::launch::async, [&] { return run_spout(options); });
    std::ofstream pipe{options.paths[0]};
    pipe << text << std::flush;
    EXPECT_EQ(running.wait_for(default_patience), std::future_status::ready) << text;
    pipe.close();
    return running.get();
  }
};

TEST_F(Pipe, ARecordLeavesWhileThePipeStaysOpen) {
  for (const std::string_view text :
       {"{\"a\":\"1\",\"b\":\"2\"}\n", R"([{"a":"1","b":"2"})", "a,b\n1,2\n", "a\tb\r\n1\t2\r\n"}) {
    EXPECT_THAT(first_from(text).documents, ElementsAre(R"({"a":"1","b":"2"})")) << text;
  }
  EXPECT_THAT(first_from("{}\n").documents, SizeIs(1));
  EXPECT_THAT(first_from(gzipped("{}\n")).documents, SizeIs(1));
}

TEST_F(Pipe, EachRunHasKeysOfItsOwn) {
  EXPECT_NE(first_from("{}\n").keys, first_from("{}\n").keys);
}

TEST_F(Pipe, AWrongIdFieldIsReportedWithoutWaitingForMore) {
  EXPECT_EQ(first_from("{\"a\":1}\n", {.id_field = "id"}).status, 2);
}

}  // namespace
}  // namespace freshet::testing
