// Each write gets exactly one outcome, whatever the server answers.

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fake_cluster.hpp"

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::ThrowsMessage;
using enum BoltHarness::Fate;
using Response = freshet::HttpResponse;

const std::string field_limit =
    item::error(400, "illegal_argument_exception", "Limit of total fields [1000] was exceeded");

class Delivery : public ::testing::Test, public FakeCluster {
 protected:
  void send(int count) {
    for (int at = 0; at < count; ++at) write(next_id_++);
    bolt->idle();
  }
  /// Gets the run past its first writes. They take input number 0.
  void warm_up() {
    start();
    send(1);
    answer();
  }
  /// Answers that every write passes the field limit, as often as it takes to judge them.
  void exceed_field_limit() {
    for (int attempt = 0; attempt < 3; ++attempt) {
      answer(std::vector(sent().size(), field_limit));
      bolt->advance(1min);
    }
  }

 private:
  int next_id_ = 0;
};

TEST_F(Delivery, ResendsOnlyTheThrottledItemAfterAPause) {
  start();
  send(2);
  answer({item::done, item::throttled});
  EXPECT_THAT(bolt->inputs(acked), ElementsAre(0));
  bolt->advance(49ms);
  EXPECT_THAT(pending, IsEmpty());
  bolt->advance(51ms);
  EXPECT_THAT(sent(), ElementsAre("index 1 0"));
  answer();
  EXPECT_THAT(bolt->inputs(acked), ElementsAre(0, 1));
  EXPECT_EQ(bolt->counter("indexed"), 2);
  EXPECT_EQ(bolt->counter("retries"), 1);
}

TEST_F(Delivery, ARefusedDocumentCostsNoNeighbour) {
  start();
  send(3);
  answer({item::done, item::unmappable, R"({"status":201,"failure_store":"used"})"});
  EXPECT_THAT(bolt->inputs(acked), ElementsAre(0));
  EXPECT_THAT(bolt->reason(1), AllOf(HasSubstr("mapper_parsing_exception"), HasSubstr("things")));
  EXPECT_THAT(bolt->inputs(rejected), ElementsAre(1, 2));
}

TEST_F(Delivery, HalvesWhatIsTooLargeAndRemembersTheLimit) {
  start();
  send(64);
  const std::size_t limit = pending.front().body.size() / 3;
  const auto serve = [&] {
    int refusals = 0;
    while (!pending.empty()) {
      const bool too_large = pending.front().body.size() > limit;
      refusals += too_large ? 1 : 0;
      too_large ? respond(Response{.status = 413}) : answer();
    }
    return refusals;
  };
  EXPECT_EQ(serve(), 2);
  send(64);
  EXPECT_EQ(serve(), 0);
  EXPECT_THAT(bolt->inputs(acked), SizeIs(128));
}

TEST_F(Delivery, ManySuspectsAtTheEndOfInputAreDeadLettersIfOtherWritesSucceeded) {
  warm_up();
  send(17);
  exceed_field_limit();
  EXPECT_THAT(bolt->inputs(rejected), IsEmpty());
  bolt->flush();
  answer(std::vector(17, field_limit));
  EXPECT_THAT(bolt->inputs(rejected), SizeIs(17));
}

TEST_F(Delivery, ManySuspectsAtTheEndOfInputEndTheRunIfNoWriteSucceeded) {
  start();
  send(17);
  bolt->flush();
  EXPECT_THAT([&] { exceed_field_limit(); },
              ThrowsMessage<FatalError>(HasSubstr("Limit of total fields")));
  EXPECT_THAT(bolt->inputs(rejected), IsEmpty());
}

TEST_F(Delivery, RejectsALoneDocumentThatIsTooLarge) {
  start();
  send(2);
  respond(Response{.status = 413});
  respond(Response{.status = 413});
  answer();
  EXPECT_THAT(bolt->inputs(rejected), ElementsAre(0));
  EXPECT_THAT(bolt->inputs(acked), ElementsAre(1));
}

TEST_F(Delivery, SplitsARequestToFindTheItemThatBreaksIt) {
  start();
  send(100);
  int requests = 0;
  for (; !pending.empty(); ++requests) {
    const bool breaks = std::ranges::contains(sent(), "index 37 0");
    breaks ? respond(refusal(400, "x_content_parse_exception")) : answer();
  }
  EXPECT_THAT(bolt->inputs(rejected), ElementsAre(37));
  EXPECT_THAT(bolt->inputs(acked), SizeIs(99));
  EXPECT_LT(requests, 30);
}

