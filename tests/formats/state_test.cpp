#include <freshet/operators/feed/cursor.hpp>
#include <freshet/operators/file/file_reader.hpp>
#include <freshet/operators/file/follow/seeds.hpp>
#include <freshet/operators/file/follow/turn_log.hpp>
#include <freshet/operators/file/resume/position.hpp>
#include <freshet/operators/file/resume/sent_files.hpp>
#include <freshet/operators/file/resume/target_state.hpp>
#include <freshet/operators/kafka/turns.hpp>
#include <freshet/operators/schedule/timetable.hpp>
#include <freshet/operators/sql/sync/poll/position.hpp>
#include <freshet/runtime/dead_letter_file.hpp>
#include <freshet/topology/state_files.hpp>
#include <freshet/topology/transactional/progress.hpp>
#include <freshet/topology/transactional/stamp.hpp>

#include "samples.hpp"

namespace freshet::testing {
namespace {

using namespace std::chrono;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class StateFormats : public ::testing::Test {
 protected:
  /// The name is a part of the format: under another, the checkpoint would not be found.
  std::filesystem::path plant(std::string_view text) {
    return dir.write("checkpoints/job_rows-64b47baa1f4b3c3f.json", text);
  }
  std::shared_ptr<CheckpointStore> store() { return file_checkpoints(dir.path()); }
  Checkpoint checkpoint() {
    return {store(), key, [] { return 0; }};
  }
  std::string position_in(const std::string& name) {
    plant(sample(name));
    return checkpoint().position().value();
  }
  schedule::Timetable timetable() {
    return {Cron{"@daily"}, store(), key, sys_days{2027y / 1 / 9}};
  }

  /// A copy of the file that the samples tell of.
  file::InputFile orders() {
    const auto path = dir.write("orders.csv", sample("1/orders.csv"));
    return {.path = path, .real_path = path};
  }

  TempDir dir;
  std::string key = "job/rows";
  FileOptions options{.target = {.name = "index"}};
};

TEST_F(StateFormats, AFilesCheckpointOpensAndItsRecordsKeepTheirKeys) {
  const file::InputFile stored{.real_path = "/data/orders.csv"};
  file::Position position{options};
  position.restore(stored, Json::parse(position_in("1/file.json")));
  EXPECT_EQ(checkpoint().earlier_dead_letters(), 1);

  file::InputFile input = orders();
  file::SentFiles{dir.path(), options, false}.admit(input, {});
  file::FileReader reader{input, options, {}};
  reader.skip(2);
  EXPECT_EQ(position.find(stored).value_or(file::Mark{}).to_text(), reader.mark().to_text());
}

TEST_F(StateFormats, ANoteOfWhatWasSentStillGuardsItsFile) {
  file::InputFile input = orders();
  dir.write("files/" + state_file_name(input.path.native()), sample("1/sent.txt"));
  file::SentFiles sent{dir.path(), options, false};
  sent.admit(input, {});
  dir.write("orders.csv", "id,item\n1,coffee\n2,cake\n");
  EXPECT_THAT([&] { sent.admit(input, {}); }, ThrowsMessage<ConfigError>(HasSubstr("2 records")));
}

TEST_F(StateFormats, AFollowedFilesCheckpointAndNotesOpen) {
  const std::string position = position_in("1/followed.json");
  EXPECT_EQ(position.substr(0, position.find('\n')), file::job_of(options) + " 2");
  const auto trail = file::Trail::from_text(position.substr(position.find('\n'))).value();
  EXPECT_EQ(trail.first_path, "/logs/a b.log");
  EXPECT_EQ(trail.last_digest, 0x1d);
  EXPECT_EQ(trail.mark, (file::Mark{.records = 2, .key = {.high = 0xe, .low = 0xf}}));

  dir.write("seeds/" + trail.id.to_text(), sample("1/seed.txt"));
  EXPECT_EQ(file::Seeds{dir.path()}.find(trail.id).value().seed, trail.seed);

  const auto turns = file::TurnLog{dir.write("turns", sample("1/file-turns.txt"))}.from(7);
  ASSERT_EQ(turns.size(), 1);
  EXPECT_EQ(turns.front().start, 5);
  EXPECT_EQ(turns.front().seed, trail.seed);
}

TEST_F(StateFormats, NewerNotesOnFilesAreKeptThoughTheirIndexWasMadeAnew) {
  std::string uuid = "first";
  options.target.identity = [&] { return uuid; };
  const auto open = [&] {
    return file::TargetState{options.target, {.state_dir = dir.path()}}.folder();
  };
  const std::filesystem::path format = open() / "format.json";
  EXPECT_EQ(Json::parse(read_file(format)).text(), Json::parse(sample("1/format.json")).text());

  dir.write(format, from_the_future(sample("1/format.json")));
  uuid = "second";
  EXPECT_THAT(open, asks_for_an_upgrade());
  EXPECT_EQ(read_file(format.parent_path() / "target"), "first");
}

TEST_F(StateFormats, AFeedsCheckpointOpens) {
  EXPECT_EQ(feed::cursor_in(Url::parse("http://shop/changes"), position_in("1/feed.json")), "17");
}

TEST_F(StateFormats, AKafkaStreamsTurnsOpen) {
  plant(sample("1/kafka-turns.json"));
  const kafka::Turns turns{store(), key};
  ASSERT_EQ(turns.all().size(), 2);
  EXPECT_EQ(turns.all().back().partition, (kafka::Partition{.topic = "orders", .number = 1}));
  EXPECT_EQ(turns.all().back().end, 2);
}

TEST_F(StateFormats, ASqlCheckpointOpens) {
  const Json state = Json::parse(position_in("1/sql.json"));
  const auto position = sql::syncing::Position::restore(state["rows"].text());
  EXPECT_EQ(position.floors.at(0).text, "7");
  EXPECT_EQ(position.next.value().clock, 1'799'000'000'000'000);
  EXPECT_EQ(position.loaded_through.value().at(0).text, "\xff");
  EXPECT_EQ(position.stored(), state["rows"].text());
}

TEST_F(StateFormats, ATimetableOpens) {
  plant(sample("1/timetable.json"));
  EXPECT_TRUE(timetable().unfinished());
  EXPECT_EQ(timetable().due(), sys_days{2027y / 1 / 1});
}

TEST_F(StateFormats, AStreamsProgressAndStampsOpen) {
  const Json stored = Json::parse(sample("1/progress.json"));
  const auto progress = transactional::Progress::from_json(stored);
  EXPECT_EQ(progress.to_json().text(), stored.text());
  EXPECT_EQ(kafka::position_text(kafka::parse_position(progress.resumption.position.value())),
            "orders 0 5 ");

  const Transaction again{.stream = progress.stream,
                          .txid = progress.txid + 1,
                          .attempt = progress.attempt + 1,
                          .first_record = progress.committed.records,
                          .end_record = progress.pending.value().records};
  const auto base_of = [&](JsonView document) {
    return transactional::standing_of({{.document = Json{document}}}, again, "a1").base.text();
  };
  const Json aggregate = Json::parse(sample("1/aggregate.json"));
  EXPECT_EQ(base_of(aggregate), R"({"count":1})");

  const Json stamp = Json::parse(from_the_future(aggregate["freshet"].text()));
  EXPECT_THAT([&] { base_of(JsonObject{aggregate}.set("freshet", stamp)); }, asks_for_an_upgrade());
  EXPECT_THAT(
      [&] { transactional::Progress::from_json(Json::parse(from_the_future(stored.text()))); },
      asks_for_an_upgrade());
}

TEST_F(StateFormats, ANewerOrDamagedCheckpointIsRefusedAndKept) {
  const std::map<std::string, std::function<void()>> readers{
      {"1/file.json", [&] { checkpoint(); }},
      {"1/kafka-turns.json", [&] { std::ignore = kafka::Turns{store(), key}; }},
      {"1/timetable.json", [&] { timetable(); }}};
  for (const auto& [name, open] : readers) {
    const std::string newer = from_the_future(sample(name));
    const std::filesystem::path path = plant(newer);
    EXPECT_THAT(open, asks_for_an_upgrade()) << name;
    EXPECT_EQ(read_file(path), newer);
    for (const char* damaged : {"[]", R"({"position":1,"covered":-9000000000000000000})"}) {
      plant(damaged);
      EXPECT_THAT(open, ThrowsMessage<FatalError>(HasSubstr("is damaged"))) << name;
    }
  }
}

TEST_F(StateFormats, DeadLettersOpenAndAreNotStoredAgain) {
  const std::string text = sample("1/dead-letters.ndjson");
  const std::string first = text.substr(0, text.find('\n'));
  std::vector letters{DeadLetter::from_json(first),
                      DeadLetter::from_json(text.substr(first.size()))};
  EXPECT_EQ(letters[0].original, R"({"a":)");
  EXPECT_EQ(letters[1].original, std::string_view("\xff\0", 2));
  EXPECT_EQ(letters[1].key, (RecordKey{.high = 1, .low = 2}));
  EXPECT_EQ(letters[0].to_json() + '\n' + letters[1].to_json() + '\n', text);

  const std::filesystem::path path = dir.write("letters", text);
  runtime::DeadLetterFile{path, {}}.store(letters);
  EXPECT_EQ(read_file(path), text);

  dir.write("letters", from_the_future(first));
  EXPECT_THAT(([&] { runtime::DeadLetterFile{path, {}}.store(letters); }), asks_for_an_upgrade());
  EXPECT_EQ(read_file(path), from_the_future(first));
}

}  // namespace
}  // namespace freshet::testing
