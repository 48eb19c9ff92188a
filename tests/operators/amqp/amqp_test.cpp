// Against the broker at FRESHET_TEST_AMQP, be it RabbitMQ or Artemis.

#include <format>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/operators/amqp/amqp_producer.hpp>
#include <freshet/operators/amqp/amqp_spout.hpp>
#include <freshet/operators/amqp/wire.hpp>
#include <freshet/tests/operators/queue/broker_environment.hpp>
#include <freshet/tests/operators/queue/consumer_run.hpp>
#include <freshet/tests/support/port.hpp>
#include <freshet/topology/unreachable.hpp>

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::ThrowsMessage;

class Amqp : public ::testing::Test {
 protected:
  [[nodiscard]] std::unique_ptr<ConsumerRun> consume(const ConsumerRun::Options& run_options = {}) {
    return std::make_unique<ConsumerRun>(
        [config = config, options = options] {
          return std::make_unique<AmqpSpout>(config, options);
        },
        store, run_options);
  }
  Report catch_up() {
    options.reading.once = true;
    return consume()->wait();
  }
  void send(const std::vector<QueueMessage>& messages) {
    AmqpProducer producer{config, options.queue};
    for (const QueueMessage& message : messages) ASSERT_TRUE(producer.submit(message).get());
  }
  void send_many(int threads, int each, const std::string& document = "{}") {
    AmqpProducer producer{config, options.queue};
    std::vector<std::jthread> senders;
    senders.reserve(static_cast<std::size_t>(threads));
    for (int thread = 0; thread < threads; ++thread) {
      senders.emplace_back([&] {
        std::vector<std::future<Confirmation>> answers;
        answers.reserve(static_cast<std::size_t>(each));
        for (int n = 0; n < each; ++n) answers.push_back(producer.submit({.document = document}));
        for (auto& answer : answers) EXPECT_TRUE(answer.get());
      });
    }
  }
  [[nodiscard]] auto checking() const {
    return [config = config] { config.check(); };
  }

  AmqpConfig config{.urls = {broker_variable("FRESHET_TEST_AMQP")}};
  AmqpSpoutOptions options{.queue = unique_queue_name()};
  Store store;
};

TEST_F(Amqp, DocumentsDeletesAndVersionsMakeTheTripInOrderAndOnlyOnce) {
  send({{.document = R"({"n":1.10,"city":"Zürich"})", .id = "a"},
        {.id = "a", .is_delete = true},
        {.document = "{}", .id = "b", .version = 9'223'372'036'854'775'807},
        {.id = "b", .is_delete = true, .version = 0}});
  EXPECT_EQ(catch_up().exit_status(), 0);
  EXPECT_THAT(store.writes(), ElementsAre(R"(a {"n":1.10,"city":"Zürich"})", "a deleted",
                                          "b {} v9223372036854775807", "b deleted v0"));
  EXPECT_EQ(catch_up().total("read"), 0);
}

TEST_F(Amqp, CreditCoversABatchOfAnySizeAndNothingIsAcceptedBeforeItsAck) {
  send_many(4, 500);
  options.prefetch = 50;
  const auto stalled = consume({.stalled = true});
  ASSERT_TRUE(eventually([&] { return stalled->held() == 2000; }));
  EXPECT_EQ(stalled->stop().exit_status(), 1);

  EXPECT_EQ(catch_up().total("read"), 2000);
  EXPECT_EQ(store.documents().size(), 2000);
  EXPECT_EQ(catch_up().total("read"), 0);
}

TEST_F(Amqp, APrefetchOfOneStillGivesEveryMessage) {
  options.prefetch = 1;
  send_many(1, 2);
  const auto run = consume();
  ASSERT_TRUE(eventually([&] { return store.documents().size() == 2; }));
  send_many(1, 2);
  EXPECT_TRUE(eventually([&] { return store.documents().size() == 4; }));
}

