// The pump's decisions, for items that are not writes.

#include <freshet/operators/elasticsearch/pump/pump.hpp>

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <freshet/operators/elasticsearch/bulk/bulk_reply.hpp>

#include "fake_cluster.hpp"

namespace freshet::elasticsearch {
namespace {

using namespace std::chrono_literals;
using enum Verdict;
using testing::refusal;

constexpr Attempt together{.alone = false, .proven = true};
constexpr Attempt alone{.alone = true, .proven = true};

TEST(Verdicts, OfWholeRequests) {
  EXPECT_EQ(judge_request(testing::unreachable(), together), retry);
  EXPECT_EQ(judge_request(testing::no_reply(), together), lost);
  EXPECT_EQ(judge_request(std::unexpected{HttpError{HttpError::Kind::tls}}, together), mistake);
  EXPECT_EQ(judge_request(refusal(429, "circuit_breaking_exception"), together), retry);
  EXPECT_EQ(judge_request(refusal(503, "master_not_discovered_exception"), together), retry);
  EXPECT_EQ(judge_request(refusal(403, "cluster_block_exception"), together), blocked);
  for (const int status : {408, 500, 502, 503, 504}) {
    EXPECT_EQ(judge_request(HttpResponse{.status = status}, alone), lost) << status;
  }
  for (const int status : {301, 400, 401, 403, 404, 406, 410}) {
    EXPECT_EQ(judge_request(HttpResponse{.status = status}, alone), mistake) << status;
  }
  const EsResult illegal = refusal(400, "illegal_argument_exception");
  EXPECT_EQ(judge_request(illegal, together), split);
  EXPECT_EQ(judge_request(illegal, alone), suspect);
  EXPECT_EQ(judge_request(illegal, {.alone = true, .proven = false}), mistake);
}

TEST(Verdicts, OfItems) {
  struct Case {
    int status;
    ServerError error;
    Verdict verdict;
  };
  const std::string illegal = "illegal_argument_exception";
  const std::vector<Case> cases{
      {429, {"es_rejected_execution_exception"}, retry},
      {503, {"unavailable_shards_exception"}, retry},
      {409, {"version_conflict_engine_exception"}, retry},
      {400, {illegal, "too many", "circuit_breaking_exception"}, retry},
      {429, {"cluster_block_exception"}, blocked},
      {400, {"validation_exception", "maximum shards open"}, blocked},
      {418, {"unheard_of_exception"}, blocked},
      {403, {"security_exception"}, mistake},
      {404, {"index_not_found_exception"}, mistake},
      {400, {illegal, "no write index is defined for alias [a]"}, mistake},
      {400, {illegal, "Document ID is not supported in create/index operation request"}, mistake},
      {400, {"document_parsing_exception", "failed", illegal, "_id must be unset or set"}, mistake},
      {400, {"document_parsing_exception", "", illegal, "For input: _id must be unset"}, reject},
      {400, {"document_parsing_exception", "failed", illegal, "Limit of total fields"}, suspect},
      {400, {illegal, "field [a] not present as part of path [a]"}, suspect},
      {400, {"parse_exception"}, split},
      {400, {"document_parsing_exception"}, reject},
      {400, {"mapper_parsing_exception", "Preview of value: 'pipeline with id ['"}, reject},
      {500, {"fail_processor_exception"}, reject},
  };
  for (const auto& [status, error, verdict] : cases) {
    EXPECT_EQ(judge_item(status, error, together), verdict) << error.describe();
  }
  EXPECT_EQ(judge_item(400, {"parse_exception"}, alone), reject);
}

TEST(Verdicts, OldServersFaultsOfARecordAreNoOutage) {
  const auto error_in = [](std::string_view text) { return ServerError::in(Json::parse(text)); };
  const auto wrapped = [&](const std::string& reason) {
    return error_in(R"({"error":{"type":"exception","caused_by":)"
                    R"({"type":"illegal_argument_exception","reason":")" +
                    reason + R"("}}})");
  };
  EXPECT_EQ(
      judge_item(500, wrapped("org.elasticsearch.ingest.common.FailProcessorException: no"), {}),
      Verdict::reject);
  EXPECT_EQ(judge_item(500, wrapped("field [x] doesn't exist"), {}), Verdict::suspect);
  const HttpResponse unparsed{.status = 500,
                              .body = R"({"error":{"type":"json_parse_exception"}})"};
  EXPECT_EQ(judge_request(unparsed, {}), Verdict::split);
  EXPECT_EQ(judge_request(unparsed, {.alone = true}), Verdict::reject);
  EXPECT_EQ(
      error_in(R"({"error":{"type":"null_pointer_exception","reason":"type must not be null"}})")
          .type,
      "routing_missing_exception");
}

