// How the percolate bolt reads answers that a healthy server does not give.

#include <format>

#include <freshet/operators/elasticsearch/es_percolate_bolt.hpp>

#include "query_fixture.hpp"

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr std::string_view all_shards =
    R"("timed_out":false,"_shards":{"total":2,"successful":2,"failed":0})";

std::string hit(std::string_view id, std::string_view slots, int seq_no = 0) {
  return std::format(
      R"({{"_index":"i","_id":"{}","fields":{{"_percolator_document_slot":[{}]}},"sort":[{}]}})",
      id, slots, seq_no);
}
std::string failure(int status, std::string_view type) {
  return std::format(R"({{"error":{{"type":"{}","reason":"why"}},"status":{}}})", type, status);
}

class Percolations : public QueryFixture {
 protected:
  void start(std::size_t documents, EsPercolateOptions options = {}) {
    options.query = wired(options.query);
    harness.emplace(
        std::make_unique<EsPercolateBolt>(unused_config, DefaultEsTupleMapper{}, options),
        Fields{"source", "index"});
    for (std::size_t n = 0; n < documents; ++n)
      harness->feed({std::format(R"({{"n":{}}})", n), "i"});
    harness->idle();
  }
  static std::string page(const Texts& hits, std::size_t left_out = 0,
                          std::string_view state = all_shards) {
    return std::format(R"({{{},"hits":{{"total":{{"value":{}}},"hits":[{}]}}}})", state,
                       hits.size() + left_out, joined(hits));
  }
  void answer(const Texts& responses) {
    respond_ok(sent.size() - 1, std::format(R"({{"responses":[{}]}})", joined(responses)));
  }
  /// "document:query" for each row.
  [[nodiscard]] Texts matches() const {
    Texts texts;
    for (const auto& row : harness->emitted()) {
      texts.push_back(
          std::format("{}:{}", row.anchors.at(0), row.tuple["match"].as_json()["id"].as_text()));
    }
    return texts;
  }
};

TEST_F(Percolations, EmitsSourceAndMatchByDocumentThenById) {
  start(3);
  answer({page({hit("z", "0,2"), hit("a", "2")})});
  EXPECT_EQ(matches(), (Texts{"0:z", "2:a", "2:z"}));
  EXPECT_EQ(harness->emitted().at(0).tuple["source"].as_text(), R"({"n":0})");
  EXPECT_EQ(emitted("match").at(0), R"({"index":"i","id":"z"})");
  EXPECT_THAT(harness->inputs(Fate::acked), ElementsAre(0, 1, 2));
}

TEST_F(Percolations, NeverTakesAPartialOrOddResultForNoMatch) {
  start(1);
  for (const std::string& response :
       {page({}, 0, R"("timed_out":true,"_shards":{"total":2,"successful":2,"failed":0})"),
        page({}, 0, R"("timed_out":false,"_shards":{"total":2,"successful":1,"failed":0})"),
        page({}, 0, R"("timed_out":false,"_shards":{"total":2,"successful":2,"failed":1})"),
        page({}, 0, R"("timed_out":false,"_shards":{"total":0,"successful":0,"failed":0})"),
        page({}, 1), page({hit("a", "1")}), std::string{"{}"}, std::string{},
        failure(404, "index_not_found_exception"), failure(400, "index_closed_exception"),
        failure(503, "search_phase_execution_exception"), failure(429, "rejected")}) {
    const std::size_t requests = sent.size();
    answer({response});
    EXPECT_EQ(harness->fate(0), Fate::held) << response;
    EXPECT_NE(harness->waiting(), "") << response;
    wait_out_pause();
    ASSERT_EQ(sent.size(), requests + 1) << response;
  }
  answer({page({hit("a", "0")})});
  EXPECT_EQ(matches(), Texts{"0:a"});
}

TEST_F(Percolations, KeepsItsPlaceAmongPagesThroughAFailure) {
  start(2, {.page_size = 2});
  answer({page({hit("a", "0", 3), hit("b", "0,1", 4)}, 1)});
  EXPECT_THAT(harness->emitted(), IsEmpty());
  answer({failure(503, "search_phase_execution_exception")});
  wait_out_pause();
  EXPECT_THAT(sent.back().body, HasSubstr(R"("gte":4)"));
  answer({page({hit("b", "0,1", 4), hit("c", "1", 4)})});
  EXPECT_EQ(matches(), (Texts{"0:a", "0:b", "1:b", "1:c"}));
}

TEST_F(Percolations, SaysSoWhenPagesCannotAdvance) {
  start(1, {.page_size = 2});
  EXPECT_THAT([&] { answer({page({hit("a", "0"), hit("b", "0")}, 1)}); },
              ::testing::ThrowsMessage<FatalError>(HasSubstr("raise page_size")));
}

TEST_F(Percolations, AsksForFewerDocumentsThenSmallerPagesWhenRepliesAreOversized) {
  start(2);
  respond_oversized(0);
  EXPECT_THAT(sent.at(1).body, Not(HasSubstr(R"({"n":1})")));
  respond_oversized(1);
  EXPECT_THAT(sent.at(2).body, HasSubstr(R"("size":5000)"));
  answer({page({hit("a", "0")})});
  answer({page({})});
  EXPECT_THAT(harness->inputs(Fate::acked), ElementsAre(0, 1));
}

TEST_F(Percolations, BlamesADocumentOnlyIfItFailsAloneWhileTheControlSucceeds) {
  const std::string refusal = failure(400, "mapper_parsing_exception");
  start(3);
  answer({refusal});
  answer({page({}), refusal, refusal, refusal});
  EXPECT_THAT(harness->inputs(Fate::held), ElementsAre(1, 2));
  EXPECT_THAT(harness->waiting(), HasSubstr("mapper_parsing_exception"));
  wait_out_pause();
  answer({refusal, page({hit("a", "0")}), page({})});
  EXPECT_THAT(harness->inputs(Fate::rejected), ElementsAre(1));
  EXPECT_EQ(matches(), Texts{"2:a"});
}

TEST_F(Percolations, RejectsWhatIsNoDocumentOrIndexWithoutAsking) {
  start(0);
  for (const char* const source : {"{", "[]", R"({},{"n":1})"}) harness->feed({source, "i"});
  harness->feed({"{}", "*"});
  harness->flush();
  EXPECT_THAT(harness->inputs(Fate::rejected), ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(sent.size(), 0);
}

}  // namespace
}  // namespace freshet::testing
