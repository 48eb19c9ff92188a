#include <sstream>

#include <proton/delivery.h>
#include <proton/link.h>

#include <freshet/operators/amqp/amqp_producer.hpp>
#include <freshet/operators/amqp/connection.hpp>
#include <freshet/tests/cli/queue/queue_pipeline_test.hpp>

namespace freshet::testing {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

/// Sends text as another client might: unchecked, and without a message id.
class BareSender final : amqp::Endpoint {
 public:
  BareSender(const std::string& url, std::string queue, Words texts)
      : queue_{std::move(queue)}, texts_{std::move(texts)}, connection_{{.urls = {url}}, this} {
    connection_.start();
    EXPECT_TRUE(eventually([&] { return settled_ == texts_.size(); }));
  }

 private:
  pn_link_t* make_link(pn_session_t* session, const char* name) override {
    pn_link_t* const link = pn_sender(session, name);
    amqp::name_queue(pn_link_target(link), queue_);
    return link;
  }
  void work(pn_link_t* link) override {
    for (; sent_ < texts_.size(); ++sent_) {
      const std::string& text = texts_[sent_];
      const std::string message = "\0\x53\x77\xa1"s + static_cast<char>(text.size()) + text;
      pn_delivery(link, pn_dtag(text.data(), text.size()));
      pn_link_send(link, message.data(), message.size());
      pn_link_advance(link);
    }
  }
  void on_delivery(pn_delivery_t* /*delivery*/) override { ++settled_; }
  void on_lost() override {}
  void on_trouble(std::string /*reason*/) override {}

  std::string queue_;
  Words texts_;
  std::size_t sent_ = 0;
  std::atomic<std::size_t> settled_{0};
  amqp::Connection connection_;
};

class AmqpPipeline : public QueuePipelineTest {
 protected:
  [[nodiscard]] std::string the_queue(std::string_view more = {}) const {
    return std::format("type: amqp, url: '{}', queue: {}{}", broker, queue, more);
  }
  void enqueue(int first, int end) {
    folder.write(std::format("in-{}.ndjson", first), changes(first, end));
    write_pipeline("in", "type: file, path: 'in-*.ndjson', id_field: id", the_queue());
    ASSERT_THAT(run_once("in"), EndsWithStatus(0));
  }

