// What `Dialect` says of a server, held against that server.

#include <freshet/operators/elasticsearch/client/dialect.hpp>

#include <format>

#include <gmock/gmock.h>

#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/elasticsearch/es_lookup_bolt.hpp>
#include <freshet/tests/integration/query/query_run.hpp>
#include <freshet/tests/support/raw_json.hpp>

#include "index_one.hpp"

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;

class AnyServer : public QueryRun {
 protected:
  /// As Freshet would send it, whereas `server.call` adapts a request to the server.
  [[nodiscard]] HttpResponse send(std::string method, std::string target,
                                  std::string body = {}) const {
    return http_call(
        url, {.method = std::move(method), .target = std::move(target), .body = std::move(body)});
  }

  Report look_up_order() {
    return run_bolt<EsLookupBolt>({"index", "type", "id"}, {{index, "order", "1"}});
  }

  elasticsearch::Dialect dialect{EsClient{EsConfig{url}}.connect()};
  std::string index = server.unique_name();
  std::string alias = server.unique_name();
};

TEST_F(AnyServer, KeepsAMappingThatNamesNoType) {
  const std::string mappings = R"({"_meta":{"by":"me"},"properties":{"n":{"type":"long"}}})";
  ASSERT_EQ(send("PUT", dialect.typeless("/" + index), R"({"mappings":)" + mappings + "}").status,
            200);
  const auto written = send("POST", dialect.bulk_path(index), "{\"index\":{}}\n{\"n\":1}\n");
  EXPECT_EQ(json_at(written.body, {"errors"}), "false");
  const auto read = send("GET", dialect.typeless("/" + index + "/_mapping"));
  EXPECT_EQ(json_at(read.body, {index, "mappings"}), mappings);
}

TEST_F(AnyServer, StoresStormsTypeOnlyIfItHasMappingTypes) {
  ASSERT_EQ(index_one(EsConfig{url}, index, R"({"n":1})").error, "");
  EXPECT_EQ(server.must("GET", "/" + index + "/_search").contains(R"("_type":"order")"),
            dialect.has_mapping_types());
  EXPECT_EQ(look_up_order().total("found"), 1);
}

TEST_F(AnyServer, RequiresAnAliasIfItCan) {
  const auto reply =
      send("POST", dialect.bulk_path(alias) + "?require_alias=true", "{\"index\":{}}\n{}\n");
  EXPECT_EQ(reply.status, dialect.can_require_alias() ? 200 : 400);
  EXPECT_EQ(send("GET", "/" + alias).status, 404);
}

TEST_F(AnyServer, RefusesAStaleSwapIfItCan) {
  const std::string current = server.create_index();
  server.must("PUT", std::format("/{}/_alias/{}", current, alias));
  const auto reply = send(
      "POST", "/_aliases",
      std::format(R"({{"actions":[{{"remove":{{"index":"{1}","alias":"{0}","must_exist":true}}}},)"
                  R"({{"add":{{"index":"{2}","alias":"{0}"}}}}]}})",
                  alias, server.create_index(), server.create_index()));
  EXPECT_EQ(reply.status, dialect.can_guard_alias_removal() ? 404 : 400);
  EXPECT_THAT(json_members(server.must("GET", "/_alias/" + alias)), ElementsAre(Key(current)));
}

TEST_F(AnyServer, HidesAnAliasIfItCan) {
  const auto reply = send(
      "POST", "/_aliases",
      std::format(R"({{"actions":[{{"add":{{"index":"{}","alias":"{}","is_hidden":true}}}}]}})",
                  server.create_index(), alias));
  EXPECT_EQ(reply.status, dialect.has_hidden_aliases() ? 200 : 400);
}

TEST_F(AnyServer, MergesInTheBackgroundIfItCan) {
  const auto reply =
      send("POST", "/" + server.create_index() + "/_forcemerge?wait_for_completion=false");
  EXPECT_EQ(json_members(reply.body).contains("task"), dialect.merges_in_background());
}

using SinceElasticsearch8 = AnyServer;

TEST_F(SinceElasticsearch8, ALookupBringsVectorsToo) {
  index = server.create_index(R"({"properties":{"v":{"type":"dense_vector","dims":2}}})");
  ASSERT_EQ(index_one(EsConfig{url}, index, R"({"v":[0.5,0.25]})").error, "");
  ASSERT_EQ(look_up_order().error, "");
  EXPECT_THAT(rows, ElementsAre(HasSubstr(R"({"v":[0.5,0.25]})")));
}

TEST_F(SinceElasticsearch8, ATimeSeriesIndexEndsTheRunWithoutDeadLetters) {
  index = server.create_index(
      R"({"properties":{"host":{"type":"keyword","time_series_dimension":true}}})",
      R"({"mode":"time_series","routing_path":["host"]})");
  const Report report =
      index_one(EsConfig{url}, index, R"({"@timestamp":"2026-01-01","host":"a"})");
  EXPECT_THAT(report.error, HasSubstr("use an index that is not for time series"));
  EXPECT_EQ(report.total("dead_letters"), 0);
}

}  // namespace
}  // namespace freshet::testing
