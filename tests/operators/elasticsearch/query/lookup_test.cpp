// The lookup bolt's decisions, and those that it shares with the percolate bolt.

#include <format>
#include <stdexcept>

#include <freshet/operators/elasticsearch/es_lookup_bolt.hpp>
#include <freshet/operators/elasticsearch/lookup/mget.hpp>

#include "query_fixture.hpp"

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

const std::string absent = R"({"found":false})";
std::string found(std::string_view source) {
  return std::format(R"({{"_id":"x","found":true,"_source":{}}})", source);
}
std::string failed(std::string_view type) {
  return std::format(R"({{"_index":"people","error":{{"type":"{}","reason":"why"}}}})", type);
}

class Lookups : public QueryFixture {
 protected:
  template <class Output = DefaultEsLookupResultOutput>
  void start(EsLookupOptions options = {}) {
    options.query = wired(options.query);
    harness.emplace(std::make_unique<EsLookupBolt>(unused_config, DefaultElasticsearchGetRequest{},
                                                   Output{}, options),
                    Fields{"index", "type", "id"});
  }
  void ask(Values ids) {
    for (const Value id : ids) harness->feed({"people", "person", id});
    harness->idle();
  }
  void answer(std::size_t request, const Texts& entries) {
    respond_ok(request, std::format(R"({{"docs":[{}]}})", joined(entries)));
  }
  Texts ids_in(std::size_t request) {
    Texts ids;
    const Json body = Json::parse(sent.at(request).body);
    for (const JsonView key : body["docs"].elements()) ids.push_back(key["_id"].as_text());
    return ids;
  }
};

TEST_F(Lookups, FetchesEqualKeysOnceAndEmitsAnchoredInInputOrder) {
  start();
  ask({"a", 7, nullptr, "a", "7", ""});
  EXPECT_EQ(ids_in(0), (Texts{"a", "7"}));
  EXPECT_THAT(harness->emitted(), IsEmpty());

  answer(0, {found(R"({"p": 1.10})"), absent});
  EXPECT_EQ(emitted("source"),
            (Texts{R"({"p": 1.10})", "null", "null", R"({"p": 1.10})", "null", "null"}));
  for (std::size_t at = 0; at < 6; ++at) {
    EXPECT_THAT(harness->emitted().at(at).anchors, ElementsAre(at));
    EXPECT_EQ(harness->fate(at), Fate::acked);
  }
  EXPECT_EQ(harness->counter("found"), 2);
  EXPECT_EQ(harness->counter("not_found"), 4);
}

TEST_F(Lookups, NamesTheTypeOnlyToAServerThatHasTypes) {
  start();
  ask({"a"});
  server = {.distribution = ServerInfo::Distribution::elasticsearch, .version = "6.8.23"};
  start();
  ask({"a"});
  EXPECT_EQ(sent.at(0).body, R"({"docs":[{"_id":"a","_index":"people"}]})");
  EXPECT_EQ(sent.at(1).body, R"({"docs":[{"_id":"a","_index":"people","_type":"person"}]})");
}

TEST_F(Lookups, KeepsOrderWhenRepliesOvertakeAndNeverReusesAnEarlierRead) {
  start();
  ask({"a"});
  ask({"a"});
  answer(1, {found(R"({"v":2})")});
  EXPECT_THAT(harness->emitted(), IsEmpty());
  answer(0, {found(R"({"v":1})")});
  EXPECT_EQ(emitted("source"), (Texts{R"({"v":1})", R"({"v":2})"}));
}

TEST_F(Lookups, NeverTakesAFailureOrAnOddReplyForNotFound) {
  start();
  ask({"a", "b"});
  answer(0, {failed("index_not_found_exception"), absent});
  EXPECT_THAT(harness->waiting(), HasSubstr("index_not_found_exception"));
  for (const Texts& entries : {Texts{failed("no_shard_available_action_exception")},
                               Texts{failed("index_closed_exception")}, Texts{"{}"}, Texts{"3"},
                               Texts{}, Texts{absent, absent}, Texts{found("{")}}) {
    wait_out_pause();
    ASSERT_EQ(ids_in(sent.size() - 1), Texts{"a"});
    answer(sent.size() - 1, entries);
    EXPECT_THAT(harness->emitted(), IsEmpty());
    EXPECT_NE(harness->waiting(), "");
  }
  wait_out_pause();
  answer(sent.size() - 1, {found("{}")});
  EXPECT_EQ(emitted("source"), (Texts{"{}", "null"}));
  EXPECT_EQ(harness->waiting(), "");
}

TEST_F(Lookups, RejectsOnlyTheTupleWhoseKeyCannotBeOne) {
  start();
  harness->feed({"people,secrets", nullptr, "a"});
  ask({1.5, "\xff", "a"});
  answer(0, {absent});
  EXPECT_THAT(harness->inputs(Fate::rejected), ElementsAre(0, 1, 2));
  EXPECT_THAT(harness->inputs(Fate::acked), ElementsAre(3));
}

TEST_F(Lookups, SplitsAnOversizedReplyAndRejectsWhatIsTooLargeAlone) {
  start();
  ask({"a", "b"});
  respond_oversized(0);
  ASSERT_EQ(ids_in(1), Texts{"a"});
  respond_oversized(1);
  answer(2, {absent});
  EXPECT_EQ(harness->fate(0), Fate::rejected);
  EXPECT_THAT(harness->reason(0), HasSubstr("too large"));
  EXPECT_EQ(emitted("id"), Texts{"b"});
}

