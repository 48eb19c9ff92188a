#include <format>
#include <ranges>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/operators/feed/rivers/definition.hpp>
#include <freshet/operators/feed/rivers/schedule.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::feed {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

class RiversTest : public ::testing::Test {
 protected:
  static Json river(std::string_view more = {}) {
    return Json::parse(std::format(R"({{{}"url":"http://shop.test/f"}})", more));
  }
  std::vector<std::string> start() {
    return schedule.start_due(now) | std::views::transform(&River::name) |
           std::ranges::to<std::vector>();
  }

  RiversOptions options{.definitions = "shop-rivers",
                        .origins = {{.url = "http://shop.test"},
                                    {.url = "https://vault.test/", .auth = BearerAuth{}}},
                        .indices = {"shop-*", "*-checkpoints", "*ity"},
                        .default_index = "products",
                        .defaults = {.layout = {.items = "changes"}},
                        .refresh = 1h,
                        .concurrency = 2};
  RiverSchedule schedule{options};
  Clock::time_point now{24h};
};

TEST_F(RiversTest, ADocumentOverridesTheDefaultsAndIsTakenLiterally) {
  const auto read = read_river(
      "a",
      river(R"("index":"shop-a","every":"2s","id_field":"${HOME}","delete_actions":["x",true],)"),
      options);
  EXPECT_EQ(read->index, "shop-a");
  EXPECT_EQ(read->feed.every, 2s);
  EXPECT_EQ(read->feed.layout.items, "changes");
  EXPECT_EQ(read->feed.layout.id_field, "${HOME}");
  EXPECT_THAT(read->feed.layout.delete_actions, ElementsAre("x", "true"));
  EXPECT_EQ(read_river("a", river(), options)->index, "products");
}

TEST_F(RiversTest, ARiverGetsOnlyTheCredentialsOfItsOwnOrigin) {
  const Json vault = Json::parse(R"({"url":"https://vault.test:443/f"})");
  EXPECT_TRUE(std::holds_alternative<BearerAuth>(read_river("a", vault, options)->feed.auth));
  EXPECT_TRUE(std::holds_alternative<std::monostate>(read_river("a", river(), options)->feed.auth));
}

TEST_F(RiversTest, ADocumentCannotReachPastWhatIsAllowed) {
  for (const auto& [document, cause] : std::vector<std::pair<Json, std::string>>{
           {Json::parse(R"({"url":"http://shop.test:81/"})"), "not among the origins"},
           {Json::parse(R"({"url":"http://vault.test/"})"), "not among the origins"},
           {Json::parse(R"({"url":"http://shop.test@other.test/"})"), "not among the origins"},
           {Json::parse(R"({"url":"file:///notes.json"})"), "neither http nor https"},
           {Json::parse("{}"), "no url"},
           {river(R"("index":"orders",)"), "not among the indices"},
           {river(R"("index":".security",)"), "not among the indices"},
           {river(R"("index":"shop-a,orders",)"), "shop-a,orders"},
           {river(R"("index":"shop-rivers",)"), "own state"},
           {river(R"("index":"freshet-checkpoints",)"), "own state"},
           {river(R"("token_file":"token",)"), "no such key"},
           {river(R"("transforms":[{"type":"lua"}],)"), "no such key"},
           {river(R"("every":"1ms",)"), "at least 100ms"},
           {river(R"("items":{},)"), "takes text"},
           {river(R"("active":"no",)"), "true or false"}}) {
    EXPECT_THAT([&] { read_river("a", document, options); },
                ThrowsMessage<ConfigError>(HasSubstr(cause)));
  }
}

TEST_F(RiversTest, TheDefinitionsAreReadAgainBeforeEachPoll) {
  schedule.update({{"a", river()}}, now);
  EXPECT_THAT(start(), ElementsAre("a"));
  schedule.ended("a", "", now);
  now += 30s;
  EXPECT_EQ(schedule.next_listing(), now);
  EXPECT_THAT(start(), IsEmpty());
  schedule.update({{"a", river()}}, now);
  EXPECT_THAT(start(), ElementsAre("a"));
}

TEST_F(RiversTest, SlowPollsGiveUpTheirPlaces) {
  schedule.update({{"a", river()}, {"b", river()}, {"c", river()}}, now);
  EXPECT_THAT(start(), ElementsAre("a", "b"));
  EXPECT_THAT(start(), IsEmpty());
  now = schedule.next_start(now);
  EXPECT_THAT(start(), ElementsAre("c"));
}

TEST_F(RiversTest, AChangeStopsThePollAndNeverOverlapsIt) {
  schedule.update({{"a", river()}, {"b", river()}}, now);
  start();
  EXPECT_THAT(schedule.update({{"a", river(R"("every":"1s",)")}}, now), ElementsAre("a", "b"));
  EXPECT_THAT(start(), IsEmpty());
  schedule.ended("a", "stopped", now);
  schedule.ended("b", "stopped", now);
  EXPECT_THAT(start(), ElementsAre("a"));
  EXPECT_EQ(schedule.troubles(), "");
}

TEST_F(RiversTest, AFailedRiverIsRetriedSoonAndNamedUntilItFlows) {
  schedule.update({{"a", river()}}, now);
  start();
  schedule.ended("a", "HTTP 500", now);
  EXPECT_EQ(schedule.troubles(), R"(river "a": HTTP 500)");
  EXPECT_EQ(schedule.next_listing(), now += 1s);
  schedule.update({{"a", river()}}, now);
  EXPECT_THAT(start(), ElementsAre("a"));
  schedule.ended("a", "", now);
  EXPECT_EQ(schedule.troubles(), "");
}

}  // namespace
}  // namespace freshet::feed
