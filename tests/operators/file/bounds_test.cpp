#include <gmock/gmock.h>

#include <freshet/operators/file/csv/csv_splitter.hpp>
#include <freshet/operators/file/file_reader.hpp>
#include <freshet/operators/file/follow/trail.hpp>
#include <freshet/operators/file/resume/position.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

#include "endless_source.hpp"

namespace freshet::file {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

void read_endless(std::string_view start, const FileOptions& options) {
  const InputFile input{.path = "in"};
  FileReader reader{input, options, std::make_unique<testing::EndlessSource>(start, 'x'), "in"};
  while (reader.read()) {
  }
}

TEST(FileBounds, AnEndlessRecordStopsTheRun) {
  EXPECT_THAT([] { read_endless("{}\n{", {.format = FileFormat::ndjson, .max_record_bytes = 9}); },
              ThrowsMessage<FatalError>(HasSubstr("in:2: no record ends within 1 GiB")));
}

TEST(FileBounds, AnEndlessLineAboveTheHeaderStopsTheRun) {
  EXPECT_THAT([] { read_endless("", {.format = FileFormat::csv, .header_line = 2}); },
              ThrowsMessage<FatalError>(HasSubstr("no header ends")));
}

TEST(CsvSyntax, DoesNotFollowTheSameOpenQuoteForEachOfItsLines) {
  const std::string_view text = "a\",\"b\na\",\"b\na\",\"b\n";
  const auto syntax = csv_syntax(',');
  EXPECT_EQ(syntax->find_end({.bytes = text, .ended = true}).value().size, 5);
  EXPECT_EQ(syntax->gap(text.substr(5)), 1);
  // It needs no more than the line itself.
  EXPECT_EQ(syntax->find_end({.bytes = text.substr(6, 6)}).value().flaw, Flaw::bad_quote);
}

TEST(CsvSyntax, AQuoteInsideACellStaysPlainWhenTheRowHasLostItsStart) {
  const auto syntax = csv_syntax(',');
  EXPECT_FALSE(syntax->find_end({.bytes = "1,5 "}));
  const auto end = syntax->find_end({.bytes = " \" disk\n2,b\n", .scanned = 1, .clipped = true});
  EXPECT_EQ(end.value().size, 7);
}

TEST(FileCheckpoint, ADamagedMarkIsNoMark) {
  EXPECT_FALSE(Trail::from_text("7 9 3 0 0 0 1 2 3 4 5 6 0 0 0 0 0 0 /logs/a%zz"));
  const InputFile input{.real_path = "/a"};
  Position position{FileOptions{}};
  position.restore(input, JsonObject{}.add("job", 1).add(digest_of("/a").hex(), 2));
  EXPECT_FALSE(position.find(input));
}

}  // namespace
}  // namespace freshet::file
