#include <algorithm>
#include <format>
#include <random>
#include <ranges>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/operators/feed/cursor.hpp>
#include <freshet/operators/feed/failure.hpp>
#include <freshet/operators/feed/reply/envelope.hpp>

#include "../file/endless_source.hpp"

namespace freshet::feed {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using Kind = file::Record::Kind;

class Pieces final : public file::ByteSource {
 public:
  Pieces(std::string_view text, std::size_t size) : text_{text}, size_{size} {}

  std::size_t read(std::span<char> into) override {
    const std::size_t size = text_.copy(into.data(), std::min(into.size(), size_));
    text_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view text_;
  std::size_t size_;
};

struct Reply {
  /// "ID DOCUMENT", "delete ID" or "bad REASON".
  std::vector<std::string> records;
  std::string cursor;
  std::string next;
  std::string failure;

  friend bool operator==(const Reply&, const Reply&) = default;
};

class ReplyTest : public ::testing::Test {
 protected:
  [[nodiscard]] Reply read_in_pieces(std::string_view text, std::size_t size) const {
    Reply reply;
    std::vector<std::unique_ptr<file::Block>> blocks;
    try {
      ItemReader items{layout};
      Body body{file::Window{std::make_unique<Pieces>(text, size)},
                [&](auto block) { blocks.push_back(std::move(block)); }};
      const Envelope envelope = read_reply(body, layout, items, limit);
      reply = {.cursor = envelope.cursor + items.highest_cursor(), .next = envelope.next};
    } catch (const Failure& failure) {
      return {.failure = failure.what()};
    }
    // Only now, to show that the blocks keep their text.
    for (const auto& block : blocks) {
      for (const file::Record& record : block->records) reply.records.push_back(spell(record));
    }
    return reply;
  }

  /// Also expects the same however the bytes arrive.
  [[nodiscard]] Reply read(std::string_view text) const {
    const Reply whole = read_in_pieces(text, text.size());
    for (const std::size_t size : {1U, 7U, 4096U}) {
      if (size * 100'000 < text.size()) continue;
      EXPECT_EQ(read_in_pieces(text, size), whole) << size;
    }
    return whole;
  }

  [[nodiscard]] std::vector<std::string> items(std::string_view elements) const {
    const Reply reply = read(std::format(R"({{"changes":[{}]}})", elements));
    EXPECT_EQ(reply.failure, "");
    return reply.records;
  }

  static std::string spell(const file::Record& record) {
    if (record.kind == Kind::document) return std::format("{} {}", record.note, record.text);
    return std::format("{} {}", record.kind == deletion ? "delete" : "bad", record.note);
  }

  FeedLayout layout{.items = "changes", .document = "doc", .cursor = "until", .next = "next"};
  std::size_t limit = 1U << 20U;
};

TEST_F(ReplyTest, TakesTrailingCommasAndLineBreaks) {
  const Reply reply = read(R"({
    "until" : "2031-03-04 05:06:07",
    "changes" : [
      {"action" : "index", "doc" : {"id" : "a", "price" : 400.00, "tags" : ["x,]", 2, ],
      }, },
      {"action" : "delete", "doc" : {"id" : "b",}},
    ],
  })");
  EXPECT_EQ(reply.cursor, "2031-03-04 05:06:07");
  EXPECT_THAT(reply.records,
              ElementsAre(R"(a {"id":"a","price":400.00,"tags":["x,]",2]})", "delete b"));
}

TEST_F(ReplyTest, KeysComeInAnyOrder) {
  std::vector<std::string> members{R"("action":"index")", R"("doc":{"action":"delete","id":9})",
                                   R"("id":"seven")", R"("more":{"id":1,"doc":2})"};
  do {
    EXPECT_THAT(
        items(std::format("{{{},{},{},{}}}", members[0], members[1], members[2], members[3])),
        ElementsAre(R"(seven {"action":"delete","id":9})"));
  } while (std::ranges::next_permutation(members).found);

  members = {R"("changes":[{"doc":{"id":1,"until":"no"},"next":"no"}])", R"("next":"/2")",
             R"("other":[{"until":"no","changes":[1]}])", R"("until":5.10)"};
  const Reply expected{.records = {R"(1 {"id":1,"until":"no"})"}, .cursor = "5.10", .next = "/2"};
  do {
    EXPECT_EQ(read(std::format("{{{},{},{},{}}}", members[0], members[1], members[2], members[3])),
              expected);
  } while (std::ranges::next_permutation(members).found);
}

TEST_F(ReplyTest, AnItemTakesNothingFromTheOneBefore) {
  EXPECT_THAT(items(R"({"action":"delete","doc":{"id":1}},{"action":"delete","doc":{"id":2}},
      {"action":"index" ,"doc":{"id":3}},{"id":4,"action":"delete"},{"action":"index" ,"doc":{"id":5}},
      {"doc":{},"id":6},{"doc":{},"id":7})"),
              ElementsAre("delete 1", "delete 2", R"(3 {"id":3})", "delete 4", R"(5 {"id":5})",
                          "6 {}", "7 {}"));
}

TEST_F(ReplyTest, ValuesKeepTheirSpelling) {
  const std::string document =
      R"({"id":123456789012345678901234567890,"a":1e400,"b":-0.0,"c":"\u00e9\ud800\\\"}"})";
  EXPECT_THAT(items(std::format(R"({{"doc":{}}})", document)),
              ElementsAre("123456789012345678901234567890 " + document));
  EXPECT_THAT(items(R"({"id":"a\/\u00e9","\u0061ction":"d\u0065lete"})"),
              ElementsAre("delete a/é"));
  EXPECT_EQ(read(R"({"until":18446744073709551617})").cursor, "18446744073709551617");
}

