// The index bolt in a running topology, against the real server.

#include <format>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/elasticsearch/es_index_bolt.hpp>
#include <freshet/operators/elasticsearch/es_target.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/tests/support/fault_proxy.hpp>
#include <freshet/tests/support/search_server.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::SizeIs;
using Documents = std::map<std::string, std::string>;
using Rows = std::vector<std::vector<Value>>;

class EsIndex : public ::testing::Test {
 protected:
  Report load(const EsMapping& mapping, const Fields& fields, const Rows& rows) {
    TopologyBuilder builder;
    builder.spout("rows", fields, [&, at = 0UZ](SpoutEmitter& out) mutable {
      for (; at < rows.size(); ++at) out.emit(rows[at], message_ids ? Value{at} : Value{});
      return Next::finished;
    });
    builder.bolt<EsIndexBolt>("index", EsConfig{url}, DefaultEsTupleMapper{mapping})
        .parallelism(2)
        .from("rows");
    return run(builder.build("test"), {.state_dir = state.path(), .handle_signals = false});
  }

  std::string data_stream() {
    const std::string name = server.unique_name();
    server.must("PUT", "/_index_template/" + name,
                std::format(R"({{"index_patterns":["{}"],"data_stream":{{}}}})", name));
    return name;
  }

  SearchServer server;
  TempDir state;
  std::string url = server.url();
  bool message_ids = true;
};

/// Indexed, deleted, skipped and dead letters.
std::vector<std::uint64_t> totals(const Report& report) {
  EXPECT_EQ(report.error, "");
  return {report.total("indexed"), report.total("deleted"), report.total("skipped"),
          report.total("dead_letters")};
}
using Totals = std::vector<std::uint64_t>;

TEST_F(EsIndex, LeavesReplacedWritesOutUnlessTheIndexRunsAnIngestPipeline) {
  const std::string renames = server.unique_name();
  server.must("PUT", "/_ingest/pipeline/" + renames,
              R"({"processors":[{"set":{"field":"_id","value":"{{n}}"}}]})");
  constexpr std::size_t count = 150'000;
  std::vector<Json> documents;
  documents.reserve(count);
  Rows rows;
  for (std::size_t n = 0; n < count; ++n) {
    rows.push_back({documents.emplace_back(JsonObject{}.add("n", n % 997)), n % 5});
  }
  const std::string plain = server.create_index();
  const Report report = load({.index = plain}, {"source", "id"}, rows);
  EXPECT_GT(report.total("replaced"), 0);
  EXPECT_EQ(report.total("indexed") + report.total("skipped"), count);
  EXPECT_EQ(server.documents(plain).at("4"), documents.back().text());

  const std::string piped = server.create_index("{}", R"({"default_pipeline":")" + renames + "\"}");
  rows.resize(20'000);
  EXPECT_EQ(load({.index = piped}, {"source", "id"}, rows).total("replaced"), 0);
  EXPECT_THAT(server.documents(piped), SizeIs(997));
}

TEST_F(EsIndex, StoresStormsTuplesByteForByteAndSearchably) {
  const std::string index = server.create_index("{}", R"({"refresh_interval":-1})");
  const std::string longest(512, 'x');
  const char* const source = R"({"price":1.10, "name":"Zoë"})";
  Rows rows;
  Documents expected;
  for (const char* const id : {"a/b?c#d e", "\"\\\n", "ü😀", "..", longest.c_str()}) {
    rows.push_back({source, index, "order", id});
    expected[id] = source;
  }
  EXPECT_EQ(totals(load({}, {"source", "index", "type", "id"}, rows)), (Totals{5, 0, 0, 0}));
  EXPECT_EQ(server.count(index), 5);
  EXPECT_EQ(server.documents(index), expected);
}

TEST_F(EsIndex, AppliesEveryAction) {
  const std::string index = server.create_index();
  const Report report = load({.index = index}, {"action", "id", "source"},
                             {{"index", 1, R"({"a":1})"},
                              {"update", 1, R"({"b":2})"},
                              {"create", 1, R"({"c":3})"},
                              {"create", 2, R"({"c":3})"},
                              {"upsert", 3, R"({"a":1})"},
                              {"upsert", 3, R"({"a":2})"},
                              {"index", 4, "{}"},
                              {"delete", 4, nullptr},
                              {"delete", 5, nullptr},
                              {"update", 6, "{}"}});
  EXPECT_EQ(totals(report), (Totals{6, 2, 1, 1}));
  EXPECT_EQ(server.documents(index),
            (Documents{{"1", R"({"a":1,"b":2})"}, {"2", R"({"c":3})"}, {"3", R"({"a":2})"}}));
}

TEST_F(EsIndex, ARecordThatTheServerRefusesCostsNoNeighbour) {
  const std::string index = server.create_index(R"({"properties":{"n":{"type":"long"}}})",
                                                R"({"mapping.total_fields.limit":3})");
  const Report report = load({.index = index}, {"action", "id", "source"},
                             {{"index", 1, R"({"n":1})"},
                              {"index", 1, R"({"n":"many"})"},
                              {"upsert", 2, R"({"n":1,"n":2})"},
                              {"index", 3, R"({"m":[1,"x"]})"},
                              {"index", 4, R"({"a":1,"b":1,"c":1,"d":1})"},
                              {"index", 5, R"({"n":5})"}});
  EXPECT_EQ(totals(report), (Totals{2, 0, 0, 4}));
  EXPECT_EQ(server.documents(index), (Documents{{"1", R"({"n":1})"}, {"5", R"({"n":5})"}}));
}