  std::string broker = broker_variable("FRESHET_TEST_AMQP");
};

TEST_F(AmqpPipeline, AKilledConsumerAndAFaultyServerLoseAndDoubleNothing) {
  enqueue(0, 3000);
  write_pipeline("out", the_queue(), into_index(", batch_size: 100"));
  kill_a_consumer_mid_stream("out");
  proxy.set_script(random_faults(7));
  EXPECT_THAT(run_once("out"), EndsWithStatus(0));
  EXPECT_EQ(server.documents(index), expected);
  proxy.set_script({});
  EXPECT_EQ(count(run_once("out"), "read"), 0);
}

using RabbitMqPipeline = AmqpPipeline;

TEST_F(RabbitMqPipeline, AKilledBrokerAndAnOutageOfTheServerLoseAndDoubleNothing) {
  ChildProcess own{
      {PROJECT_FOLDER "/scripts/with-rabbitmq", "sh", "-c", "echo $FRESHET_TEST_AMQP; exec cat"}};
  ASSERT_TRUE(eventually([&] { return own.out().ends_with('\n'); }, 2 * default_patience))
      << own.err();
  std::istringstream{own.out()} >> broker;
  expect_to_survive(the_queue(), [&] { crash_broker(std::to_string(own.pid()), broker); });
  own.close_input();
  EXPECT_THAT(own.wait(), EndsWithStatus(0));
}

TEST_F(AmqpPipeline, AMessageThatIsNoObjectOrHasNoIdIsADeadLetter) {
  const BareSender sender{broker, queue, {R"({"id":1})", "plain text", R"({"other":2})"}};
  write_pipeline("out", the_queue(), into_index(", id_field: id"));
  const ProcessResult result = run_once("out");
  EXPECT_THAT(result, EndsWithStatus(3));
  EXPECT_THAT(server.documents(index), ElementsAre(Pair("1", R"({"id":1})")));
  EXPECT_THAT(lines_of(folder / text(result.out, "dead_letter_file")),
              ElementsAre(AllOf(HasSubstr("not JSON"), HasSubstr("plain text")),
                          HasSubstr("nor a message id")));
  EXPECT_EQ(count(run_once("out"), "read"), 0);
}

TEST_F(AmqpPipeline, ARetriedLetterKeepsItsMessageId) {
  index = make_index();
  const std::string id = R"(a, id "b")";
  ASSERT_TRUE(AmqpProducer({.urls = {broker}}, queue)
                  .submit({.document = R"({"n":"one"})", .id = id})
                  .get());
  write_pipeline("out", the_queue(), into_index());
  const std::string letters = folder / text(run_once("out").out, "dead_letter_file");

  server.must("DELETE", "/" + index);
  EXPECT_THAT(
      run_process({FRESHET_COMMAND, "retry", letters, "--through", "out.yaml"}, {}, options),
      EndsWithStatus(0));
  EXPECT_THAT(server.documents(index), ElementsAre(Pair(id, R"({"n":"one"})")));
}

TEST_F(AmqpPipeline, ASecondProcessTakesOverFromOneWithoutVersions) {
  write_pipeline("out", the_queue(), into_index());
  server.must("PUT", "/" + index);
  ChildProcess first = start("out");
  enqueue(0, 10);
  ASSERT_TRUE(index_comes_right());
  constexpr const char* handover = "may still be reading";
  EXPECT_THAT(first.err(), Not(HasSubstr(handover)));

  ChildProcess second = start("out");
  ASSERT_TRUE(eventually([&] { return second.err().contains(handover); })) << second.err();
  enqueue(500, 510);
  const ProcessResult ousted = first.wait();
  EXPECT_THAT(ousted, EndsWithStatus(1));
  enqueue(1000, 1010);
  EXPECT_TRUE(index_comes_right());

  second.signal(SIGTERM);
  EXPECT_THAT(second.wait(), EndsWithStatus(0));
  EXPECT_THAT(run_once("out").err, Not(HasSubstr(handover))) << "after a clean end";
}

TEST_F(AmqpPipeline, ProcessesWithVersionsShareAQueueAndTheNewestWins) {
  write_pipeline("out", the_queue(", version_field: n, prefetch: 10, tasks: 2"), into_index());
  ChildProcess first = start("out");
  ChildProcess second = start("out");
  enqueue(0, 3000);
  AmqpProducer producer{{.urls = {broker}}, queue};
  ASSERT_TRUE(producer.submit({.id = "7", .is_delete = true, .version = 9000}).get());
  expected.erase("7");
  EXPECT_TRUE(index_comes_right());
  for (ChildProcess* process : {&first, &second}) {
    process->signal(SIGTERM);
    EXPECT_THAT(process->wait(), EndsWithStatus(0));
  }
}

TEST_F(AmqpPipeline, CheckConsumesNothingAndRefusesWhatCannotBeRight) {
  enqueue(0, 1);
  write_pipeline("out", the_queue(), into_index());
  EXPECT_THAT(check("out"), EndsWithStatus(0));
  EXPECT_EQ(count(run_once("out"), "indexed"), 1);

  write_pipeline("out", the_queue(),
                 std::format("type: aggregate, index: {}, group_by: id", index));
  EXPECT_THAT(check("out").err, HasSubstr("cannot feed an exact aggregate"));
  write_pipeline("out", the_queue(", tasks: 2"), into_index(", id_field: id"));
  EXPECT_THAT(check("out").err, HasSubstr("set version_field"));
  add_script("out", "return record");
  EXPECT_THAT(check("out").err, HasSubstr("set version_field")) << "ids that come later";

  broker = "amqp://" + broker.substr(broker.find('@') + 1);
  write_pipeline("out", the_queue(", user: freshet, password: hunter2"), into_index());
  const ProcessResult refused = check("out");
  EXPECT_THAT(refused, EndsWithStatus(1));
  EXPECT_THAT(refused.err, AllOf(HasSubstr("Authentication failed"), Not(HasSubstr("hunter2"))));
}

TEST_F(AmqpPipeline, TheExampleSendsBulksOfAHundredAndTheRestAfterAWhile) {
  const std::string example = PROJECT_FOLDER "/examples/queue/";
  options.environment.insert({{"AMQP_URL", broker},
                              {"QUEUE", queue},
                              {"ES_URL", proxy.url()},
                              {"INDEX", index},
                              {"CHECKPOINTS", checkpoints},
                              {"LINGER", "3s"}});
  ASSERT_THAT(run_once(example + "csv-to-queue"), EndsWithStatus(0));
  ASSERT_THAT(run_process({SUBMIT_EXAMPLE, broker, queue}, {}, options), EndsWithStatus(0));

  const ChildProcess consumer = start(example + "queue-to-index");
  ASSERT_TRUE(eventually([&] { return server.count(index) == 250; })) << consumer.err();
  std::vector<std::size_t> sizes;
  for (const HttpRequest& request : proxy.bulk_requests())
    sizes.push_back(bulk_items(request).size());
  EXPECT_THAT(sizes, ::testing::UnorderedElementsAre(100, 100, 50));
}

}  // namespace
}  // namespace freshet::testing
