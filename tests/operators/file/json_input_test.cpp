#include <format>
#include <random>

#include "file_fixture.hpp"

namespace freshet::testing {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

using JsonInput = FileFixture;

const auto both = ElementsAre(R"({"a":1})", R"({"a":2})");

TEST_F(JsonInput, EveryLayoutGivesTheSameDocumentsUnderAnyName) {
  for (const std::string text : {
           "{\"a\":1}\n{\"a\":2}\n",
           "{\"a\":1}\r\n\r\n  \r\n{\"a\":2}",
           "{\"a\":1}\r{\"a\":2}\r",
           "\xef\xbb\xbf{\"a\":1}\n\xef\xbb\xbf{\"a\":2}\n",
           "{\"a\":1},\n{\"a\":2},\n",
           R"([{"a":1},{"a":2}])",
           "[{\"a\":1},\n {\"a\":2},]\n",
           "[\n  {\n    \"a\": 1\n  },\n  {\n    \"a\": 2\n  }\n]\n",
           "{\n  \"a\": 1\n}\n{\n  \"a\": 2\n}\n",
       }) {
    for (const std::string name : {"in.json", "in.NDJSON", "in"}) {
      const Loaded loaded = load(name, text);
      EXPECT_THAT(loaded.documents, both) << name << ": " << text;
      EXPECT_EQ(loaded.status, 0) << name << ": " << text;
    }
  }
}

TEST_F(JsonInput, AnEmptyInputIsNoError) {
  for (const std::string text : {"", "\n\n", "[]", "\xef\xbb\xbf"}) {
    const Loaded loaded = load("in.json", text);
    EXPECT_THAT(loaded.documents, IsEmpty());
    EXPECT_EQ(loaded.status, 0);
  }
}

TEST_F(JsonInput, RecordsSurviveWhereverTheReadsEnd) {
  std::mt19937 random{7};
  std::vector<std::string> documents;
  std::string lines;
  std::string array = "[";
  for (int n = 0; n < 3000; ++n) {
    std::string text(random() % (n == 1500 ? 900'000 : 300), 'x');
    for (auto specials = random() % 40; specials > 0; --specials) text += R"(\"}],\\)";
    documents.push_back(std::format(R"({{"n":[{},{{}}],"t":"{}"}})", n, text));
    lines += documents.back() + "\r\n";
    array += documents.back() + ",\r\n";
  }
  array += "]";
  for (const std::string& text : {lines, array, gzipped(array)}) {
    const Loaded loaded = load("in.json", text);
    EXPECT_TRUE(loaded.documents == documents);
    EXPECT_EQ(loaded.lines.back(), 3000);
  }
}

TEST_F(JsonInput, ABadLineIsOneDeadLetterWithItsPlace) {
  for (const std::string bad :
       {"{\"a\":", "{\"a\":[1,", R"({"a":"x)", "[1,2]", "7", "oops", "{\"a\":\"\xe9\"}"}) {
    const Loaded loaded = load("in.ndjson", "{\"a\":1}\n\n" + bad + "\r\n{\"a\":2}\n");
    EXPECT_THAT(loaded.documents, both) << bad;
    ASSERT_THAT(loaded.letters, SizeIs(1)) << bad;
    EXPECT_THAT(loaded.letters[0].place, EndsWith("in.ndjson:3"));
    EXPECT_EQ(loaded.letters[0].original, bad);
    EXPECT_EQ(loaded.status, 3);

    const Loaded bad_first = load("in.ndjson", bad + "\n{\"a\":1}\n{\"a\":2}\n");
    EXPECT_THAT(bad_first.documents, both) << bad;
    EXPECT_THAT(bad_first.letters, SizeIs(1)) << bad;
  }
}

TEST_F(JsonInput, ABrokenElementCostsNoNeighbour) {
  for (const std::string bad : {R"({"a":nope})", R"({"a":[1,2})", R"({"a":1)", R"({"a":"x})",
                                "{\"a\":\"x\ny\"}", "[1,{}]", R"("a,]")", "null"}) {
    const Loaded loaded = load("in.json", "[\n  {\"a\":1},\n  " + bad + ",\n  {\"a\":2}\n]");
    EXPECT_THAT(loaded.documents, both) << bad;
    EXPECT_THAT(loaded.letters, SizeIs(1)) << bad;
  }
}

TEST_F(JsonInput, APartOfABrokenElementIsNeverTakenForADocument) {
  const Loaded loaded =
      load("in.json", "[\n {\"l\": [\n  {\"x\":1}\n  {\"x\":2}\n ]},\n {\"a\":2}\n]");
  EXPECT_THAT(loaded.documents, ElementsAre(R"({"a":2})"));
  EXPECT_THAT(loaded.letters, SizeIs(1));
}

TEST_F(JsonInput, AnArrayThatIsCutShortIsNeverASuccess) {
  const Loaded between = load("in.json", R"([{"a":1},{"a":2},)");
  EXPECT_THAT(between.documents, both);
  EXPECT_THAT(between.error, HasSubstr("no closing ]"));
  EXPECT_EQ(load("in.json", R"([{"a":1},{"a":)").status, 3);
}

