#include <algorithm>
#include <format>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/operators/kafka/kafka_producer.hpp>
#include <freshet/operators/kafka/kafka_spout.hpp>
#include <freshet/operators/schedule/scheduled_spout.hpp>
#include <freshet/tests/operators/kafka/mock_kafka.hpp>
#include <freshet/tests/operators/queue/consumer_run.hpp>
#include <freshet/tests/support/port.hpp>

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

// Codes of Kafka's protocol.
constexpr int rebalance_in_progress = 27;
constexpr int group_authorization_failed = 30;

class Kafka : public ::testing::Test {
 protected:
  Kafka() { cluster.create_topic("changes", 2); }

  [[nodiscard]] std::unique_ptr<ConsumerRun> consume(const ConsumerRun::Options& run_options = {}) {
    return std::make_unique<ConsumerRun>(
        [config = config, options = options] {
          return std::make_unique<KafkaSpout>(config, options);
        },
        store, run_options);
  }
  void produce(const std::vector<KafkaRecord>& records) { cluster.produce("changes", records); }
  void produce_numbered(int first, int end) {
    std::vector<KafkaRecord> records;
    for (int n = first; n < end; ++n) records.push_back({std::to_string(n), "{}", n % 2});
    produce(records);
  }
  [[nodiscard]] std::int64_t committed() const { return cluster.committed("test", "changes", 2); }
  [[nodiscard]] bool comes_to_hold(std::size_t documents) const {
    return eventually([&] { return store.documents().size() == documents; });
  }

  MockKafka cluster;
  KafkaConfig config{.brokers = {cluster.brokers()},
                     .properties = {{"session.timeout.ms", "4000"},
                                    {"heartbeat.interval.ms", "200"},
                                    {"fetch.wait.max.ms", "50"},
                                    {"reconnect.backoff.max.ms", "200"}}};
  KafkaSpoutOptions options{.topics = {"changes"}};
  Store store;
};

TEST_F(Kafka, ATombstoneDeletesAndAnythingButAnObjectIsADeadLetter) {
  produce({{"a", R"({"n":1.10})", 0},
           {"a", std::nullopt, 0},
           {"b", "", 0},
           {"c", "[1]", 0},
           {std::nullopt, std::nullopt, 0},
           {std::nullopt, R"({"n":2})", 0},
           {std::nullopt, R"({"n":2})", 0}});
  options.reading.once = true;
  const auto run = consume();
  EXPECT_EQ(run->wait().exit_status(), 3);
  EXPECT_THAT(store.writes(), ElementsAre(R"(a {"n":1.10})", "a deleted", EndsWith(R"({"n":2})"),
                                          EndsWith(R"({"n":2})")));
  EXPECT_EQ(store.documents().size(), 2) << "equal messages without keys are two documents";
  const auto letter = [](const char* place, const char* reason) {
    return AllOf(Field(&DeadLetter::place, place), Field(&DeadLetter::reason, HasSubstr(reason)));
  };
  EXPECT_THAT(run->letters(), ElementsAre(letter(R"(changes[0]@2, id "b")", "is empty"),
                                          letter(R"(changes[0]@3, id "c")", "is an array"),
                                          letter("changes[0]@4, a delete", "needs a key")));
  EXPECT_EQ(committed(), 7);
}

TEST_F(Kafka, CommitsOnlyWhatIsAckedAndOutlastsAStallAndFailedCommits) {
  config.properties["max.poll.interval.ms"] = "4000";
  produce_numbered(0, 10);
  const auto run = consume({.buffer_bytes = 1});
  ASSERT_TRUE(eventually([&] { return committed() == 10; }));

  run->stall(true);
  produce_numbered(10, 20);
  ASSERT_TRUE(eventually([&] { return run->held() > 0; }));
  produce_numbered(20, 30);
  std::this_thread::sleep_for(5500ms);  // past the poll interval, and several commit periods
  EXPECT_EQ(committed(), 10);
  EXPECT_LE(run->held(), 10);

  cluster.fail(MockKafka::Request::offset_commit, rebalance_in_progress);
  run->stall(false);
  ASSERT_TRUE(eventually([&] { return committed() == 30; }));
  EXPECT_EQ(run->stop().exit_status(), 0);
  EXPECT_EQ(store.writes().size(), 30) << "it kept its partitions, so nothing came twice";
}

TEST_F(Kafka, AMemberThatWritesAfterItsPartitionHasMovedRepairsThat) {
  options.handover_timeout = 100ms;
  produce({{"a", R"({"v":1})", 0}, {"b", R"({"v":1})", 1}});
  const auto slow = consume({.stalled = true});
  ASSERT_TRUE(eventually([&] { return slow->held() == 2; }));

  const auto other = consume();
  ASSERT_TRUE(comes_to_hold(1));
  const std::string moved = store.documents().begin()->first;
  produce({{"a", R"({"v":2})", 0}, {"b", R"({"v":2})", 1}});
  ASSERT_TRUE(eventually([&] { return store.documents().at(moved) == R"({"v":2})"; }));

  slow->stall(false);
  const std::map<std::string, std::string> newest{{"a", R"({"v":2})"}, {"b", R"({"v":2})"}};
  const auto wrote_late = [&] {
    return std::ranges::count(store.writes(), moved + R"( {"v":1})") >= 2;
  };
  EXPECT_TRUE(eventually([&] { return wrote_late() && store.documents() == newest; }))
      << ::testing::PrintToString(store.writes());
  EXPECT_TRUE(eventually([&] { return committed() == 4; }));
}

