// What all brokers share, against a sender that answers when it is told to.

#include <atomic>
#include <deque>
#include <format>
#include <mutex>
#include <set>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/operators/queue/decoder.hpp>
#include <freshet/operators/queue/queue_bolt.hpp>
#include <freshet/operators/queue/queue_producer.hpp>
#include <freshet/tests/support/eventually.hpp>
#include <freshet/topology/bolt_harness.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Fate = BoltHarness::Fate;
using Kind = SendFailure::Kind;

std::string decoded(const QueueReadingOptions& options, const queue::Received& message) {
  queue::Decoder decoder{options};
  const auto record = decoder.decode(message);
  if (!record) return record.error();
  return std::format("{} {} {} {}", record->id.to_string(), record->action.to_string(),
                     record->version.to_string(), record->source.to_string());
}

TEST(QueueDecoder, PrefersTheIdFieldToTheMessagesOwnId) {
  const QueueReadingOptions options{.id_field = "a.id"};
  EXPECT_EQ(decoded(options, {.body = R"({"a":{"id":1.50}})", .id = "m"}),
            R"(1.50 null null {"a":{"id":1.50}})");
  EXPECT_EQ(decoded(options, {.body = R"({"a":{"id":"\u0078"}})"}),
            R"(x null null {"a":{"id":"\u0078"}})");
  EXPECT_EQ(decoded(options, {.body = "{\n}", .id = "m"}), "m null null {}");
  EXPECT_THAT(decoded(options, {.body = R"({"a":{"id":[]}})", .id = "m"}),
              HasSubstr("is an array"));
  EXPECT_THAT(decoded(options, {.body = R"({"a":{"id":""}})", .id = "m"}), HasSubstr("is empty"));
}

TEST(QueueDecoder, RefusesWhatIsNoJsonObject) {
  EXPECT_THAT(decoded({}, {.body = "", .id = "m"}), HasSubstr("is empty"));
  EXPECT_THAT(decoded({}, {.body = "{\"a\":", .id = "m"}), HasSubstr("not JSON"));
  EXPECT_THAT(decoded({}, {.body = "{\"a\":\"\xff\"}", .id = "m"}), HasSubstr("not JSON"));
  EXPECT_THAT(decoded({}, {.body = "[{}]", .id = "m"}), HasSubstr("is an array"));
  EXPECT_THAT(decoded({}, {.body = "null", .id = "m"}), HasSubstr("is null"));
}

TEST(QueueDecoder, TakesAVersionFromTheFieldOrElseTheMessage) {
  const QueueReadingOptions options{.version_field = "v"};
  EXPECT_EQ(decoded(options, {.body = R"({"v":"7"})", .id = "m", .version = "1"}),
            R"(m null 7 {"v":"7"})");
  EXPECT_EQ(decoded(options, {.id = "m", .is_delete = true, .version = "8"}), "m delete 8 null");
  EXPECT_THAT(decoded(options, {.id = "m", .is_delete = true}), HasSubstr("has no version"));
  EXPECT_THAT(decoded(options, {.body = R"({"v":-1})"}), HasSubstr("whole number"));
  EXPECT_THAT(decoded(options, {.body = R"({"v":1.5})"}), HasSubstr("whole number"));
}

TEST(QueueDecoder, AsksForNoIdOrVersionOfMessagesThatAreNoDocuments) {
  EXPECT_THAT(decoded({}, {.body = "{}", .id = "\xff"}), HasSubstr("not UTF-8"));
  EXPECT_EQ(decoded({.version_field = "v", .needs_ids = false}, {.body = "{}", .id = "\xff"}),
            "null null null {}");
}

class QueueSending : public ::testing::Test {
 protected:
  struct Sent {
    std::string id;
    std::string summary;
    queue::Sender::Done done;
  };

  class HeldSender final : public queue::Sender {
   public:
    explicit HeldSender(QueueSending& test) : test_{test} {}
    ~HeldSender() override {
      for (Sent& message : test_.sent) {
        if (message.done) message.done(failure(Kind::unconfirmed));
      }
    }
    void send(const QueueMessage& message, Done done) override {
      const std::scoped_lock lock{mutex_};
      test_.sent.push_back({.id = std::string{message.id},
                            .summary = std::format("{} {} {}", message.id,
                                                   message.is_delete ? "delete" : message.document,
                                                   message.version.value_or(-1)),
                            .done = std::move(done)});
    }

   private:
    QueueSending& test_;
    std::mutex mutex_;
  };

  static Confirmation failure(Kind kind) { return std::unexpected{SendFailure{kind, "no"}}; }
  void answer(std::size_t message, Confirmation result = {}) {
    std::exchange(sent.at(message).done, nullptr)(std::move(result));
  }
  std::unique_ptr<Bolt> bolt(QueueBoltOptions options = {}) {
    return std::make_unique<QueueBolt>(destination, std::move(options));
  }