TEST_F(Lookups, KeepsNoMoreAnswersThanItsBufferHoldsWhileAnEarlierOneIsMissing) {
  start({.query = {.requests = {.concurrency = 3}, .buffer_bytes = 4000}});
  const std::string large = found(std::format(R"({{"t":"{:x<5000}"}})", ""));
  for (const char* const id : {"a", "b", "c"}) ask({id});
  EXPECT_FALSE(harness->full());
  answer(1, {large});
  EXPECT_TRUE(harness->full());
  answer(2, {large});
  EXPECT_EQ(harness->counter("fetched"), 1);

  answer(0, {large});
  EXPECT_EQ(emitted("id"), (Texts{"a", "b"}));
  wait_out_pause();
  answer(3, {large});
  EXPECT_EQ(emitted("id"), (Texts{"a", "b", "c"}));
  EXPECT_FALSE(harness->full());
}

TEST_F(Lookups, DropsWhatARewindMadeStale) {
  start({.query = {.requests = {.concurrency = 1}, .buffer_bytes = 500}});
  ask({"a"});
  ask({"b", "c"});
  EXPECT_TRUE(harness->full());
  harness->rewind();
  EXPECT_FALSE(harness->full());
  answer(0, {failed("index_not_found_exception")});
  wait_out_pause();
  EXPECT_EQ(sent.size(), 1);

  ask({"b"});
  answer(1, {absent});
  EXPECT_EQ(emitted("id"), Texts{"b"});
}

TEST_F(Lookups, CachesAnswersUpToAnAge) {
  start({.cache_bytes = 10'000, .cache_age = 30s});
  ask({"a", "b"});
  answer(0, {found("{}"), absent});
  harness->advance(29s);
  ask({"b", "a"});
  EXPECT_EQ(emitted("source"), (Texts{"{}", "null", "null", "{}"}));
  EXPECT_EQ(harness->counter("cache_hits"), 2);
  harness->advance(1s);
  ask({"a"});
  EXPECT_EQ(ids_in(1), Texts{"a"});
}

TEST_F(Lookups, EvictsTheLeastRecentlyUsedAnswer) {
  start({.cache_bytes = 25'000});
  const std::string large = found(std::format(R"({{"t":"{:x<10000}"}})", ""));
  ask({"a", "b"});
  answer(0, {large, large});
  ask({"a", "c"});
  answer(1, {large});
  ask({"a", "b", "c"});
  EXPECT_EQ(ids_in(2), Texts{"b"});
}

class MoodyOutput : public EsLookupResultOutput {
 public:
  [[nodiscard]] Fields fields() const override { return {"id"}; }
  void to_values(const Tuple& input, const EsLookupResult& result, EsRows& rows) const override {
    if (result.id == "bad") throw std::out_of_range{"no such thing"};
    if (result.id == "away") throw Unavailable{"later"};
    if (result.id == "none") return;
    rows.emit({input["id"]});
    rows.emit({input["type"]});
  }
};

TEST_F(Lookups, LetsTheOutputEmitAnyNumberOfRowsOrFailOneTuple) {
  start<MoodyOutput>();
  ask({"bad", "away", "none", "two"});
  answer(0, Texts(4, absent));
  EXPECT_EQ(harness->reason(0), "no such thing");
  EXPECT_THAT(harness->inputs(Fate::rejected), ElementsAre(0));
  EXPECT_THAT(harness->inputs(Fate::failed), ElementsAre(1));
  EXPECT_THAT(harness->inputs(Fate::acked), ElementsAre(2, 3));
  EXPECT_EQ(emitted("id"), (Texts{"two", "person"}));
}

TEST_F(Lookups, RefusesMistakesWhenTheTopologyIsBuilt) {
  const auto build = [&](const DefaultElasticsearchGetRequest& request) {
    harness.emplace(std::make_unique<EsLookupBolt>(unused_config, request), Fields{"id"});
  };
  EXPECT_THAT([&] { build({}); }, ThrowsMessage<ConfigError>(HasSubstr(R"(field "index")")));
  EXPECT_THAT([&] { build(DefaultElasticsearchGetRequest{"peo*"}); },
              ThrowsMessage<ConfigError>(HasSubstr("index name")));
  EXPECT_THROW(start({.cache_age = 0s}), ConfigError);
  EXPECT_THROW(start({.source_fields = {"a,b"}}), ConfigError);
  EXPECT_THROW(start({.query = {.max_reply_bytes = 10}}), ConfigError);
}

TEST(MgetReply, JudgesEachSourceAlone) {
  const std::string plain = R"({"a": "/* \"_source\":{ \\", "_source":{"n":1.10}})";
  const std::string body = std::format(
      R"({{"docs":[{},{},{},{}]}})", found(plain), found("{\"a\":\n 1}\n"),
      found("\xEF\xBB\xBF/* } */{\"a\":1 // \"\n,\"b\":2}/**/"), found("{\"a\":\"\xC0\x80\"}"));
  elasticsearch::MgetReader reader;
  const auto entries = reader.read(body, 4);
  ASSERT_TRUE(entries) << entries.error();
  EXPECT_EQ((*entries)[0].source.text(), plain);
  EXPECT_EQ((*entries)[1].source.text(), R"({"a":1})");
  EXPECT_EQ((*entries)[2].source.text(), R"({"a":1 ,"b":2})");
  EXPECT_EQ((*entries)[3].verdict, elasticsearch::Verdict::reject);

  for (std::size_t size = 0; size < body.size(); ++size) {
    EXPECT_FALSE(reader.read(body.substr(0, size), 4)) << size;
  }
}

}  // namespace
}  // namespace freshet::testing