TEST_F(Delivery, KeepsTheItemThatForcedARequestWhichThenFailed) {
  options.requests.max_bytes = 40;
  start();
  write("a");
  write("b");
  respond(Response{.status = 500});
  EXPECT_THAT(bolt->inputs(held), ElementsAre(0, 1));
  drain();
  EXPECT_THAT(bolt->inputs(acked), ElementsAre(0, 1));
}

TEST_F(Delivery, StopsTakingInputAtItsLimitDuringAnOutage) {
  options.buffer_bytes = 100'000;
  start();
  const std::string source = R"({"v":")" + std::string(1000, 'x') + "\"}";
  std::size_t fed = 0;
  for (; !bolt->full() && fed < 1000; ++fed) {
    bolt->feed({source, fed, "index"});
    bolt->advance(1s);
    while (!pending.empty()) respond(unreachable());
  }
  EXPECT_LT(fed, 100);
  EXPECT_THAT(bolt->waiting(), HasSubstr("connection refused"));
  drain();
  EXPECT_THAT(bolt->inputs(acked), SizeIs(fed));
  EXPECT_FALSE(bolt->full());
  EXPECT_EQ(bolt->waiting(), "");
}

TEST_F(Delivery, ResendsAnUnansweredRequestAtOnceWithTheSameIds) {
  start();
  write(nullptr);
  write(nullptr);
  bolt->idle();
  const std::vector<std::string> first = sent();
  EXPECT_NE(first.at(0), first.at(1));
  respond(no_reply());
  EXPECT_EQ(sent(), first);
}

TEST_F(Delivery, WaitsOutWhatOnlyAnOperatorCanFix) {
  warm_up();
  send(1);
  for (int minute = 0; minute < 5; ++minute) {
    respond(refusal(403, "security_exception"));
    EXPECT_THAT(bolt->waiting(), HasSubstr("security_exception"));
    bolt->advance(1min);
    answer({item::error(400, "index_closed_exception")});
    EXPECT_THAT(bolt->waiting(), HasSubstr("index_closed_exception"));
    bolt->advance(1min);
  }
  answer();
  EXPECT_THAT(bolt->inputs(acked), ElementsAre(0, 1));
}

TEST_F(Delivery, AMistakeOnTheFirstWritesEndsTheRun) {
  start();
  send(1);
  EXPECT_THAT([&] { respond(refusal(401, "security_exception")); },
              ThrowsMessage<FatalError>(HasSubstr("401")));
  EXPECT_THAT(bolt->inputs(held), ElementsAre(0));
}

TEST_F(Delivery, ABlockOnTheFirstWritesIsWaitedOut) {
  start();
  send(1);
  answer({item::error(429, "cluster_block_exception", "disk usage exceeded")});
  EXPECT_THAT(bolt->waiting(), HasSubstr("disk usage exceeded"));
  drain();
  EXPECT_EQ(bolt->fate(0), acked);
}

TEST_F(Delivery, ADoubtfulErrorIsTheRecordsOwnIfNeighboursSucceed) {
  start();
  send(41);
  std::vector<std::string> outcomes(40, field_limit);
  outcomes.push_back(item::done);
  for (int attempt = 0; attempt < 3; ++attempt) {
    answer(outcomes);
    outcomes.resize(40);
    bolt->advance(1s);
  }
  EXPECT_THAT(bolt->inputs(rejected), SizeIs(40));
}

TEST_F(Delivery, ADoubtfulErrorOnEveryRecordIsTheServers) {
  warm_up();
  send(40);
  for (int attempt = 0; attempt < 20; ++attempt) {
    answer(std::vector(40, field_limit));
    bolt->advance(10s);
  }
  EXPECT_THAT(bolt->inputs(held), SizeIs(40));
  EXPECT_THAT(bolt->waiting(), HasSubstr("Limit of total fields"));
}

TEST_F(Delivery, ADoubtfulLastRecordDoesNotHangTheLoad) {
  warm_up();
  send(1);
  for (int attempt = 0; attempt < 3; ++attempt) {
    answer({field_limit});
    bolt->advance(1s);
  }
  EXPECT_EQ(bolt->fate(1), rejected);
}

TEST_F(Delivery, SaysSoWhenTheServerIsSilent) {
  start();
  send(1);
  EXPECT_EQ(bolt->waiting(), "");
  bolt->advance(5s);
  EXPECT_THAT(bolt->waiting(), HasSubstr("not answered"));
}