TEST_F(ReplyTest, FieldsMayBePaths) {
  layout = {.items = "data.rows",
            .document = "change.after",
            .id_field = "key.sku",
            .action_field = "change.after.gone",
            .index_actions = {"false"},
            .delete_actions = {"true"},
            .cursor = "meta.mark",
            .next = "@odata.nextLink"};
  const Reply expected{.records = {R"(a {"gone":false})", "delete b"}, .cursor = "m", .next = "/2"};
  EXPECT_EQ(read(R"({"data":{"x":{},"rows":[{"key":{"sku":"a"},"change":{"after":{"gone":false}}},
      {"change":{"after":{"gone":true,"key":{"sku":"b"}}}}]},"rows":[1],"mark":"no",
      "meta":{"page":{"mark":"no"},"mark":"m"},"@odata.nextLink":"/2"})"),
            expected);
}

TEST_F(ReplyTest, AnItemThatIsItsOwnDocumentHasAnActionOnlyIfThatIsNamed) {
  layout = {};
  const std::string_view reply = R"([{"id":1,"action":"delete"}])";
  EXPECT_THAT(read(reply).records, ElementsAre(R"(1 {"id":1,"action":"delete"})"));
  layout.action_field = "action";
  EXPECT_THAT(read(reply).records, ElementsAre("delete 1"));
  EXPECT_THAT(read("{}").failure, HasSubstr("name its array with items"));
}

TEST_F(ReplyTest, ABadItemSparesItsNeighbours) {
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  for (const auto& [item, reason] : std::vector<std::pair<std::string, std::string>>{
           {R"({"doc":{"n":1}})", R"("id" is missing)"},
           {R"({"doc":{"id":""}})", "is empty"},
           {R"({"doc":{"id":[1]}})", "is an array"},
           {R"({"id":1,"doc":null})", R"(no object at "doc")"},
           {R"({"action":"purge","doc":{"id":1}})", R"("purge" is in neither)"},
           {R"({"doc":{"id":1,"n":NaN}})", "invalid JSON"},
           {R"({"doc":{"id":1,"n":[,]}})", "invalid JSON"},
           {R"({"doc":{"id":1,,}})", "invalid JSON"},
           {"{\"doc\":{\"id\":\"caf\xe9\"}}", "name the feed's encoding"},
           {"null", "this is null"},
           {R"("a,]")", "this is a string"},
           {deep, "more than 1000 levels"},
           {std::format(R"({{"doc":"{}"}})", std::string(3 * limit, 'x')), "max_item_size"}}) {
    EXPECT_THAT(items(R"({"id":1,"doc":{}},)" + item + R"(,{"id":2,"doc":{}})"),
                ElementsAre("1 {}", AllOf(StartsWith("bad"), HasSubstr(reason)), "2 {}"));
  }
}