TEST_F(JsonInput, AnOversizedRecordIsSkippedAndKeepsLaterKeys) {
  const std::string large = R"({"t":")" + std::string(2'000'000, 'x') + "\"}";
  for (const std::string& text :
       {"{\"a\":1}\r\n" + large + "\r\n{\"a\":2}\r\n", "[{\"a\":1},\n" + large + ",\n{\"a\":2}]"}) {
    const Loaded loaded = load("in.json", text, {.max_record_bytes = 1000});
    EXPECT_THAT(loaded.documents, both);
    EXPECT_THAT(loaded.lines, ElementsAre(1, 3));
    ASSERT_THAT(loaded.letters, SizeIs(1));
    EXPECT_TRUE(loaded.letters[0].truncated);
    EXPECT_TRUE(loaded.letters[0].original == large.substr(0, DeadLetter::truncated_size));
    EXPECT_THAT(loaded.letters[0].reason, HasSubstr("--max-record-size"));
    EXPECT_EQ(loaded.keys.back(), load("in.json", text).keys.back());
  }
}

TEST_F(JsonInput, TheLimitOnSizeIsExact) {
  EXPECT_THAT(
      load("in.ndjson", "{\"a\":1}\r\n{\"a\":22}\n{\"a\":2}", {.max_record_bytes = 7}).documents,
      both);
}

TEST_F(JsonInput, IdsKeepTheirSpellingAndBadOnesAreDeadLetters) {
  const Loaded loaded = load("in.ndjson", R"({"u":{}}
{"u":{"id":1.10}}
{"u":{"id":12345678901234567890}}
{"u":{"id":"\u00e9\""}}
{"u":{"id":null}}
{"u":{"id":""}}
{"u":{"id":[1]}}
)",
                             {.id_field = "u.id"});
  EXPECT_THAT(loaded.ids, ElementsAre("1.10", "12345678901234567890", "é\""));
  EXPECT_THAT(loaded.letters, SizeIs(4));
  EXPECT_THAT(load("in.json", "[{\n\"id\": \"a\"\n},{\n\"id\": \"b\"\n}]", {.id_field = "id"}).ids,
              ElementsAre("a", "b"));
}

TEST_F(JsonInput, AnIdFieldThatMatchesNothingListsTheFields) {
  const Loaded loaded =
      load("in.ndjson", "oops\n{\"ID\":1,\"u\":{\"n\":2}}\n{\"z\":3}\n", {.id_field = "id"});
  EXPECT_EQ(loaded.status, 2);
  EXPECT_THAT(loaded.error, AllOf(HasSubstr("--id-field"), HasSubstr(R"("ID", "u.n", "z")")));
  EXPECT_THAT(loaded.letters, IsEmpty());
}

TEST_F(JsonInput, GzipIsKnownByItsContentAndMayHaveSeveralMembers) {
  EXPECT_THAT(load("in.json", gzipped("{\"a\":1}\n{\"a\"") + gzipped(":2}\n") + "\0\0"s).documents,
              both);
}

TEST_F(JsonInput, DamagedGzipFailsTheRun) {
  std::string bytes = gzipped("{\"a\":1}\n{\"a\":2}\n");
  const Loaded cut = load("in.json.gz", bytes.substr(0, bytes.size() - 3));
  EXPECT_EQ(cut.status, 1);
  EXPECT_THAT(cut.error, AllOf(HasSubstr("in.json.gz"), HasSubstr("cut short")));
  ++bytes[bytes.size() - 6];
  EXPECT_THAT(load("in.json.gz", bytes).error, HasSubstr("damaged"));
}

TEST_F(JsonInput, AByteOrderMarkSelectsTheEncoding) {
  EXPECT_THAT(load("in.json",
                   "\xff\xfe{\0\"\0\xe9\0\"\0:\0"
                   "1\0}\0"s,
                   {.encoding = "latin1"})
                  .documents,
              ElementsAre(R"({"é":1})"));
  EXPECT_THAT(load("in.json", "{\0}\0"s).error, HasSubstr("--encoding"));
}

TEST_F(JsonInput, TextOfNoKnownFormatAsksForOne) {
  const Loaded loaded = load("in", "hello\nworld\n");
  EXPECT_EQ(loaded.status, 2);
  EXPECT_THAT(loaded.error, HasSubstr("--format"));
}

TEST_F(JsonInput, PlainLinesBecomeMessagesEvenIfTheyLookLikeJson) {
  const Loaded loaded = load("in.json", "{\"a\":1}\r\n\n \t\n  at \"x\"\tb\nbad \xff\nlast",
                             {.format = FileFormat::lines});
  EXPECT_THAT(loaded.documents,
              ElementsAre(R"({"message":"{\"a\":1}"})", R"({"message":"  at \"x\"\tb"})",
                          R"({"message":"last"})"));
  EXPECT_THAT(loaded.lines, ElementsAre(1, 4, 6));
  ASSERT_THAT(loaded.letters, SizeIs(1));
  EXPECT_THAT(loaded.letters[0].reason, HasSubstr("--encoding"));
}

}  // namespace
}  // namespace freshet::testing
