// Against ActiveMQ Artemis and Apache Kafka, which scripts/interop/brokers starts.

#include <freshet/operators/amqp/amqp_producer.hpp>
#include <freshet/operators/kafka/kafka_producer.hpp>
#include <freshet/operators/kafka/kafka_spout.hpp>
#include <freshet/tests/cli/queue/queue_pipeline_test.hpp>
#include <freshet/tests/operators/kafka/mock_kafka.hpp>
#include <freshet/tests/operators/queue/consumer_run.hpp>

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

class Artemis : public QueuePipelineTest {
 protected:
  [[nodiscard]] std::string the_queue() const {
    return std::format("type: amqp, url: '{}', queue: {}", broker, queue);
  }
  static ProcessResult jms(const Words& arguments) {
    Words command{"java",
                  "-XX:TieredStopAtLevel=1",
                  "-Dstdout.encoding=UTF-8",
                  "-cp",
                  broker_variable("FRESHET_TEST_JARS") + "/*",
                  std::string{PROJECT_FOLDER} + "/tests/interop/brokers/JmsClient.java"};
    command.append_range(arguments);
    return run_process(command);
  }

  std::string broker = broker_variable("FRESHET_TEST_AMQP");
};

TEST_F(Artemis, TextAndBytesFromAJmsClientAreIndexed) {
  ASSERT_THAT(jms({"send", queue}), EndsWithStatus(0));
  write_pipeline("out", the_queue(), into_index(", id_field: id"));
  const ProcessResult result = run_once("out");
  EXPECT_THAT(result.err, HasSubstr("neither text nor bytes"));
  EXPECT_EQ(count(result, "dead_letters"), 1);
  EXPECT_THAT(server.documents(index),
              ElementsAre(Pair("bytes", R"({"id":"bytes","city":"Kraków"})"),
                          Pair("text", R"({"id":"text","city":"Zürich"})")));
}

TEST_F(Artemis, AJmsClientGetsPersistentText) {
  AmqpProducer producer{{.urls = {broker}}, queue};
  ASSERT_TRUE(producer.submit({.document = R"({"city":"Zürich"})"}).get());
  ASSERT_TRUE(producer.submit({.id = "a", .is_delete = true, .version = 7}).get());
  EXPECT_EQ(jms({"receive", queue, "2"}).out,
            "persistent null null {\"city\":\"Zürich\"}\npersistent delete 7 \n");
}

TEST_F(Artemis, AKilledBrokerAndAnOutageOfTheServerLoseAndDoubleNothing) {
  expect_to_survive(the_queue(),
                    [&] { crash_broker(broker_variable("FRESHET_TEST_AMQP_SCRIPT"), broker); });
}

class ApacheKafka : public QueuePipelineTest {
 protected:
  ApacheKafka() { cluster.create_topic(queue, 4); }

  [[nodiscard]] std::string topic() const {
    return std::format("type: kafka, brokers: '{}', topic: {}", cluster.brokers(), queue);
  }
  void enqueue(int count) {
    folder.write("in.ndjson", changes(0, count));
    write_pipeline("in", "type: file, path: in.ndjson, id_field: id", topic());
    ASSERT_THAT(run_once("in"), EndsWithStatus(0));
  }

  KafkaProbe cluster{broker_variable("FRESHET_TEST_KAFKA")};
};

TEST_F(ApacheKafka, AKilledBrokerAndAnOutageOfTheServerLoseAndDoubleNothing) {
  expect_to_survive(topic(), [&] {
    crash_broker(broker_variable("FRESHET_TEST_KAFKA_SCRIPT"), cluster.brokers());
  });
}

TEST_F(ApacheKafka, AKilledConsumerAndAFaultyServerLoseAndDoubleNothing) {
  enqueue(20'000);
  write_pipeline("out", topic(), into_index(", batch_size: 100"));
  kill_a_consumer_mid_stream("out");
  proxy.set_script(random_faults(7, {.rate = 0.1}));
  EXPECT_THAT(run_once("out"), EndsWithStatus(0));
  EXPECT_EQ(server.documents(index), expected);
}

TEST_F(ApacheKafka, ARebalanceWaitsForTheRecordsInFlightAndRepeatsNone) {
  Store store;
  const auto make_spout = [&] {
    return std::make_unique<KafkaSpout>(KafkaConfig{.brokers = {cluster.brokers()}},
                                        KafkaSpoutOptions{.topics = {queue}, .group = queue});
  };
  const auto produce = [&](const char* document) {
    cluster.produce(
        queue, {{"a", document, 0}, {"b", document, 1}, {"c", document, 2}, {"d", document, 3}});
  };
  produce(R"({"v":1})");
  ConsumerRun first{make_spout, store, {.stalled = true}};
  ASSERT_TRUE(eventually([&] { return first.held() == 4; }));
  ConsumerRun second{make_spout, store, {}};
  ASSERT_TRUE(eventually([&] { return first.waiting().contains("handed over"); }));
  produce(R"({"v":2})");
  EXPECT_THAT(store.writes(), ::testing::IsEmpty());

  first.stall(false);
  ASSERT_TRUE(eventually([&] { return cluster.committed(queue, queue, 4) == 8; }));
  EXPECT_EQ(second.stop().total("read"), 2);
  EXPECT_EQ(first.stop().total("read"), 6);
  EXPECT_THAT(store.documents(), ::testing::Each(Pair(::testing::_, R"({"v":2})")));
}

TEST_F(ApacheKafka, AnAggregateCountsEachMessageOnceThroughACrash) {
  enqueue(20'000);
  write_pipeline("totals", topic(),
                 std::format("type: aggregate, index: {}, group_by: id, commit_size: 3000", index));
  kill_a_consumer_mid_stream("totals");
  EXPECT_THAT(run_once("totals"), EndsWithStatus(0));
  EXPECT_THAT(sources(),
              AllOf(::testing::SizeIs(500), ::testing::Each(HasSubstr(R"("count":40,)"))));
}

TEST_F(ApacheKafka, TlsIsVerifiedAndSaslLogsIn) {
  const std::string address = broker_variable("FRESHET_TEST_KAFKA_TLS");
  const std::string trust = ", ca_file: " + broker_variable("FRESHET_TEST_KAFKA_CA");
  const auto try_with = [&](const std::string& broker, const std::string& keys) {
    write_pipeline(
        "out",
        std::format("type: kafka, brokers: '{}', topic: {}, user: freshet{}", broker, queue, keys),
        into_index());
    return run_once("out");
  };
  options.environment["FRESHET_BROKER_PASSWORD"] = broker_variable("FRESHET_TEST_KAFKA_PASSWORD");
  cluster.produce(queue, {{"a", "{}"}});
  EXPECT_EQ(count(try_with(address, trust), "indexed"), 1);
  EXPECT_THAT(try_with(address, ", tls: true").err, HasSubstr("certificate verify failed"));
  EXPECT_THAT(try_with(std::format("127.0.0.1:{}", port_in(address)), trust).err,
              HasSubstr("certificate verify failed"));
  EXPECT_THAT(try_with(address, trust + ", password: hunter2").err,
              AllOf(HasSubstr("Authentication failed"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace freshet::testing