TEST_F(ReplyTest, AnItemMayHaveExactlyTheLimit) {
  const std::string_view item = R"({"id":1,"doc":{}})";
  limit = item.size();
  EXPECT_THAT(items(item), ElementsAre("1 {}"));
  --limit;
  EXPECT_THAT(items(item), ElementsAre(HasSubstr("has 17 bytes, more than the 16")));
}

TEST_F(ReplyTest, AnEndlessItemFailsTheRound) {
  ItemReader reader{layout};
  Body body{file::Window{std::make_unique<testing::EndlessSource>(R"({"changes":[{"id":")", 'x')},
            [](auto /*block*/) {}};
  EXPECT_THAT([&] { read_reply(body, layout, reader, limit); },
              ::testing::ThrowsMessage<Failure>(HasSubstr("more than 256 MiB without")));
}

TEST_F(ReplyTest, AReplyWithoutItemsIsEmpty) {
  for (const char* text : {R"({"until":"a"})", R"({"until":"a","changes":null,"next":null})",
                           R"({"changes":[ ],"next":false,"until":"a"})"}) {
    EXPECT_EQ(read(text), Reply{.cursor = "a"});
  }
}

TEST_F(ReplyTest, NoStartOfAReplyPassesForAllOfIt) {
  const std::string_view text = R"({"until":12,"changes":[{"id":"\"]}","doc":{}},3],"x":[true]})";
  EXPECT_THAT(read(text).failure, IsEmpty());
  for (std::size_t size = 0; size < text.size(); ++size) {
    EXPECT_NE(read(text.substr(0, size)).failure, "") << size;
  }
}

TEST_F(ReplyTest, ABadReplyFailsWithItsCause) {
  using namespace std::string_literals;
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"<html>", "not JSON at byte 1"},
           {"", "empty"},
           {"[]", "is an array, not an object"},
           {"{}{}", "not JSON at byte 3"},
           {"{}\0{}"s, "zero byte"},
           {R"({"changes":{}})", "must name an array"},
           {R"({"changes":[{} {}]})", "expected a comma"},
           {R"({"changes":[,]})", "expected an item"},
           {R"({"changes":[{},Warning: out of memory]})", "expected an item"},
           {R"({"until":{}})", "not a string"},
           {R"({"next":2})", "not a string"},
           {R"({"x":)" + std::string(5000, '['), "more than 1000 levels"},
           {R"({"x":")" + std::string(3 * limit, 'x') + R"("})", "raise max_item_size"}}) {
    EXPECT_THAT(read(text).failure, HasSubstr(cause));
  }
}

TEST_F(ReplyTest, TheHighestItemGivesTheCursorWhereverItStands) {
  layout.cursor_from = CursorFrom::highest_item;
  EXPECT_EQ(
      read(R"({"until":99,"changes":[{"until":9},{"doc":{"until":10}},{"until":2},{}]})").cursor,
      "10");
  EXPECT_TRUE(is_higher_cursor("9007199254740993", "9007199254740992"));
  EXPECT_TRUE(is_higher_cursor("100000000000000000000", "99999999999999999999"));
  EXPECT_TRUE(is_higher_cursor("1.5", "1.25"));
  EXPECT_TRUE(is_higher_cursor("2031-10-01", "2031-09-30"));
  EXPECT_FALSE(is_higher_cursor("7", "7"));
}

TEST_F(ReplyTest, RandomStringsNeverHideAnItemsEnd) {
  const std::vector<std::string> parts{R"(\\)", R"(\")", "]", "}", "{", "[", ",", " ", "é", "text"};
  std::mt19937 random{11};
  std::string elements;
  std::vector<std::string> expected;
  for (const int id : std::views::iota(0, 6000)) {
    std::string text;
    for (auto count = random() % 60; count > 0; --count) text += parts[random() % parts.size()];
    elements += std::format(R"({{"id":{},"doc":{{"{}":["{}"{}]}}}},)", id, text, text,
                            id % 3 == 0 ? "," : "");
    expected.push_back(std::format(R"({} {{"{}":["{}"]}})", id, text, text));
  }
  EXPECT_TRUE(items(elements) == expected);
}

}  // namespace
}  // namespace freshet::feed