TEST_F(Amqp, LargeMessagesArriveWholeAndOversizedOnesAreDeadLetters) {
  const auto of_size = [](std::size_t size) {
    return std::format(R"({{"text":"{}"}})", std::string(size, 'x'));
  };
  const std::string large = of_size(500'000);
  const std::string oversized = of_size(700'000);
  send({{.document = oversized, .id = "a"}, {.document = large, .id = "b"}});
  config.max_message_bytes = 600'000;
  EXPECT_EQ(AmqpProducer(config, options.queue).submit({.document = oversized}).get().error().kind,
            SendFailure::Kind::bad_message);

  options.reading.once = true;
  const auto run = consume();
  EXPECT_EQ(run->wait().exit_status(), 3);
  EXPECT_TRUE(store.documents().at("b") == large);
  EXPECT_THAT(run->letters(),
              ElementsAre(AllOf(Field(&DeadLetter::truncated, true),
                                Field(&DeadLetter::reason, HasSubstr("larger than")))));
}

TEST_F(Amqp, TasksCompeteOnlyIfOrderDoesNotMatter) {
  options.reading = {.id_field = "id", .once = true};
  const Report refused = consume({.tasks = 2})->wait();
  EXPECT_EQ(refused.exit_status(), 2);
  EXPECT_THAT(refused.error, HasSubstr("version_field"));

  send({{.document = R"({"id":"a","v":3})"}});
  options.reading.version_field = "v";
  EXPECT_EQ(consume({.tasks = 2})->wait().exit_status(), 0);
  EXPECT_THAT(store.writes(), ElementsAre(R"(a {"id":"a","v":3} v3)"));
}

// Artemis does not mark what a consumer gives back by closing in good order.
class RabbitMq : public Amqp {
 protected:
  /// Has a consumer get `changes` as redeliveries, behind a first delivery. Returns its letters.
  std::vector<DeadLetter> overtake(const std::vector<QueueMessage>& changes) {
    send(changes);
    const auto stuck = consume({.stalled = true});
    EXPECT_TRUE(eventually([&] { return stuck->held() == changes.size(); }));
    const auto other = consume();
    EXPECT_TRUE(eventually([&] {
      send({{.document = "{}", .id = "other"}});
      return !store.documents().empty();
    }));
    stuck->stop();
    send({{.document = "{}", .id = "last"}});
    EXPECT_TRUE(eventually([&] { return store.documents().contains("last"); }));
    other->stop();
    return other->letters();
  }
};

TEST_F(RabbitMq, ARedeliveryFromAnotherConsumerNeverReplacesANewerDocument) {
  send({{.document = R"({"v":1})", .id = "a"}, {.document = R"({"v":1})", .id = "b"}});
  // Its buffer is full, so it uses up its credit and asks for no more.
  options.prefetch = 1;
  const auto stuck = consume({.stalled = true, .buffer_bytes = 1});
  ASSERT_TRUE(eventually([&] { return stuck->held() > 0; }));
  send_many(1, 4);

  options.prefetch = 100;
  const auto other = consume();
  ASSERT_TRUE(eventually([&] { return !store.documents().empty(); }));
  send({{.document = R"({"v":2})", .id = "a"}});
  ASSERT_TRUE(eventually([&] { return store.documents().contains("a"); }));
  stuck->stop();

  ASSERT_TRUE(eventually([&] { return store.documents().size() == 6; }));
  other->stop();
  EXPECT_EQ(store.documents().at("a"), R"({"v":2})");
  EXPECT_THAT(other->letters(),
              ElementsAre(AllOf(Field(&DeadLetter::original, R"({"v":1})"),
                                Field(&DeadLetter::reason, HasSubstr("version_field")))));
}

TEST_F(RabbitMq, RedeliveredChangesToOneDocumentAreWrittenInTheirOrder) {
  EXPECT_THAT(
      overtake({{.document = R"({"v":1})", .id = "a"}, {.document = R"({"v":2})", .id = "a"}}),
      Not(Contains(Field(&DeadLetter::original, HasSubstr("v")))));
  EXPECT_EQ(store.documents().at("a"), R"({"v":2})");
}

TEST_F(RabbitMq, AnyOvertakenRedeliveryIsInDoubtIfIdsComeLater) {
  options.reading = {.needs_ids = false, .ids_come_later = true};
  EXPECT_THAT(overtake({{.document = R"({"v":1})", .id = "a"}}),
              Contains(Field(&DeadLetter::original, R"({"v":1})")));
}

TEST_F(Amqp, AReaderThatEndedBadlyIsGivenTimeToStop) {
  send({{.document = "{}", .id = "a"}});
  const TempDir shared;
  const auto checkpoints = file_checkpoints(shared.path());
  const auto stuck = consume({.stalled = true, .checkpoints = checkpoints});
  ASSERT_TRUE(eventually([&] { return stuck->held() == 1; }));
  stuck->stop();

  const auto start = Clock::now();
  const auto next = consume({.checkpoints = checkpoints});
  ASSERT_TRUE(eventually([&] { return !store.documents().empty(); }));
  EXPECT_GE(Clock::now() - start, 4s);
}

TEST_F(Amqp, TlsIsVerified) {
  std::string url = broker_variable("FRESHET_TEST_AMQPS");
  config.urls = {url};
  EXPECT_THAT(checking(), ThrowsMessage<FatalError>(HasSubstr("certificate verify failed")));

  config.tls.ca_file = broker_variable("FRESHET_TEST_AMQP_CA");
  send({{.document = "{}", .id = "a"}});
  EXPECT_EQ(catch_up().total("read"), 1);

  config.urls = {url.replace(url.find("localhost"), 9, "127.0.0.1")};
  EXPECT_THAT(checking(), ThrowsMessage<FatalError>(HasSubstr("certificate verify failed")));
}

TEST_F(Amqp, AMistakeEndsTheRunWithItsCauseAndNoSecret) {
  const std::string good = config.urls.front();
  const auto cause = [](const char* text) {
    return AllOf(HasSubstr(text), Not(HasSubstr("hunter2")));
  };
  config.urls = {"amqp://freshet:hunter2" + good.substr(good.find('@'))};
  EXPECT_THAT(catch_up().error, cause("Authentication failed"));

  const ReservedPort closed;
  config.urls = {"amqp://me:hunter2@" + closed.address()};
  EXPECT_THAT(catch_up().error, cause("Connection refused"));
  EXPECT_THROW(config.check(), Unreachable) << "which a schedule waits out";
  config.urls.push_back(good);
  EXPECT_EQ(catch_up().exit_status(), 0) << "the next URL is tried";

  const Descriptor silent = closed.listen();
  config = {.urls = {config.urls.front()}, .connect_timeout = 100ms};
  EXPECT_THAT(catch_up().error, cause("no answer within"));

  for (const char* url :
       {"tcp://me:hunter2@localhost", "amqp://me:hunter2@localhost/vhost", "amqp://me:hunter2@"}) {
    config.urls = {url};
    EXPECT_THAT(checking(), ThrowsMessage<ConfigError>(cause("an AMQP url is")));
  }
}

// Each string is one section: 00 53 and its descriptor, then its value.
TEST(AmqpWire, ReadsEveryFormOfBodyAndId) {
  amqp::Parser parser;
  const auto id_of = [&](const std::string& id) {
    return parser.parse("\0\x53\x73\xc0"s + static_cast<char>(id.size() + 1) + '\1' + id).id;
  };
  EXPECT_EQ(id_of("\x53\x2a"), "42");
  EXPECT_EQ(id_of("\xa0\x02\xff\x01"), "ff01");
  EXPECT_EQ(id_of("\x98" + std::string(16, '\x1b')), "1b1b1b1b-1b1b-1b1b-1b1b-1b1b1b1b1b1b");
  EXPECT_THAT(id_of("\x40"), IsEmpty());

  EXPECT_EQ(parser.parse("\0\x53\x75\xa0\x01{"s + "\0\x53\x75\xa0\x01}"s).body, "{}");
  EXPECT_EQ(parser.parse("\0\x53\x77\xa0\x02{}"s).body, "{}");
  for (const std::string& wrong : {"\0\x53\x77\x55\x07"s, "\0\x53\x77\xa1\x09{}"s, "{}"s}) {
    const amqp::Parts parts = parser.parse(wrong);
    EXPECT_THAT(parts.fault, Not(IsEmpty()));
    EXPECT_EQ(parts.body, wrong);
  }
}

}  // namespace
}  // namespace freshet::testing
