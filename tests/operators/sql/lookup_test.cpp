#include <algorithm>
#include <atomic>
#include <format>
#include <functional>

#include <gmock/gmock.h>

#include <freshet/operators/sql/lookup_bolt.hpp>
#include <freshet/tests/operators/sql/batch_harness.hpp>

namespace freshet::sql {
namespace {

using namespace std::chrono_literals;
using testing::BatchHarness;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Fate = BoltHarness::Fate;

/// Answers each key but 0 with itself, after calling `before`.
class Echo final : public Lookup {
 public:
  using Hook = std::function<void(std::span<const JsonView>)>;

  explicit Echo(Hook before) : before_{std::move(before)} {}

  void fetch(std::span<const JsonView> keys, Answers& answers) override {
    before_(keys);
    for (std::size_t at = 0; at < keys.size(); ++at) {
      if (keys[at].text() != "0") answers.set(at, keys[at]);
    }
  }

 private:
  Hook before_;
};

class LookupTest : public ::testing::Test {
 protected:
  BatchHarness start(CacheOptions cache = {}) {
    return BatchHarness{
        std::make_unique<LookupBolt>([this] { return std::make_unique<Echo>(before); },
                                     LookupFields{.key = {"k"}, .into = "v", .cache = cache})};
  }
  static std::vector<std::string> with_keys(int first, int last) {
    std::vector<std::string> documents;
    for (int key = first; key <= last; ++key)
      documents.push_back(std::format(R"({{"k":{}}})", key));
    return documents;
  }

  Echo::Hook before = [](std::span<const JsonView>) {};
};

TEST_F(LookupTest, AsksForEachKeyOfABatchOnce) {
  BatchHarness harness = start();
  EXPECT_THAT(
      harness.process({R"({"k":1})", R"({"k":0})", R"({"k":1})", "{}"}),
      ElementsAre(R"({"k":1,"v":1})", R"({"k":0,"v":null})", R"({"k":1,"v":1})", R"({"v":null})"));
  EXPECT_EQ(harness.counter("keys_fetched"), 2);
}

TEST_F(LookupTest, WaitsOutAnOutageAndSaysWhy) {
  std::atomic<bool> away = true;
  before = [&](std::span<const JsonView>) {
    if (away) throw Unavailable{"the service is away"};
  };
  BatchHarness harness = start();
  harness.add(R"({"k":1})");
  harness.await([&] { return harness.waiting() == "the service is away"; });
  away = false;
  EXPECT_THAT(harness.settle(), ElementsAre(R"({"k":1,"v":1})"));
  EXPECT_EQ(harness.waiting(), "");
}

TEST_F(LookupTest, FindsTheRecordThatIsRefusedAndKeepsTheOrderOfTheRest) {
  before = [](std::span<const JsonView> keys) {
    if (std::ranges::contains(keys, "37", &JsonView::text)) throw BadRecord{"not that one"};
  };
  BatchHarness harness = start();
  std::vector<std::int64_t> keys;
  for (const std::string& document : harness.process(with_keys(0, 99)))
    keys.push_back(Json::parse(document)["k"].as_integer());
  EXPECT_EQ(keys.size(), 99);
  EXPECT_TRUE(std::ranges::is_sorted(keys));
  EXPECT_THAT(harness.inputs(Fate::rejected), ElementsAre(37));
}

TEST_F(LookupTest, AnyOtherExceptionEndsTheRun) {
  before = [](std::span<const JsonView>) { throw std::logic_error{"a bug"}; };
  BatchHarness harness = start();
  EXPECT_THAT([&] { harness.process(with_keys(1, 1)); },
              ::testing::ThrowsMessage<std::exception>(HasSubstr("a bug")));
}

TEST_F(LookupTest, EmitsNothingOfAnEpochThatWasRewound) {
  BatchHarness harness = start();
  harness.add(R"({"k":1})");
  harness.idle();
  harness.add(R"({"k":2})");
  harness.rewind();
  EXPECT_THAT(harness.process({R"({"k":3})"}), ElementsAre(R"({"k":3,"v":3})"));
}

TEST_F(LookupTest, CachesAnswersAndTheirAbsenceForTheSetTime) {
  BatchHarness harness = start({.time = 1min, .by_version = false});
  const auto first = harness.process(with_keys(0, 9), {.version = 1});
  harness.advance(59s);
  EXPECT_EQ(harness.process(with_keys(0, 9), {.version = 2}), first);
  EXPECT_EQ(harness.counter("keys_cached"), 10);
  harness.advance(1s);
  harness.process(with_keys(0, 9));
  EXPECT_EQ(harness.counter("keys_fetched"), 20);
}

TEST_F(LookupTest, TheCacheKeepsWithinItsBytes) {
  BatchHarness harness = start({.time = 1min, .bytes = 4096});
  harness.process(with_keys(1, 500));
  harness.process(with_keys(1, 500));
  EXPECT_THAT(harness.counter("keys_cached"),
              ::testing::AllOf(::testing::Gt(0), ::testing::Lt(40)));
}

TEST(MapTest, InPlaceItKeepsAKeyThatHasNoValue) {
  BatchHarness harness{std::make_unique<MapBolt>(Json::parse(R"({"1":"one","é":[2]})"),
                                                 LookupFields{.key = {"k"}, .into = "k"})};
  EXPECT_THAT(harness.process({R"({"k":1})", R"({"k":"\u00e9"})", R"({"k":[3,"1"]})", "{}"}),
              ElementsAre(R"({"k":"one"})", R"({"k":[2]})", R"({"k":[3,"one"]})", "{}"));
}

}  // namespace
}  // namespace freshet::sql
