// The parts of a sync that need no server.

#include <gtest/gtest.h>

#include <freshet/operators/sql/sync/compare/same_json.hpp>
#include <freshet/operators/sql/sync/difference.hpp>
#include <freshet/operators/sql/sync/poll/window.hpp>
#include <freshet/operators/sql/sync/read/row_reader.hpp>

namespace freshet::sql::syncing {
namespace {

bool same(std::string_view left, std::string_view right) {
  const std::vector<std::string> ignored{"at"};
  return same_json(Json::parse(left), Json::parse(right), ignored);
}

TEST(SameJson, GoesByMeaningAndRoundsNothing) {
  EXPECT_TRUE(same(R"({"a":1.10,"b":["\u00e9"],"at":1})", R"({"b": ["é"], "a": 11e-1})"));
  EXPECT_TRUE(same("[100,-0.0,0.05]", "[1.0E+2,0,5e-2]"));
  EXPECT_FALSE(same("1.000000000000000001", "1.000000000000000002"));
  EXPECT_FALSE(same("-1", "1"));
  EXPECT_FALSE(same("10", "1"));
  EXPECT_FALSE(same("1", R"("1")"));
  EXPECT_FALSE(same("[1,2]", "[2,1]"));
  EXPECT_FALSE(same(R"({"a":null})", "{}"));
  EXPECT_FALSE(same(R"({"a":{"at":1}})", R"({"a":{"at":2}})"));
}

TEST(IdList, GivesBackMoreIdsThanItKeepsInMemory) {
  constexpr int count = 100'000;
  const auto id = [](int number) { return "line\n" + std::to_string(number); };
  IdList ids;
  for (int number = 0; number < count; ++number) ids.add(id(number));
  ids.add(id(0));
  ASSERT_EQ(ids.size(), count);
  for (int number = 0; !ids.empty();) {
    for (const std::string& taken : ids.take(777)) ASSERT_EQ(taken, id(number++));
  }
}

TEST(Window, NoticesOneMoreOfRowsThatLookAlike) {
  Window window;
  for (const std::uint64_t hash : {7U, 3U, 7U}) window.add(hash);
  window.seal();
  window.release();
  EXPECT_TRUE(window.claim(7));
  EXPECT_TRUE(window.claim(7));
  EXPECT_FALSE(window.claim(7));
  EXPECT_FALSE(window.claim(5));
  EXPECT_TRUE(window.claim(3));
}

TEST(Window, PastItsLimitStillKnowsAnIdlePoll) {
  Window before;
  for (std::uint64_t hash = 0; hash <= 1U << 20U; ++hash) before.add(hash);
  before.seal();
  Window after = before;
  EXPECT_FALSE(before.is_complete());
  EXPECT_TRUE(after.same_as(before));
  after.add(0);
  EXPECT_FALSE(after.same_as(before));
}

TEST(Findings, TolerateAShareThatIsRoundedUp) {
  const auto allows = [](int extra, std::uint64_t stored) {
    Findings findings{.stored = stored};
    for (int id = 0; id < extra; ++id) findings.extra.add(std::to_string(id));
    return findings.is_within(0.1);
  };
  EXPECT_TRUE(allows(3, 30));
  EXPECT_FALSE(allows(4, 30));
  EXPECT_TRUE(allows(1, 2));
  EXPECT_FALSE(allows(2, 2));
}

TEST(DeletedColumn, MarksByAnyValueButTheUsualSpellingsOfNo) {
  for (const char* text : {"", "0", "0.0", "false", "F", "No", "n", "0000-00-00 00:00:00"}) {
    EXPECT_FALSE(marks_deleted({Type::text, text})) << text;
  }
  for (const char* text : {"1", "-1", "true", "T", "Y", "2024-11-03T01:30:00"}) {
    EXPECT_TRUE(marks_deleted({Type::text, text})) << text;
  }
}

}  // namespace
}  // namespace freshet::sql::syncing
