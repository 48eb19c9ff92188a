// What a tuple becomes in a request, and which tuples never get there.

#include <format>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/topology/json/json_builder.hpp>

#include "fake_cluster.hpp"

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::SizeIs;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;
using enum BoltHarness::Fate;

class Mapping : public ::testing::Test, public FakeCluster {
 protected:
  void start_as_storm() { start(DefaultEsTupleMapper{}, {"source", "index", "type", "id"}); }
  void start_with_params() {
    start(DefaultEsTupleMapper{"things"}, {"source", "id", "action", "params"});
  }
  std::string body() {
    bolt->idle();
    return pending.at(0).body;
  }
};

struct ComputingMapper : EsTupleMapper {
  EsValue source(const Tuple& tuple) const override { return JsonObject{}.set("n", tuple["n"]); }
  EsValue index(const Tuple& tuple) const override {
    const std::string name = std::format("a-rather-long-name-{}", tuple["n"].as_integer());
    return name;  // NOLINT(performance-no-automatic-move): a constant must be safe too
  }
  EsValue id(const Tuple& tuple) const override { return tuple["n"].to_string(); }
  EsValue routing(const Tuple& /*tuple*/) const override { return "west"; }
  EsValue version(const Tuple& /*tuple*/) const override { return 3; }
};

TEST_F(Mapping, AMapperMayComputeItsAnswers) {
  start(ComputingMapper{}, {"n"});
  bolt->feed({7});
  EXPECT_EQ(body(), R"({"index":{"_id":"7","_index":"a-rather-long-name-7","routing":"west",)"
                    R"("version":3,"version_type":"external"}})"
                    "\n{\"n\":7}\n");
}

TEST_F(Mapping, ASourceLosesItsLineBreaksAndNothingElse) {
  start_as_storm();
  bolt->feed({"{\r\n\"price\": 1.10,\n\"big\":123456789012345678901234567890}\n", "a", "t", -5});
  EXPECT_EQ(body(), R"({"index":{"_id":"-5","_index":"a"}})"
                    "\n{\"price\":1.10,\"big\":123456789012345678901234567890}\n");
}

TEST_F(Mapping, ABadTupleIsRejectedAndLeavesNoTrace) {
  start_as_storm();
  const std::string long_id(513, 'x');
  const auto rejection = [&](Value source, Value index, Value id) {
    const std::size_t input = bolt->feed({source, index, nullptr, id});
    return bolt->fate(input) == rejected ? bolt->reason(input) : "not rejected";
  };
  EXPECT_THAT(rejection("{}\n{\"delete\":{\"_id\":\"1\"}}", "a", 1), HasSubstr("not valid JSON"));
  EXPECT_THAT(rejection("[1]", "a", 1), HasSubstr("not an object"));
  EXPECT_THAT(rejection(JsonArray{}, "a", 1), HasSubstr("not an object"));
  EXPECT_THAT(rejection(nullptr, "a", 1), HasSubstr("not null"));
  EXPECT_THAT(rejection("{}", "a", ""), HasSubstr("id is empty"));
  EXPECT_THAT(rejection("{}", "a", long_id), HasSubstr("512"));
  EXPECT_THAT(rejection("{}", "a", "\xff"), HasSubstr("UTF-8"));
  EXPECT_THAT(rejection("{}", "a", 1.5), HasSubstr("text or an integer"));
  for (const char* const name : {"", "..", "Upper", "_a", "a,b", "<logs-{now/d}>"}) {
    EXPECT_THAT(rejection("{}", name, 1), HasSubstr("cannot be an index name"));
  }
  bolt->feed({"{}", "a", nullptr, 1});
  EXPECT_EQ(body(), "{\"index\":{\"_id\":\"1\",\"_index\":\"a\"}}\n{}\n");
}

TEST_F(Mapping, AnActionThatNeedsAnIdIsRejectedWithoutOne) {
  start();
  EXPECT_EQ(bolt->fate(write(nullptr, 0, "delete")), rejected);
  EXPECT_EQ(bolt->fate(write(nullptr, 0, "update")), rejected);
  EXPECT_THAT(bolt->reason(write("a", 0, "erase")), HasSubstr("upsert or delete"));
}

TEST_F(Mapping, AFixedIndexGoesInTheUrl) {
  start(DefaultEsTupleMapper{"größe"}, {"source", "id"});
  bolt->feed({"{}", "a"});
  EXPECT_EQ(body(), "{\"index\":{\"_id\":\"a\"}}\n{}\n");
  EXPECT_THAT(pending.at(0).path, StartsWith("/gr%C3%B6%C3%9Fe/_bulk?"));
}