  std::deque<Sent> sent;
  queue::Sender::TroubleHandler tell_trouble;
  queue::Destination destination{.name = "the queue", .connect = [this](auto on_trouble) {
                                   tell_trouble = std::move(on_trouble);
                                   return std::make_unique<HeldSender>(*this);
                                 }};
};

TEST_F(QueueSending, TheProducerStampsDistinctIdsOnManyThreads) {
  QueueProducer producer{destination, {.patience = 0ms}};
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&] {
        for (int n = 0; n < 100; ++n) producer.submit({.document = "{}"});
      });
    }
  }
  std::set<std::string> ids;
  for (const Sent& message : sent) ids.insert(message.id);
  EXPECT_EQ(ids.size(), 400);
}

TEST_F(QueueSending, TheProducerAnswersEveryMessage) {
  std::future<Confirmation> abandoned;
  {
    QueueProducer producer{destination, {.buffer_bytes = 1, .patience = 10ms}};
    EXPECT_EQ(producer.submit({.document = "[]"}).get().error().kind, Kind::bad_message);
    EXPECT_EQ(producer.submit({.is_delete = true}).get().error().kind, Kind::bad_message);

    std::future<Confirmation> first = producer.submit({.document = "{}"});
    EXPECT_EQ(first.wait_for(0s), std::future_status::timeout);
    EXPECT_THAT(producer.submit({.document = "{}"}).get().error().reason, HasSubstr("stayed full"));
    EXPECT_FALSE(producer.flush(0ms));
    answer(0);
    EXPECT_TRUE(first.get());
    EXPECT_TRUE(producer.flush(0ms));
    abandoned = producer.submit({.document = "{}"});
  }
  EXPECT_EQ(abandoned.get().error().kind, Kind::unconfirmed);
}

TEST_F(QueueSending, TheProducerTellsOfABrokerThatStaysSilent) {
  std::atomic<bool> told = false;
  log::redirect([&](std::string_view line) { told = told || line.contains("does not confirm"); });
  QueueProducer producer{destination};
  producer.submit({.document = "{}"});
  EXPECT_TRUE(testing::eventually([&] { return told.load(); }));
  answer(0);
  log::redirect({});
}

TEST_F(QueueSending, TheBoltSettlesEachRecordAsTheBrokerAnswers) {
  BoltHarness harness{bolt({.buffer_bytes = 1000}), {"source", "id"}};
  for (const int id : {0, 1, 2, 3}) harness.feed({"{}", id});
  EXPECT_TRUE(harness.full());
  answer(2);
  answer(0, failure(Kind::bad_message));
  answer(1, failure(Kind::refused));
  harness.advance();
  EXPECT_THAT((std::vector{harness.fate(0), harness.fate(1), harness.fate(2), harness.fate(3)}),
              ElementsAre(Fate::rejected, Fate::failed, Fate::acked, Fate::held));
  EXPECT_EQ(harness.counter("queued"), 1);
  EXPECT_FALSE(harness.full());

  harness.advance(7s);
  EXPECT_THAT(harness.waiting(), HasSubstr("has not confirmed"));
  tell_trouble("it is down");
  harness.advance(1s);
  EXPECT_EQ(harness.waiting(), "it is down");
}

TEST_F(QueueSending, ARefusalBeforeAnySuccessEndsTheRun) {
  BoltHarness harness{bolt(), {"source", "id"}};
  harness.feed({"{}", "a"});
  answer(0, failure(Kind::refused));
  EXPECT_THAT([&] { harness.advance(); },
              ThrowsMessage<FatalError>(HasSubstr("takes no messages")));
}

TEST_F(QueueSending, TheBoltCarriesIdsVersionsAndDeletes) {
  BoltHarness harness{bolt({.id_field = "k", .version_field = "v"}),
                      {"source", "id", "action", "version"}};
  harness.feed({R"({"k":1,"v":5})", "other", nullptr, nullptr});
  harness.feed({nullptr, "1", "delete", 6});
  const auto without_id = harness.feed({R"({"v":5})", "other", nullptr, nullptr});
  const auto merge = harness.feed({R"({"k":1,"v":7})", nullptr, "upsert", nullptr});
  ASSERT_EQ(sent.size(), 2);
  EXPECT_EQ(sent[0].summary, R"(1 {"k":1,"v":5} 5)");
  EXPECT_EQ(sent[1].summary, "1 delete 6");
  EXPECT_THAT(harness.reason(without_id), HasSubstr("id field is missing"));
  EXPECT_THAT(harness.reason(merge), HasSubstr("documents and deletes"));
}

TEST_F(QueueSending, TheBoltRefusesChangesThatComeInAnyOrder) {
  BoltHarness harness{bolt(), {"source", "id", "version"}, {.order = Order::mixed}};
  harness.feed({"{}", "a", 1});
  EXPECT_THAT([&] { harness.feed({"{}", "a", nullptr}); },
              ThrowsMessage<ConfigError>(HasSubstr("mixes up")));
}

}  // namespace
}  // namespace freshet
