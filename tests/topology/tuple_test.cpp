#include <freshet/topology/tuple.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <random>
#include <ranges>
#include <set>

#include <gmock/gmock.h>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const Schema& schema_of(Fields fields) {
  return Schema::intern({"in", "default", std::move(fields)});
}

TEST(Tuple, ACopyOutlivesWhatItBorrowed) {
  std::optional<Tuple> kept;
  {
    std::string text(100, 'a');
    const Json json = Json::parse(R"({"n": 1.10})");
    const std::vector<Value> values{nullptr, true, -7, 2.5, text, Bytes{{"\0\xff", 2}}, json, ""};
    const Tuple borrowed{schema_of({"a", "b", "c", "d", "e", "f", "g", "h"}), values.data()};
    kept = borrowed;
    text.assign(100, 'x');
  }
  const Tuple copy = *kept;
  kept.reset();
  EXPECT_TRUE(copy[0].is_null());
  EXPECT_TRUE(copy["b"].as_bool());
  EXPECT_EQ(copy["c"].as_integer(), -7);
  EXPECT_EQ(copy[3].as_double(), 2.5);
  EXPECT_EQ(copy["e"].as_text(), std::string(100, 'a'));
  EXPECT_EQ(copy["f"].as_bytes(), std::string_view("\0\xff", 2));
  EXPECT_EQ(copy["g"].as_json()["n"].text(), "1.10");
  EXPECT_EQ(copy["h"].as_text(), "");
}

TEST(Tuple, TellsAMistakeInTheProgramFromABadRecord) {
  const std::vector<Value> values{"x"};
  const Tuple tuple{schema_of({"word"}), values.data()};
  EXPECT_THAT([&] { return tuple["wrod"]; }, ThrowsMessage<ConfigError>(HasSubstr("[word]")));
  EXPECT_THROW(std::ignore = tuple[1], ConfigError);
  EXPECT_THAT([&] { return tuple[0].as_integer(); },
              ThrowsMessage<BadRecord>(HasSubstr("expected an integer, but the value is text")));
  EXPECT_THROW(Value{std::numeric_limits<std::uint64_t>::max()}, BadRecord);
}

TEST(Tuple, AlwaysHasAJsonForm) {
  const std::vector<Value> values{"\xff", std::nan(""), 1};
  EXPECT_EQ(Tuple(schema_of({"a", "b", "c"}), values.data()).to_json().text(),
            R"({"a":"/w==","b":"nan","c":1})");
}

TEST(Ordinal, KeepsTheOrderOfEmitsThroughSeveralSplits) {
  std::mt19937 random{1};
  std::map<std::vector<std::uint64_t>, Ordinal> by_path;
  for (int sample = 0; sample < 2000; ++sample) {
    std::vector<std::uint64_t> path;
    Ordinal ordinal;
    for (int depth = 0; depth < 3; ++depth) {
      ordinal = ordinal.child(path.emplace_back(random() % (2U << (random() % 8))));
    }
    by_path[path] = ordinal;
  }
  const auto ordinals = by_path | std::views::values;
  EXPECT_EQ(std::ranges::adjacent_find(ordinals, std::greater_equal{}), ordinals.end());
}

TEST(Ordinal, GivesEachPartItsOwnIdEvenPastItsCapacity) {
  std::set<std::string> ids;
  for (std::uint64_t first = 0; first < 50; ++first) {
    for (std::uint64_t second = 0; second < 50; ++second) {
      const Origin origin{.ordinal = Ordinal{}.child(first << 20U).child(second << 20U).child(0),
                          .key = {.high = 1, .low = 2}};
      std::string id;
      origin.append_id(id);
      ids.insert(id);
    }
  }
  EXPECT_EQ(ids.size(), 2500);
}

TEST(Ordinal, LeavesTheIdOfAnUnsplitRecordAlone) {
  Origin origin{.key = {.high = 0xab, .low = 0xcd}};
  for (int hop = 0; hop < 100; ++hop) origin.ordinal = origin.ordinal.child(0);
  std::string id;
  origin.append_id(id);
  EXPECT_EQ(id, "00000000000000ab00000000000000cd");
}

TEST(Log, KeepsARecordFromForgingALineOrDrivingTheTerminal) {
  EXPECT_EQ(log::printable("é\n\x1b[2J\xff\xc2\x9b"), R"(é\x0a\x1b[2J\xff\xc2\x9b)");
}

}  // namespace
}  // namespace freshet
