#include <freshet/tests/cli/queue/queue_pipeline_test.hpp>
#include <freshet/tests/operators/kafka/mock_kafka.hpp>

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

class KafkaPipeline : public QueuePipelineTest {
 protected:
  static constexpr int partitions = 4;
  static constexpr std::string_view quick =
      ", properties: {session.timeout.ms: 4000, heartbeat.interval.ms: 200, fetch.wait.max.ms: 50}";

  KafkaPipeline() { cluster.create_topic(queue, partitions); }

  [[nodiscard]] std::string topic(const std::string& name, std::string_view more = {}) const {
    return std::format("type: kafka, brokers: '{}', topic: {}{}", cluster.brokers(), name, more);
  }

  /// Payments of 1 to `count` cents, by three users, spread over the partitions in small batches.
  void pay(int count) {
    for (int first = 1; first <= count; first += 100) {
      std::vector<KafkaRecord> records;
      for (int n = first; n < first + 100; ++n) {
        records.push_back(
            {std::nullopt, std::format(R"({{"user":"u{}","n":{}}})", n % 3, n), n % partitions});
        ++paid[std::format("u{}", n % 3)].first;
        paid[std::format("u{}", n % 3)].second += n;
      }
      cluster.produce(queue, records);
    }
  }
  [[nodiscard]] auto totals() const {
    decltype(paid) found;
    for (const auto& [user, document] : server.documents(index)) {
      found[user] = {std::stol(std::string{json_at(document, {"count"})}),
                     std::stol(std::string{json_at(document, {"sum", "n"})})};
    }
    return found;
  }

  MockKafka cluster;
  std::map<std::string, std::pair<long, long>> paid;
};

TEST_F(KafkaPipeline, AKilledConsumerAndAFaultyServerLoseAndDoubleNothing) {
  folder.write("in.ndjson", changes(0, 5000));
  write_pipeline("in", "type: file, path: in.ndjson", topic(queue, ", id_field: id"));
  EXPECT_THAT(run_once("in").err, HasSubstr("read 5000, queued 5000"));

  write_pipeline("out", topic(queue, quick), into_index(", batch_size: 100"));
  kill_a_consumer_mid_stream("out");
  proxy.set_script(random_faults(7));
  EXPECT_THAT(run_once("out"), EndsWithStatus(0));
  EXPECT_EQ(server.documents(index), expected);
  EXPECT_EQ(cluster.committed(queue + "-out", queue, partitions), 5000);
}

TEST_F(KafkaPipeline, AConsumerThatWasFrozenPastItsSessionWritesNothingMore) {
  cluster.produce(queue, {{"7", R"({"n":1})"}});
  write_pipeline("out", topic(queue, quick), into_index());
  proxy.set_script([](const HttpRequest& request) -> Fault {
    if (request.is_bulk()) return fault::Answer{.status = 429};
    return fault::Pass{};
  });
  ChildProcess frozen = start("out");
  ASSERT_TRUE(eventually([&] { return proxy.fault_count() > 1; })) << frozen.err();
  frozen.signal(SIGSTOP);
  std::this_thread::sleep_for(std::chrono::seconds{4});
  proxy.set_script({});
  const std::size_t sent = proxy.bulk_requests().size();
  frozen.signal(SIGCONT);
  const ProcessResult woken = frozen.wait();
  EXPECT_THAT(woken, EndsWithStatus(1));
  EXPECT_THAT(woken.err, HasSubstr("was frozen"));
  EXPECT_EQ(proxy.bulk_requests().size(), sent);
}

TEST_F(KafkaPipeline, AnOutageOfTheBrokerAndOfTheServerLosesAndDoublesNothing) {
  std::jthread restart;
  expect_to_survive(
      topic(queue),
      [&] {
        cluster.stop();
        restart = std::jthread{[&] {
          std::this_thread::sleep_for(std::chrono::seconds{4});
          cluster.start();
        }};
      },
      quick);
}