TEST_F(Mapping, MistakesAreRefusedBeforeTheRun) {
  const auto start_with = [&](const char* index, const Fields& fields) {
    return [this, index, fields] { start(DefaultEsTupleMapper{index}, fields); };
  };
  EXPECT_THAT(start_with("", {"source", "id"}),
              ThrowsMessage<ConfigError>(AllOf(HasSubstr("\"index\""), HasSubstr("[source, id]"))));
  EXPECT_THAT(start_with("a", {"id"}), ThrowsMessage<ConfigError>(HasSubstr("\"source\"")));
  EXPECT_THAT(start_with("A", {"source"}), ThrowsMessage<ConfigError>(HasSubstr("lower case")));
  options.requests.concurrency = 0;
  EXPECT_THAT(start_with("a", {"source"}), ThrowsMessage<ConfigError>(HasSubstr("concurrency")));
}

TEST_F(Mapping, ARecordWithoutAUsableVersionIsRejected) {
  start(DefaultEsTupleMapper{{.index = "a", .version_field = "meta.v"}}, {"source", "id"});
  for (const char* const source :
       {"{}", "{", R"({"meta":{"v":-1}})", R"({"meta":{"v":1.5}})", R"({"meta":{"v":null}})",
        R"({"meta":{"v":9223372036854775808}})"}) {
    EXPECT_EQ(bolt->fate(bolt->feed({source, "a"})), rejected) << source;
  }
  bolt->feed({R"({"meta":{"v":"12"}})", "a"});
  EXPECT_THAT(body(), HasSubstr(R"("version":12,)"));
}

TEST_F(Mapping, ATypeIsSentOnlyToAServerThatHasTypes) {
  server = {.distribution = ServerInfo::Distribution::elasticsearch, .version = "6.8.23"};
  start_as_storm();
  bolt->feed({"{}", "a", "user", 1});
  bolt->feed({"{}", "b", nullptr, 1});
  EXPECT_THAT(body(),
              AllOf(HasSubstr(R"("a","_type":"user")"), HasSubstr(R"("b","_type":"_doc")")));
}

TEST_F(Mapping, ASecondTypeForAnIndexIsAnErrorInAnyTask) {
  start_as_storm();
  FakeCluster other;
  other.start(DefaultEsTupleMapper{}, {"source", "index", "type", "id"});
  bolt->feed({"{}", "shop", "user", 1});
  other.bolt->feed({"{}", "archive", "order", 1});
  const auto second_type = [&] { other.bolt->feed({"{}", "shop", "order", 1}); };
  EXPECT_THAT(second_type,
              ThrowsMessage<ConfigError>(AllOf(HasSubstr("index name"), HasSubstr("in the id"))));
}

TEST_F(Mapping, ParamsGetTheirBulkMeaning) {
  start_with_params();
  bolt->feed({"{}", 1, "index", R"({"op_type":"create","pipeline":"p","require_alias":true})"});
  bolt->feed({"{}", 2, "index", R"({"routing":"\"","version":4,"version_type":"external_gte"})"});
  bolt->feed({"{}", 3, "update", R"({"retry_on_conflict":"3"})"});
  bolt->feed({"{}", 4, "index", R"({"refresh":"wait_for","timeout":"5s"})"});
  EXPECT_EQ(body(), R"({"create":{"_id":"1","pipeline":"p","require_alias":true}}
{}
{"index":{"_id":"2","routing":"\"","version":4,"version_type":"external_gte"}}
{}
{"update":{"_id":"3","retry_on_conflict":3}}
{"doc":{}}
)");
  EXPECT_THAT(pending.at(1).path, EndsWith("&refresh=wait_for&timeout=5s"));
  EXPECT_THAT(pending.at(1).items, SizeIs(1));
}

TEST_F(Mapping, NoParamIsIgnored) {
  start_with_params();
  EXPECT_THROW(bolt->feed({"{}", 1, "index", R"({"parent":"1"})"}), ConfigError);
  EXPECT_THROW(bolt->feed({"{}", 1, "index", R"({"if_seq_no":1})"}), ConfigError);
  EXPECT_THROW(bolt->feed({"{}", 1, "index", R"({"retry_on_conflict":1})"}), ConfigError);
  EXPECT_THROW(bolt->feed({"{}", 1, "upsert", R"({"pipeline":"p"})"}), ConfigError);
  EXPECT_THROW(bolt->feed({"{}", 1, "create", R"({"version":1})"}), ConfigError);
  for (const char* const params : {R"({"refresh":"true&pipeline=x"})", R"({"timeout":"soon"})",
                                   R"({"version_type":"external"})", "refresh"}) {
    EXPECT_EQ(bolt->fate(bolt->feed({"{}", 1, "index", params})), rejected) << params;
  }
}

}  // namespace
}  // namespace freshet::testing
