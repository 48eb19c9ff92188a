#include <gmock/gmock.h>

#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/checkpoint.hpp>
#include <freshet/topology/dead_letter.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/state_files.hpp>

namespace freshet {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class StoredCheckpoint : public ::testing::Test {
 protected:
  Checkpoint open() {
    return {file_checkpoints(dir.path()), "job/rows", [this] { return emitted; }};
  }
  void plant(std::string_view text) {
    dir.write("checkpoints/" + state_file_name("job/rows") + ".json", text);
  }

  testing::TempDir dir;
  std::uint64_t emitted = 0;
};

TEST_F(StoredCheckpoint, NeverPassesAnUnackedRecord) {
  {
    Checkpoint checkpoint = open();
    emitted = 10;
    checkpoint.mark("ten");
    emitted = 20;
    checkpoint.mark("twenty");
    checkpoint.advance(19, 0);
    checkpoint.save();
  }
  EXPECT_EQ(open().position(), "ten");
}

TEST_F(StoredCheckpoint, OpensFormatOne) {
  plant(R"({"version":1,"position":"42","dead_letters":3})");
  const Checkpoint checkpoint = open();
  EXPECT_EQ(checkpoint.position(), "42");
  EXPECT_EQ(checkpoint.earlier_dead_letters(), 3);
}

TEST_F(StoredCheckpoint, RefusesANewerFormat) {
  plant(R"({"version":2})");
  EXPECT_THAT([&] { open(); }, ThrowsMessage<FatalError>(HasSubstr("upgrade Freshet")));
}

TEST_F(StoredCheckpoint, HasOneWriterAtATime) {
  const Checkpoint first = open();
  EXPECT_THAT([&] { open(); }, ThrowsMessage<FatalError>(HasSubstr("already running")));
}

TEST(StateFileName, StaysInItsFolderAndKeepsKeysApart) {
  EXPECT_THAT(state_file_name("../../é"), ::testing::MatchesRegex("_+-[0-9a-f]{16}"));
  EXPECT_NE(state_file_name("a/b"), state_file_name("a b"));
}

TEST(StoredDeadLetter, KeepsFormatOne) {
  const std::string line =
      R"({"version":1,"key":"00000000000000010000000000000002","source":"in","place":"a.csv:3",)"
      R"("component":"store","reason":"no","original_base64":"/wA=","truncated":true,)"
      R"("retry":{"index":"a"}})";
  const DeadLetter letter = DeadLetter::from_json(line);
  EXPECT_EQ(letter.key, (RecordKey{.high = 1, .low = 2}));
  EXPECT_EQ(letter.original, std::string_view("\xff\0", 2));
  EXPECT_EQ(letter.to_json(), line);
  EXPECT_THROW(DeadLetter::from_json(R"({"version":2})"), FatalError);
}

TEST(StoredDeadLetter, CutsAnOversizedRecordBetweenCharacters) {
  std::string record = "x";
  while (record.size() < 2 * DeadLetter::truncated_size) record += "é";
  DeadLetter letter;
  letter.set_original(record, true);
  EXPECT_EQ(letter.original, record.substr(0, DeadLetter::truncated_size - 1));
}

}  // namespace
}  // namespace freshet