TEST_F(EsIndex, TheHighestVersionWinsAndADeleteWinsATie) {
  const std::string index = server.create_index();
  const Report report = load({.index = index, .version_field = "v"}, {"action", "id", "source"},
                             {{"index", 1, R"({"v":7})"},
                              {"index", 1, R"({"v":3})"},
                              {"index", 2, R"({"v":5})"},
                              {"delete", 2, R"({"v":5})"},
                              {"index", 2, R"({"v":5})"}});
  EXPECT_EQ(report.exit_status(), 0);
  EXPECT_EQ(server.documents(index), (Documents{{"1", R"({"v":7})"}}));
}

TEST_F(EsIndex, RoutesDocumentsAndFollowsParams) {
  const std::string index = server.create_index(R"({"_routing":{"required":true}})");
  const Report report =
      load({.index = index}, {"id", "source", "routing", "params"},
           {{1, "{}", "west", nullptr},
            {2, "{}", nullptr, R"({"routing":"east","refresh":null,"timeout":"30s","version":9})"},
            {3, "{}", nullptr, nullptr}});
  EXPECT_EQ(totals(report), (Totals{2, 0, 0, 1}));
  const auto get = [&](std::string_view rest) {
    return Json::parse(server.must("GET", std::format("/{}/_doc/{}", index, rest)));
  };
  EXPECT_EQ(get("1?routing=west")["_routing"].as_text(), "west");
  EXPECT_EQ(get("2?routing=east")["_version"].as_integer(), 9);
}

TEST_F(EsIndex, RunsAnIngestPipeline) {
  const std::string index = server.create_index();
  const std::string pipeline = server.unique_name();
  server.must("PUT", "/_ingest/pipeline/" + pipeline,
              R"({"processors":[{"drop":{"if":"ctx.n == 2"}},)"
              R"({"fail":{"if":"ctx.n == 3","message":"no"}},{"set":{"field":"n","value":0}}]})");
  const Report report =
      load({.index = index, .pipeline = pipeline}, {"id", "source"},
           {{1, R"({"n":1})"}, {1, R"({"n":2})"}, {1, R"({"n":3})"}, {1, R"({"n":4,"n":4})"}});
  EXPECT_EQ(totals(report), (Totals{1, 0, 1, 2}));
  EXPECT_EQ(server.documents(index), (Documents{{"1", R"({"n":0})"}}));
}

TEST_F(EsIndex, AnUnknownPipelineEndsTheRunWithItsName) {
  const Report report =
      load({.index = server.create_index(), .pipeline = "missing"}, {"source"}, {{"{}"}});
  EXPECT_EQ(report.exit_status(), 1);
  EXPECT_THAT(report.error, HasSubstr("pipeline with id [missing]"));
  EXPECT_EQ(report.total("dead_letters"), 0);
}

TEST_F(EsIndex, ADataStreamNeedsNoSettingAndARerunDoublesNothing) {
  const std::string stream = data_stream();
  const Rows rows(20, {R"({"@timestamp":"2026-01-01"})"});
  EXPECT_EQ(totals(load({.index = stream}, {"source"}, rows)), (Totals{20, 0, 0, 0}));
  EXPECT_EQ(totals(load({.index = stream}, {"source"}, rows)), (Totals{0, 0, 20, 0}));
  EXPECT_EQ(server.count(stream), 20);

  const Rows with_id{{R"({"@timestamp":"2026-01-01"})", 1}};
  EXPECT_THAT(load({.index = stream}, {"source", "id"}, with_id).error,
              HasSubstr("use the action create"));
}

TEST_F(EsIndex, ARecordThatNothingNamesEndsTheRun) {
  message_ids = false;
  const Report report = load({.index = server.unique_name()}, {"source"}, {{"{}"}});
  EXPECT_EQ(report.exit_status(), 2);
  EXPECT_THAT(report.error, HasSubstr("message id"));
}

TEST_F(EsIndex, NeedsNoRightButToWrite) {
  const FaultProxy proxy{server.url(), [](const HttpRequest& request) -> Fault {
                           if (request.is_bulk()) return fault::Pass{};
                           return fault::server_error(403, "security_exception", "no");
                         }};
  url = proxy.url();
  const std::string index = server.create_index();
  EXPECT_EQ(totals(load({.index = index}, {"source"}, {{"{}"}})), (Totals{1, 0, 0, 0}));
  EXPECT_THAT(server.documents(index), SizeIs(1));
  EsClient client{EsConfig{url}};
  EXPECT_EQ(identify_target(client, index).kind, EsTarget::Kind::name);
}

TEST_F(EsIndex, ACheckpointLastsAsLongAsItsIndex) {
  const std::string index = server.unique_name() + ".v1";
  const auto client = std::make_shared<EsClient>(EsConfig{url});
  const auto next_run = [&] {
    return bind_to_target(file_checkpoints(state.path()), client, index);
  };
  const auto run_that_creates_the_index = [&] {
    const auto store = next_run();
    EXPECT_FALSE(store->load("job"));
    server.must("PUT", "/" + index);
    store->save("job", JsonObject{}.add("position", 5));
  };

  run_that_creates_the_index();
  EXPECT_EQ(next_run()->load("job").value()["position"].as_integer(), 5);
  server.must("DELETE", "/" + index);
  run_that_creates_the_index();
  server.must("DELETE", "/" + index);
  server.must("PUT", "/" + index);
  EXPECT_FALSE(next_run()->load("job"));

  const std::string alias = server.unique_name();
  server.must("PUT", std::format("/{}/_alias/{}", index, alias));
  EXPECT_EQ(identify_target(*client, alias).kind, EsTarget::Kind::name);
}

}  // namespace
}  // namespace freshet::testing