TEST(Pacing, RisesWhileTheServerCopesAndFallsWhenItDoesNot) {
  Pacer pacer{{}};
  for (int answer = 0; answer < 20; ++answer) pacer.answered(pacer.items(), 100ms);
  EXPECT_EQ(pacer.items(), 16'000);
  EXPECT_EQ(pacer.concurrency(), 4);
  pacer.answered(pacer.items(), 8s);
  EXPECT_EQ(pacer.items(), 8000);
  for (int refused = 0; refused < 20; ++refused) pacer.overloaded();
  EXPECT_EQ(pacer.items(), 125);
  EXPECT_EQ(pacer.concurrency(), 1);
}

TEST(Pacing, KeepsLittleInFlightWhileTheServerIsNotTheBottleneck) {
  Pacer pacer{{}};
  for (int answer = 0; answer < 20; ++answer) pacer.answered(pacer.items(), 100ms);
  for (int answer = 0; answer < 20; ++answer) pacer.answered(10, 1ms);
  EXPECT_EQ(pacer.items(), 16'000);
  for (int answer = 0; answer < 20; ++answer) pacer.answered(pacer.items(), 8ms);
  EXPECT_EQ(pacer.items(), 2000);
  EXPECT_EQ(pacer.concurrency(), 2);
  for (int answer = 0; answer < 20; ++answer) pacer.answered(pacer.items(), 1ms);
  EXPECT_EQ(pacer.concurrency(), 1);
}

TEST(Pacing, RecoversFromAStrayRefusalOfSize) {
  Pacer pacer{{}};
  pacer.too_large(1000);
  EXPECT_EQ(pacer.bytes(), 500);
  for (int answer = 0; answer < 1000; ++answer) pacer.answered(1, 100ms);
  EXPECT_EQ(pacer.bytes(), PumpOptions{}.max_bytes);
}

TEST(Pacing, RepeatedStrayRefusalsDoNotWearTheSizeDown) {
  Pacer pacer{{.max_bytes = 1024}};
  pacer.accepted(1024);
  for (int round = 0; round < 100; ++round) {
    for (int stray = 0; stray < 3; ++stray) pacer.too_large(pacer.bytes());
    for (int answer = 0; answer < 3; ++answer) pacer.accepted(pacer.bytes());
    ASSERT_EQ(pacer.bytes(), 1024);
  }
}

TEST(BulkReply, AStatusIsNotCutDownToASuccess) {
  EXPECT_TRUE(read_bulk_reply(R"({"errors":false,"items":[{"index":{"status":200}}]})", 1));
  EXPECT_FALSE(read_bulk_reply(R"({"errors":false,"items":[{"index":{"status":4294967496}}]})", 1));
}

TEST(Pacing, LearnsALimitThatWasLowered) {
  Pacer pacer{{.max_bytes = 1024}};
  pacer.accepted(1024);
  int refusals = 0;
  for (int request = 0; request < 200; ++request) {
    if (pacer.bytes() > 300) {
      ++refusals;
      pacer.too_large(pacer.bytes());
    } else {
      pacer.accepted(pacer.bytes());
    }
  }
  EXPECT_EQ(refusals, 16);
  EXPECT_EQ(pacer.bytes(), 256);
}

class Lookups final : public Batch {
  std::expected<void, std::string> read(const HttpResponse& /*response*/, std::span<Item> sent,
                                        Attempt /*attempt*/) override {
    for (Item& item : sent) item.verdict = done;
    return {};
  }
  void conclude(std::span<Item> items, std::size_t sent, Clock::time_point /*now*/) override {
    for (Item& item : items.first(sent)) item.finished = item.verdict == done;
  }
  void clear() override {}
};

TEST(Pump, FramesEachPartOfASplitBatch) {
  const Route route{.path = "/a/_mget", .head = R"({"ids":[)", .separator = ",", .tail = "]}"};
  Pump pump{{}, [] { return std::make_unique<Lookups>(); }, 0, 1};
  for (const char* const id : {"1", "2", "3"}) {
    pump.room_for(route, 1);
    pump.add({id});
  }
  pump.idle();
  const auto exchange = [&](const EsResult& result) {
    const Pump::Request request = pump.next({}).value();
    pump.on_result(request.batch, result, {});
    return *request.http.body;
  };
  EXPECT_EQ(exchange(refusal(400, "parse_exception")), R"({"ids":[1,2,3]})");
  EXPECT_EQ(exchange(HttpResponse{.status = 200}), R"({"ids":[1,2]})");
  EXPECT_EQ(exchange(HttpResponse{.status = 200}), R"({"ids":[3]})");
  EXPECT_EQ(pump.bytes(), 0);
}

}  // namespace
}  // namespace freshet::elasticsearch