TEST_F(Kafka, ProducerAndSpoutWaitOutAnOutageAndSayWhy) {
  KafkaProducer producer{config, "changes"};
  const auto run = consume();
  ASSERT_TRUE(producer.submit({.document = "{}", .id = "a", .version = 1}).get());
  ASSERT_TRUE(comes_to_hold(1));

  cluster.stop();
  std::future<Confirmation> late = producer.submit({.id = "a", .is_delete = true, .version = 2});
  ASSERT_TRUE(eventually([&] { return run->waiting().contains(cluster.brokers()); }));
  EXPECT_EQ(late.wait_for(0s), std::future_status::timeout);

  cluster.start();
  EXPECT_TRUE(late.get());
  ASSERT_TRUE(comes_to_hold(0));
  EXPECT_THAT(store.writes(), AllOf(Contains("a {} v1"), Contains("a deleted v2")));
  EXPECT_TRUE(eventually([&] { return run->waiting().empty(); }));
}

TEST_F(Kafka, ALaterScheduledRunWaitsOutAnOutage) {
  options.reading.once = true;
  produce_numbered(0, 2);
  std::atomic<int> hour = 1;
  const auto clock = [&hour, started = false] mutable {
    return std::chrono::sys_seconds{std::exchange(started, true) ? hour.load() * 1h : 0h};
  };
  const auto make = [&](std::chrono::sys_seconds) {
    return std::make_unique<KafkaSpout>(config, options);
  };
  const ScheduleOptions hourly{.cron = Cron{"@hourly"}, .clock = clock};
  ConsumerRun run{[&] { return std::make_unique<ScheduledSpout>(hourly, make); }, store, {}};
  ASSERT_TRUE(eventually([&] { return committed() == 2; }));
  produce_numbered(2, 4);

  cluster.stop();
  ++hour;
  ASSERT_TRUE(eventually([&] { return run.waiting().contains("cannot be reached"); }));
  cluster.start();
  EXPECT_TRUE(comes_to_hold(4));
  EXPECT_EQ(run.stop().error, "");
}

TEST_F(Kafka, StartingAtTheEndSkipsNothingAfterAnOffsetThatHasExpired) {
  options.reading.once = options.start_at_end = true;
  produce_numbered(0, 2);
  EXPECT_EQ(consume()->wait().total("read"), 0);

  const std::string large = std::format(R"({{"text":"{}"}})", std::string(800'000, 'x'));
  for (int n = 0; n < 10; ++n) produce({{std::to_string(n), large, 0}});
  const std::size_t retained = cluster.read("changes").size();
  ASSERT_LT(retained, 10);
  EXPECT_EQ(consume()->wait().total("read"), retained);
}

TEST_F(Kafka, TheProducerTellsWhatKafkaDidNotTake) {
  std::future<Confirmation> abandoned;
  {
    KafkaProducer producer{config, "changes", {.patience = 100ms}};
    const std::string huge = std::format(R"({{"text":"{}"}})", std::string(2'000'000, 'x'));
    EXPECT_EQ(producer.submit({.document = huge}).get().error().kind,
              SendFailure::Kind::bad_message);
    cluster.stop();
    abandoned = producer.submit({.document = "{}"});
  }
  EXPECT_EQ(abandoned.get().error().kind, SendFailure::Kind::unconfirmed);
}

TEST_F(Kafka, OffsetsAreVersionsOnlyOnRequest) {
  produce({{"a", "{}", 0}, {"a", std::nullopt, 0}});
  options.reading.once = options.offset_is_version = true;
  EXPECT_EQ(consume()->wait().exit_status(), 0);
  EXPECT_THAT(store.writes(), ElementsAre("a {} v0", "a deleted v1"));
}

TEST_F(Kafka, AMistakeEndsTheRunWithItsCause) {
  cluster.fail(MockKafka::Request::join_group, group_authorization_failed, 10);
  EXPECT_THAT(consume()->wait().error, HasSubstr("Group authorization failed"));

  cluster.hide_topic("missing");
  options.topics = {"missing"};
  EXPECT_THAT(consume()->wait().error, HasSubstr(R"(no topic "missing")"));

  const ReservedPort closed;
  config.brokers = {closed.address()};
  EXPECT_THAT(consume()->wait().error, HasSubstr("Connection refused"));
}

TEST(KafkaSettings, WrongOnesAreRefusedWithoutBeingQuoted) {
  const auto refusal = [](const char* cause) {
    return ThrowsMessage<ConfigError>(AllOf(HasSubstr(cause), Not(HasSubstr("hunter2"))));
  };
  const auto validating = [](KafkaConfig config) {
    return [config = std::move(config)] { config.validate(); };
  };
  EXPECT_THAT(validating({.brokers = {"kafka://me:hunter2@localhost"}}), refusal("HOST:PORT"));
  EXPECT_THAT(validating({.properties = {{"linger.ms", "hunter2"}}}), refusal("refuses the value"));
  EXPECT_THAT(validating({.properties = {{"lingre.ms", "1"}}}), refusal("has no property"));
  EXPECT_THAT(validating({.properties = {{"topic.acks", "0"}}}), refusal("itself"));
  EXPECT_THAT(validating({.properties = {{"enable.ssl.certificate.verification", "false"}}}),
              refusal("itself"));
}

}  // namespace
}  // namespace freshet::testing
