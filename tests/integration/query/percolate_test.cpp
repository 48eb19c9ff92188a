// The percolate bolt in a running topology, and its index's set-up, against the real server.

#include <format>

#include <freshet/operators/elasticsearch/es_percolate_bolt.hpp>
#include <freshet/operators/elasticsearch/es_percolator.hpp>

#include "query_run.hpp"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::string_view properties = R"({"n":{"type":"long"},"text":{"type":"text"}})";

std::string at_least(std::size_t n) {
  return std::format(R"({{"range":{{"n":{{"gte":{}}}}}}})", n);
}
std::string document(std::size_t n) { return std::format(R"({{"n":{}}})", n); }

/// One row for each document, with the ids that it matched.
class IdsOutput : public EsPercolateOutput {
 public:
  [[nodiscard]] Fields fields() const override { return {"ids"}; }
  void to_values(const Tuple& /*input*/, const EsPercolateResult& result,
                 EsRows& rows) const override {
    std::string ids;
    for (const EsMatch& match : result.matches) ids += std::format("[{}]", match.id);
    rows.emit({ids});
  }
};

class Percolate : public QueryRun {
 protected:
  /// An index in which the document `n` matches the first `n` of these ids.
  void register_thresholds(std::size_t count, int shards = 1) {
    server.must("PUT", "/" + index,
                std::format(R"({{"settings":{{"number_of_shards":{}}}}})", shards));
    percolator.create(properties);
    std::vector<EsPercolator::Query> queries;
    for (std::size_t n = 1; n <= count; ++n) {
      queries.emplace_back(ids.emplace_back(std::format("é/{:05} #?", n)), at_least(n));
    }
    percolator.add(queries);
  }
  [[nodiscard]] std::string row_for(std::size_t record, std::size_t n) const {
    std::string row = std::format("{} ", record);
    for (std::size_t at = 0; at < n; ++at) row += std::format("[{}]", ids.at(at));
    return row;
  }
  Report percolate(const std::vector<Texts>& documents, const EsPercolateOptions& options = {}) {
    return run_bolt<EsPercolateBolt>({"source"}, documents, DefaultEsTupleMapper{index},
                                     IdsOutput{}, options);
  }

  std::string index = server.unique_name();
  EsPercolator percolator{EsConfig{url}, index};
  Texts ids;
};

TEST_F(Percolate, EqualsAModelThroughFaultsAtAnyParallelism) {
  register_thresholds(60, 2);
  std::vector<Texts> documents;
  Texts expected;
  for (std::size_t record = 0; record < 400; ++record) {
    const std::size_t n = record * 37 % 61;
    documents.push_back({document(n)});
    for (std::size_t at = 0; at < n; ++at) {
      expected.push_back(
          std::format(R"({} {} {{"index":"{}","id":"{}"}})", record, document(n), index, ids[at]));
    }
  }
  const auto partial = [](std::string_view timed_out, int successful) {
    return std::format(R"({{"responses":[{{"timed_out":{},"_shards":{{"total":2,"successful":{},)"
                       R"("failed":0}},"hits":{{"total":{{"value":0}},"hits":[]}}}}]}})",
                       timed_out, successful);
  };

  for (const std::uint32_t tasks : {1U, 2U, 5U}) {
    SCOPED_TRACE(tasks);
    const FaultProxy proxy{server.url(), faults(tasks, {partial("true", 2), partial("false", 1)})};
    url = proxy.url();
    parallelism = tasks;
    const Report report =
        run_bolt<EsPercolateBolt>({"source"}, documents, DefaultEsTupleMapper{index},
                                  EsPercolateOptions{.query = small_requests(), .page_size = 25});
    EXPECT_EQ(report.exit_status(), 0) << report.error;
    EXPECT_GT(report.total("retries"), 0);
    expect_rows(expected);
  }
}