TEST_F(KafkaPipeline, ATombstonePassesTransformsAndOurSinkAsADelete) {
  cluster.create_topic("copy", 1);
  cluster.produce(queue, {{"a", R"({"user":"x"})", 0},
                          {"a", std::nullopt, 0},
                          {"never-there", std::nullopt, 0},
                          {"b", "{}", 0}});
  write_pipeline("copy", topic(queue, quick), topic("copy"));
  folder.write(
      "copy.yaml",
      read_file(folder / "copy.yaml") +
          std::format("transforms: [{{type: lookup, index: {}, id_field: user, into: who}}]\n",
                      server.create_index()));
  ASSERT_THAT(run_once("copy"), EndsWithStatus(0));
  EXPECT_THAT(cluster.read("copy"), ::testing::Contains(KafkaRecord{"a", std::nullopt}));

  write_pipeline("out", topic("copy", quick), into_index());
  const ProcessResult result = run_once("out");
  EXPECT_THAT(result, EndsWithStatus(0));
  EXPECT_THAT(server.documents(index), ElementsAre(Pair("b", R"({"who":null})")));
}

TEST_F(KafkaPipeline, DeletesKeepTheirKeysWhereAScriptMakesTheIds) {
  cluster.produce(queue, {{"a", R"({"k":"a"})", 0},
                          {"b", R"({"k":"b"})", 0},
                          {"c", R"({"k":"c"})", 0},
                          {"a", std::nullopt, 0},
                          {"b", R"({"hidden":true})", 0}});
  write_pipeline("out", topic(queue, std::format("{}, mirror: true", quick)),
                 into_index(", id_field: id"));
  add_script("out", "if record.hidden then return nil end return {id = record.k}");
  EXPECT_THAT(run_once("out"), EndsWithStatus(0));
  EXPECT_THAT(server.documents(index), ElementsAre(Pair("c", R"({"id":"c"})")));
}

TEST_F(KafkaPipeline, AKeyThatMovesToALowerOffsetStillTakesItsNewerValue) {
  std::vector<KafkaRecord> records(50, {"a", R"({"v":1})", 0});
  cluster.produce(queue, records);
  write_pipeline("out", topic(queue, quick), into_index());
  const ChildProcess consumer = start("out");
  expected = {{"a", R"({"v":1})"}};
  ASSERT_TRUE(index_comes_right());
  ASSERT_TRUE(eventually([&] { return cluster.committed(queue + "-out", queue) == 50; }));
  cluster.produce(queue, {{"a", expected["a"] = R"({"v":2})", 1}});
  EXPECT_TRUE(index_comes_right());
}

TEST_F(KafkaPipeline, AnAggregateIsExactThroughCrashesOnOtherHosts) {
  write_pipeline(
      "totals", topic(queue, quick),
      std::format("type: aggregate, index: {}, group_by: user, sum: n, commit_size: 170", index));
  for (int crash = 1; crash <= 3; ++crash) {
    pay(1000);
    // The batch's writes land, but the run never learns that.
    proxy.set_script([crash, bulks = 0](const HttpRequest& request) mutable -> Fault {
      if (!request.is_bulk() || ++bulks <= 2 * crash) return fault::Pass{};
      return fault::Late{.silent = true};
    });
    const std::size_t faults = proxy.fault_count();
    ChildProcess doomed = start("totals");
    ASSERT_TRUE(eventually([&] { return proxy.fault_count() > faults; })) << doomed.err();
    doomed.signal(SIGKILL);
    std::ignore = doomed.wait();
    proxy.release();
  }
  proxy.set_script({});
  pay(500);
  EXPECT_THAT(run_once("totals"), EndsWithStatus(0));
  EXPECT_EQ(totals(), paid);
  EXPECT_EQ(count(run_once("totals"), "read"), 0);

  server.must("DELETE", "/" + index);
  EXPECT_THAT(run_once("totals"), EndsWithStatus(0));
  EXPECT_EQ(totals(), paid);
}

TEST_F(KafkaPipeline, CheckTriesTheConnectionAndConsumesNothing) {
  cluster.produce(queue, {{"a", "{}", 0}});
  write_pipeline("out", topic(queue), into_index());
  EXPECT_THAT(check("out"), EndsWithStatus(0));
  EXPECT_EQ(cluster.committed(queue + "-out", queue), 0);

  cluster.hide_topic("missing");
  write_pipeline("copy", topic(queue), topic("missing"));
  EXPECT_THAT(check("copy").err, HasSubstr(R"(no topic "missing")"));
  cluster.stop();
  EXPECT_THAT(check("out"), EndsWithStatus(1));
}

}  // namespace
}  // namespace freshet::testing
