#include <freshet/operators/elasticsearch/es_checkpoints.hpp>

#include <chrono>
#include <string>
#include <utility>

#include <gmock/gmock.h>

#include <freshet/tests/support/fault_proxy.hpp>
#include <freshet/tests/support/search_server.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

JsonObject at(int position) { return JsonObject{}.add("position", position); }

class EsCheckpoints : public ::testing::Test {
 protected:
  std::shared_ptr<CheckpointStore> open(std::chrono::milliseconds deadline = 30s) {
    return es_checkpoints(EsConfig{proxy.url()}, {.index = index, .deadline = deadline});
  }

  /// The index is made first, since that alone can outlast a short deadline.
  std::shared_ptr<CheckpointStore> open_impatient() {
    open()->load("other");
    return open(3s);
  }

  std::string stored() { return open()->load(key).value_or(Json{}).text(); }

  void fail_next_write(Fault fault) {
    proxy.set_script([fault = std::move(fault)](const HttpRequest& request) mutable {
      const bool is_write = request.method == "PUT" && request.path().contains("/_doc/");
      return is_write ? std::exchange(fault, fault::Pass{}) : fault::Pass{};
    });
  }

  SearchServer server;
  FaultProxy proxy{server.url()};
  std::string index = server.unique_name();
  std::string key = "job/é > http://es:9200 " + std::string(600, 'x');
};

TEST_F(EsCheckpoints, KeysKeepStatesOfAnyShapeUntilErased) {
  const auto store = open();
  EXPECT_FALSE(store->load(key));
  EXPECT_FALSE(store->load("other"));
  store->save(key, at(1));
  store->save("other", Json::parse(R"({"position":{"exact":1.10}})"));
  EXPECT_EQ(open()->load("other").value_or(Json{}).text(), R"({"position":{"exact":1.10}})");
  store->erase(key);
  EXPECT_EQ(stored(), "null");
}

TEST_F(EsCheckpoints, LoadingFencesTheEarlierOwnerOut) {
  const auto old = open();
  old->load(key);
  old->save(key, at(1));
  EXPECT_EQ(stored(), at(1).text());
  EXPECT_THAT([&] { old->save(key, at(2)); }, ThrowsMessage<FatalError>(HasSubstr("taken over")));
  EXPECT_THROW(old->erase(key), FatalError);
  EXPECT_EQ(stored(), at(1).text());
}

TEST_F(EsCheckpoints, ALostReplyIsNotTakenForARival) {
  const auto store = open();
  fail_next_write(fault::DropReply{});
  store->load(key);
  fail_next_write(fault::DropReply{});
  store->save(key, at(1));
  store->save(key, at(2));
  EXPECT_EQ(proxy.fault_count(), 2);
  EXPECT_EQ(stored(), at(2).text());
}

TEST_F(EsCheckpoints, AnAbandonedWriteNeitherUndoesNorBlocksANewerOne) {
  for (const bool lands_first : {true, false}) {
    const auto store = open_impatient();
    store->load(key);
    fail_next_write(fault::Late{.silent = true});
    EXPECT_THROW(store->save(key, at(1)), Unavailable);
    if (lands_first) proxy.release();
    store->save(key, at(2));
    proxy.release();
    EXPECT_EQ(stored(), at(2).text());
  }
}

TEST_F(EsCheckpoints, ARefusalIsAMistakeAtFirstAndAnOutageLater) {
  const auto store = open_impatient();
  store->load(key);
  const Fault refusal = fault::server_error(403, "security_exception", "no permission");
  proxy.set_script(
      [&](const HttpRequest& request) { return request.path() == "/" ? fault::Pass{} : refusal; });
  EXPECT_THAT([&] { open()->load(key); }, ThrowsMessage<FatalError>(HasSubstr("no permission")));
  EXPECT_THROW(store->save(key, at(1)), Unavailable);
  proxy.set_script([](const HttpRequest&) { return fault::Pass{}; });
  store->save(key, at(1));
  EXPECT_EQ(stored(), at(1).text());
}

TEST_F(EsCheckpoints, ACheckpointThatIsDeletedUnderItsOwnerEndsTheRun) {
  const auto store = open();
  store->load(key);
  store->save(key, at(1));
  server.must("DELETE", "/" + index);
  EXPECT_THAT([&] { store->save(key, at(2)); },
              ThrowsMessage<FatalError>(HasSubstr("was deleted")));
}

}  // namespace
}  // namespace freshet::testing