TEST_F(Percolate, GivesEveryMatchPastTheServersPageLimit) {
  register_thresholds(10'050, 2);
  const Report report = percolate({{document(60)}, {document(10'050)}, {document(0)}});
  EXPECT_EQ(report.total("matches"), 10'110) << report.error;
  expect_rows({row_for(0, 60), row_for(1, 10'050), row_for(2, 0)});
}

TEST_F(Percolate, GivesEveryMatchWhenRepliesAndBuffersAreSmall) {
  register_thresholds(300);
  std::vector<Texts> documents;
  Texts expected;
  for (std::size_t record = 0; record < 8; ++record) {
    documents.push_back({document(300 - (record * 40))});
    expected.push_back(row_for(record, 300 - (record * 40)));
  }
  const Report report =
      percolate(documents, {.query = {.buffer_bytes = 5000, .max_reply_bytes = 16'384}});
  EXPECT_EQ(report.exit_status(), 0) << report.error;
  expect_rows(expected);
}

TEST_F(Percolate, MakesDeadLettersOfBadDocumentsAlone) {
  // Its mapping is dynamic, so that valid documents which disagree on "other" fail together.
  register_thresholds(3);
  std::vector<Texts> documents;
  Texts expected;
  for (std::size_t record = 0; record < 100; ++record) {
    if (record == 0 || record == 41) {
      documents.push_back({record == 0 ? R"({"n":"many"})" : R"({"n":1,"n":2})"});
      continue;
    }
    documents.push_back(
        {std::format(R"({{"n":{},"other":{}}})", record % 4, record == 70 ? R"("x")" : "1")});
    expected.push_back(row_for(record, record % 4));
  }
  const Report report = percolate(documents);
  EXPECT_EQ(report.total("dead_letters"), 2) << report.error;
  expect_rows(expected);
}

TEST_F(Percolate, ScoresEachDocumentAsIfAloneAndGivesStoredFields) {
  percolator.create(properties);
  percolator.add("fox", R"({"match":{"text":"fox"}})", R"({"owner":"ops","private":1})");
  const auto match_of = [&](const std::vector<Texts>& documents) {
    run_bolt<EsPercolateBolt>({"source"}, documents, DefaultEsTupleMapper{index},
                              EsPercolateOptions{.scores = true, .stored_fields = {"owner"}});
    return Json::parse(rows.at(0).substr(rows.at(0).rfind(' ')));
  };
  const Texts weak{R"({"text":"a fox and a dog"})"};
  const Texts strong{R"({"text":"fox fox fox"})"};
  const Json match = match_of({weak, strong});
  EXPECT_EQ(match["fields"].text(), R"({"owner":"ops"})");
  EXPECT_EQ(match.text(), match_of({weak}).text());
  EXPECT_LT(match["score"].as_double(), match_of({strong})["score"].as_double());
}

TEST_F(Percolate, EndsTheRunForAMistakeAtStartUp) {
  const Report missing = percolate({{"{}"}});
  EXPECT_EQ(missing.exit_status(), 2);
  EXPECT_THAT(missing.error, ::testing::AllOf(HasSubstr("no such index"), HasSubstr(index)));
  register_thresholds(1);
  EXPECT_THAT(percolate({}, {.field = "n"}).error, HasSubstr("percolator"));
  EXPECT_THAT(percolate({}, {.field = "absent"}).error, HasSubstr("does not exist"));
  EXPECT_THAT(percolate({}, {.page_size = 10'001}).error, HasSubstr("window is too large"));
}

TEST_F(Percolate, WaitsForAnIndexThatIsMissingLater) {
  register_thresholds(2);
  const std::string alias = server.unique_name();
  when_waiting_for("no such index", [&] { server.must("PUT", "/" + index + "/_alias/" + alias); });
  run_bolt<EsPercolateBolt>({"source", "index"},
                            {{document(1), index}, {document(2), alias}, {document(0), index}},
                            DefaultEsTupleMapper{}, IdsOutput{});
  EXPECT_TRUE(repaired);
  expect_rows({row_for(0, 1), row_for(1, 2), row_for(2, 0)});
}

TEST_F(Percolate, WaitsForAShardThatIsNotAssigned) {
  server.must("PUT", "/" + index + "?wait_for_active_shards=0",
              R"({"settings":{"number_of_shards":2,"routing.allocation.total_shards_per_node":1},)"
              R"("mappings":{"properties":{"query":{"type":"percolator"}}}})");
  when_waiting_for("percolating", [&] {
    server.must("PUT", "/" + index + "/_settings",
                R"({"routing.allocation.total_shards_per_node":-1})");
  });
  percolate({{"{}"}});
  EXPECT_TRUE(repaired);
  expect_rows({"0 "});
}

TEST_F(Percolate, RegistersReplacesAndRemovesQueries) {
  EXPECT_THAT([&] { percolator.add("a", at_least(1)); },
              ThrowsMessage<ConfigError>(HasSubstr("call create first")));
  percolator.create(properties);
  percolator.create(properties);
  for (const char* const id : {"a", "b", "c"}) percolator.add(id, at_least(1));
  percolator.add("b", at_least(9));
  percolator.remove("c");
  percolator.remove("c");
  EXPECT_THAT([&] { percolator.add("d", R"({"term":{"unmapped":1}})"); },
              ThrowsMessage<ConfigError>(HasSubstr("unmapped")));
  EXPECT_THROW(percolator.add("e", "{"), ConfigError);
  percolate({{document(5)}});
  expect_rows({"0 [a]"});
}

}  // namespace
}  // namespace freshet::testing
