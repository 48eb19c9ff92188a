#include <freshet/runtime/cluster/end_record.hpp>
#include <freshet/runtime/cluster/frame_pieces.hpp>
#include <freshet/runtime/record.hpp>

#include "samples.hpp"

namespace freshet::testing {
namespace {

using namespace runtime;

/// The sample is messages, each after a byte with its size.
PieceReader::Whole receive(const std::string& name) {
  const std::string bytes = sample(name);
  PieceReader reader;
  PieceReader::Whole whole;
  for (std::string_view rest = bytes; !rest.empty();) {
    const std::string_view message = rest.substr(1, static_cast<unsigned char>(rest.front()));
    whole = reader.read(message);
    rest.remove_prefix(1 + message.size());
  }
  return whole;
}

TEST(WireFormat, AHelloTellsItsProtocol) {
  const wire::Hello hello = std::get<wire::Envelope>(receive("1/hello.bin")).hello();
  EXPECT_EQ(hello.protocol(), 1);
  EXPECT_EQ(hello.worker(), 2);
  EXPECT_THAT(hello.plan(), ::testing::ElementsAre("topology orders"));
  EXPECT_THAT(hello.epochs(), ::testing::ElementsAre(3, 4));
}

TEST(WireFormat, TuplesOfEveryKindOpen) {
  const Frame frame = std::get<Frame>(receive("1/tuples.bin"));
  EXPECT_EQ(frame.header.to(), 2);
  const wire::Anchor& anchor = frame.header.data().segments(0).anchors(0);
  EXPECT_EQ(anchor.epoch(), 3);
  EXPECT_EQ(anchor.tree(), 40);
  EXPECT_EQ(anchor.edge(), 0xabcd);
  EXPECT_EQ(anchor.acked_prefix(), 39);

  const Record& record = Record::at(frame.tuples.data<std::byte>());
  ASSERT_EQ(record.size(), frame.tuples.size());
  EXPECT_EQ(record.sequence, 41);
  EXPECT_EQ(record.origin(0, 0).key, (RecordKey{.high = 1, .low = 2}));
  const std::vector<Value> values{
      nullptr, true, -7, 2.5, "text", Bytes{"\xff"}, JsonView::trusted(R"({"a":1})")};
  for (std::size_t at = 0; at < values.size(); ++at)
    EXPECT_TRUE(record.value(at) == values[at]) << at;
}

TEST(WireFormat, ARejectionOpens) {
  const wire::Note note = std::get<Frame>(receive("1/notes.bin")).header.notes().notes(0);
  EXPECT_EQ(note.kind(), wire::Note::REJECTED);
  EXPECT_EQ(note.tree(), 40);
  EXPECT_EQ(note.edges(), 0xabcd);
  EXPECT_EQ(note.sequence(), 41);
  EXPECT_EQ(note.reason(), "no");
}

TEST(WireFormat, TheEndOfAJobOpensAndANewerOneIsKept) {
  TempDir dir;
  EndRecord record{{.state_dir = dir.path()}, {"plan"}};
  record.write(wire::JobEnd{});
  const std::filesystem::path path = *std::filesystem::directory_iterator{dir / "job-ends"};

  dir.write(path, sample("1/job-end.bin"));
  wire::JobEnd end = record.read().value();
  EXPECT_EQ(end.phase(), wire::DECIDED);
  EXPECT_EQ(end.outcome().outcome(), wire::Report::FAILED);
  EXPECT_EQ(end.outcome().error(), "no");

  end.set_version(99);
  dir.write(path, end.SerializeAsString());
  EXPECT_THAT([&] { record.read(); },
              ::testing::ThrowsMessage<FatalError>(::testing::HasSubstr("newer release")));
  EXPECT_EQ(read_file(path), end.SerializeAsString());
}

}  // namespace
}  // namespace freshet::testing
