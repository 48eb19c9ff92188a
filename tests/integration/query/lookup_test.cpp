// The lookup bolt in a running topology, against the real server.

#include <format>
#include <map>

#include <freshet/operators/elasticsearch/es_lookup_bolt.hpp>

#include "query_run.hpp"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

class SourceOutput : public EsLookupResultOutput {
 public:
  [[nodiscard]] Fields fields() const override { return {"source"}; }
  void to_values(const Tuple& /*input*/, const EsLookupResult& result,
                 EsRows& rows) const override {
    rows.emit({result.source});
  }
};

class Lookup : public QueryRun {
 protected:
  void store(const std::string& id, const std::string& source, const std::string& query = {}) {
    server.must("PUT", std::format("/{}/_doc/{}{}", index, percent_encode(id), query), source);
  }
  Report look_up(const std::vector<Texts>& keys, const EsLookupOptions& options = {},
                 const Fields& fields = {"id"}) {
    return run_bolt<EsLookupBolt>(fields, keys, DefaultElasticsearchGetRequest{index},
                                  SourceOutput{}, options);
  }

  std::string index = server.create_index(R"({"dynamic":false})", R"({"refresh_interval":-1})");
};

TEST_F(Lookup, EqualsAModelThroughFaultsAtAnyParallelism) {
  std::map<std::string, std::string> stored;
  Texts ids{"a/b?c#d e", "Zoë/é", "\"\\", "😀", std::string(512, 'x')};
  for (int n = 0; n < 25; ++n) ids.push_back(std::to_string(n));
  for (const std::string& id : ids) {
    store(id, stored[id] = std::format(R"({{"n": {}.10, "big":123456789012345678901, "é":"ü"}})",
                                       stored.size()));
  }
  ids.insert(ids.end(), {"nobody", "a", "", std::string(513, 'x')});
  std::vector<Texts> keys;
  Texts expected;
  std::minstd_rand random{1};
  for (int n = 0; n < 1500; ++n) {
    const std::string& id = ids[random() % ids.size()];
    keys.push_back({id});
    expected.push_back(std::format("{} {}", n, stored.contains(id) ? stored[id] : "null"));
  }

  for (const std::uint32_t tasks : {1U, 2U, 5U}) {
    SCOPED_TRACE(tasks);
    const FaultProxy proxy{server.url(),
                           faults(tasks, {R"({"docs":[]})", R"({"docs":[{"found":fal)", "{}"})};
    url = proxy.url();
    parallelism = tasks;
    const Report report =
        look_up(keys, {.query = small_requests(), .cache_bytes = tasks == 2 ? 5000U : 0U});
    EXPECT_EQ(report.exit_status(), 0) << report.error;
    EXPECT_GT(report.total("retries"), 0);
    expect_rows(expected);
  }
}

TEST_F(Lookup, EmitsStormsFourFieldsByDefault) {
  store("1", "{}");
  const Report report =
      run_bolt<EsLookupBolt>({"index", "type", "id"}, {{index, "user", "1"}, {index, "user", "2"}});
  EXPECT_EQ(report.error, "");
  expect_rows({std::format("0 {} user 1 {{}}", index), std::format("1 {} user 2 null", index)});
}

TEST_F(Lookup, ReadsSourcesThatAreNotOneLineOfJson) {
  store("lines", "{\n  \"a\": 1.0\n}\n");
  store("comment", R"({"a":/* "} */2})");
  store("plain", R"({"a": 3, "b": 4})");
  look_up({{"lines"}, {"comment"}, {"plain"}});
  expect_rows({R"(0 {"a":1.0})", R"(1 {"a":2})", R"(2 {"a": 3, "b": 4})"});
  look_up({{"plain"}}, {.source_fields = {"b", "c&d"}});
  expect_rows({R"(0 {"b":4})"});
}

TEST_F(Lookup, RejectsATupleWithoutTheRoutingThatTheIndexRequires) {
  index = server.create_index(R"({"_routing":{"required":true}})");
  store("1", "{}", "?routing=r");
  const Report report = look_up({{"1", ""}, {"1", "r"}}, {}, {"id", "routing"});
  EXPECT_EQ(report.total("dead_letters"), 1) << report.error;
  expect_rows({"1 {}"});
}

TEST_F(Lookup, SplitsRepliesThatAreTooLarge) {
  const std::string large = std::format(R"({{"t":"{:x<6000}"}})", "");
  store("huge", std::format(R"({{"t":"{:x<20000}"}})", ""));
  std::vector<Texts> keys;
  Texts expected;
  for (int n = 0; n < 12; ++n) {
    store(std::to_string(n), large);
    keys.push_back({n == 5 ? "huge" : std::to_string(n)});
    if (n != 5) expected.push_back(std::format("{} {}", n, large));
  }
  const Report report = look_up(keys, {.query = {.max_reply_bytes = 16'384}});
  EXPECT_EQ(report.total("dead_letters"), 1) << report.error;
  expect_rows(expected);
}

TEST_F(Lookup, EndsTheRunIfItsIndexIsMissingAtStartUp) {
  index = server.unique_name();
  const Report report = look_up({{"1"}});
  EXPECT_EQ(report.exit_status(), 2);
  EXPECT_THAT(report.error, ::testing::AllOf(HasSubstr("no such index"), HasSubstr(index)));
  EXPECT_EQ(report.total("read"), 0);
}

TEST_F(Lookup, WaitsForAnIndexThatIsMissingLater) {
  store("1", "{}");
  const std::string alias = server.unique_name();
  when_waiting_for("no such index", [&] { server.must("PUT", "/" + index + "/_alias/" + alias); });
  run_bolt<EsLookupBolt>({"index", "id"}, {{alias, "1"}, {index, "2"}},
                         DefaultElasticsearchGetRequest{}, SourceOutput{});
  EXPECT_TRUE(repaired);
  expect_rows({"0 {}", "1 null"});
}

TEST_F(Lookup, WaitsForAClosedIndex) {
  store("1", "{}");
  server.must("POST", "/" + index + "/_close");
  when_waiting_for("index_closed", [&] { server.must("POST", "/" + index + "/_open"); });
  look_up({{"1"}});
  EXPECT_TRUE(repaired);
  expect_rows({"0 {}"});
}

}  // namespace
}  // namespace freshet::testing