TEST_F(Delivery, TakesNothingButAFullBulkReplyForSuccess) {
  const std::string one = R"({"index":{"status":201}})";
  const std::string head = R"({"errors":false,"items":[)";
  const std::vector<Response> answers{
      {.status = 502, .body = "<html><title>Bad Gateway</title></html>"},
      {.status = 200, .body = "<html>Please log in</html>"},
      {.status = 200, .body = ""},
      {.status = 200, .body = R"({"errors":false})"},
      {.status = 200, .body = head + one + "]}"},
      {.status = 200, .body = head + one + "," + one + "," + one + "]}"},
      {.status = 200, .body = head + one + "," + one},
      {.status = 200, .body = head + one + R"(,{"index":{}}]})"},
      {.status = 200, .body = head + one + ",7]}"},
  };
  for (const Response& odd : answers) {
    start();
    send(2);
    respond(odd);
    EXPECT_THAT(bolt->inputs(held), SizeIs(2)) << odd.body;
    EXPECT_NE(bolt->waiting(), "");
    drain();
    EXPECT_THAT(bolt->inputs(acked), SizeIs(2));
  }
}

TEST_F(Delivery, ObeysRetryAfter) {
  start();
  send(1);
  respond(Response{.status = 429, .headers = {{"Retry-After", "30"}}});
  send(1);
  bolt->advance(29s);
  EXPECT_THAT(pending, IsEmpty());
  bolt->advance(1s);
  EXPECT_THAT(sent(), ElementsAre("index 0 0"));
}

TEST_F(Delivery, AFlushCutsABackOffShortOnce) {
  options.requests.first_backoff = options.requests.longest_backoff = 1min;
  start();
  send(1);
  respond(unreachable());
  bolt->flush();
  ASSERT_THAT(pending, SizeIs(1));
  respond(unreachable());
  bolt->advance(29s);
  EXPECT_THAT(pending, IsEmpty());
}

TEST_F(Delivery, AnEmptyFlushSendsNothing) {
  start();
  bolt->flush();
  bolt->advance(1min);
  bolt->cleanup();
  EXPECT_THAT(pending, IsEmpty());
  EXPECT_THAT(other_paths, IsEmpty());
}

TEST_F(Delivery, APartlyFilledBatchLeavesOnTime) {
  start();
  write("a");
  bolt->advance(49ms);
  write("b");
  EXPECT_THAT(pending, IsEmpty());
  bolt->advance(1ms);
  EXPECT_THAT(sent(), SizeIs(2));
}

TEST_F(Delivery, KeepsToFixedSizesAndTimes) {
  options.requests = {.max_items = 3, .concurrency = 1, .linger = 2s};
  start();
  send(7);
  for (int request = 0; request < 2; ++request) {
    ASSERT_THAT(pending, SizeIs(1));
    EXPECT_THAT(sent(), SizeIs(3));
    answer();
  }
  bolt->advance(1999ms);
  EXPECT_THAT(pending, IsEmpty());
  bolt->advance(1ms);
  EXPECT_THAT(sent(), SizeIs(1));
}

TEST_F(Delivery, CountsEachWriteUnderItsOutcome) {
  start();
  write("gone", 0, "delete");
  write("never there", 0, "delete");
  write("no index", 0, "delete");
  write("same", 0, "upsert");
  write("there", 0, "create");
  write("new", 0, "create");
  bolt->idle();
  answer({R"({"status":200})", R"({"status":404})", item::error(404, "index_not_found_exception"),
          item::noop, item::conflict, item::done});
  EXPECT_EQ(bolt->counter("deleted"), 3);
  EXPECT_EQ(bolt->counter("skipped"), 2);
  EXPECT_EQ(bolt->counter("indexed"), 1);
}

TEST_F(Delivery, AResentCreateThatMeetsItselfIsIndexed) {
  start();
  write("a", 0, "create");
  bolt->idle();
  respond(no_reply());
  answer({item::conflict});
  EXPECT_EQ(bolt->fate(0), acked);
  EXPECT_EQ(bolt->counter("indexed"), 1);
}

TEST_F(Delivery, CanRejectACreateWhoseDocumentExists) {
  options.reject_existing = true;
  start();
  write("a", 0, "create");
  bolt->idle();
  answer({item::conflict});
  EXPECT_EQ(bolt->fate(0), rejected);
}

TEST_F(Delivery, RefreshesWhatItWroteUnlessToldNotTo) {
  for (const bool refresh : {false, true}) {
    options.refresh = refresh;
    warm_up();
    bolt->cleanup();
    EXPECT_EQ(other_paths.size(), refresh ? 1 : 0);
  }
  EXPECT_THAT(other_paths, ElementsAre(HasSubstr("/things/_refresh")));
}

}  // namespace
}  // namespace freshet::testing
