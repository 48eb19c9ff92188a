// A running pipeline whose place is taken, or whose index is.

#include <algorithm>
#include <csignal>

#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/elasticsearch/es_target.hpp>
#include <freshet/tests/cli/pipeline/pipeline_test.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

class Takeover : public PipelineTest {
 protected:
  Takeover() {
    url = proxy.url();
    folder.write("in.ndjson", older + '\n');
    write_pipeline("sink: {type: index, index: '${INDEX}', id_field: id, grace_period: 100ms}\n");
  }

  void move_to(std::string_view host) {
    options.environment["XDG_STATE_HOME"] = (folder / host).string();
  }

  [[nodiscard]] bool index_comes_right() const {
    return eventually(
        [&] { return server.call("GET", std::format("/{}/_doc/7", index)).body.contains(older); });
  }

  std::string older = R"({"id":"7","n":1})";
  std::string newer = R"({"id":"7","n":2})";
  FaultProxy proxy{server.url()};
};

TEST_F(Takeover, APausedProcessThatWakesPutsBackNoOlderDocument) {
  proxy.set_script([](const HttpRequest& request) -> Fault {
    if (request.is_bulk()) return fault::Answer{.status = 429};
    return fault::Pass{};
  });
  ChildProcess old = start();
  ASSERT_TRUE(eventually([&] { return proxy.fault_count() > 1; })) << old.err();
  old.signal(SIGSTOP);

  move_to("another-host");
  url = server.url();
  folder.write("in.ndjson", newer + '\n');
  const ProcessResult successor = run_once();
  ASSERT_THAT(successor, EndsWithStatus(0));
  EXPECT_THAT(successor.err, HasSubstr("another process may still be writing"));

  proxy.set_script({});
  old.signal(SIGCONT);
  const ProcessResult woken = old.wait();
  EXPECT_THAT(woken, EndsWithStatus(1));
  EXPECT_THAT(woken.err, HasSubstr("another process has taken over"));
  EXPECT_EQ(server.documents(index), (Documents{{"7", newer}}));
}

TEST_F(Takeover, WaitsNeitherForAProcessThatDiedInPlaceNorForOneThatEnded) {
  ChildProcess killed = start({});
  ASSERT_TRUE(index_comes_right()) << killed.err();
  killed.signal(SIGKILL);
  std::ignore = killed.wait();
  for (const char* const host : {"state", "another-host"}) {
    move_to(host);
    const ProcessResult result = run_once();
    EXPECT_THAT(result, EndsWithStatus(0));
    EXPECT_THAT(result.err, ::testing::Not(HasSubstr("may still be writing")));
  }
}

TEST_F(Takeover, AStoredFenceIsOpenedAndOneOfANewerFormatIsLeftAlone) {
  ASSERT_THAT(run_once(), EndsWithStatus(0));
  const Documents stored = server.documents(checkpoints);
  const auto fence = std::ranges::find_if(
      stored, [](const auto& entry) { return entry.second.contains("holders"); });
  ASSERT_NE(fence, stored.end());
  const auto store = [&](int version) {
    const std::string document = std::format(
        R"({{"key":"","owner":"a","write":0,"state":"{{\"version\":{},\"layout\":\"\",\"holders\":[\"\"]}}"}})",
        version);
    server.must("PUT", std::format("/{}/_doc/{}", checkpoints, fence->first), document);
    return document;
  };
  store(1);
  EXPECT_THAT(run_once(), EndsWithStatus(0));

  const std::string later = store(2);
  const ProcessResult refused = run_once();
  EXPECT_THAT(refused, EndsWithStatus(1));
  EXPECT_THAT(refused.err, HasSubstr("upgrade Freshet"));
  EXPECT_EQ(server.documents(checkpoints).at(fence->first), later);
}

TEST_F(Takeover, AnIndexThatIsDeletedUnderARunIsLoadedAgain) {
  server.must("PUT", "/" + (index = server.unique_name()));
  ChildProcess process = start({});
  // First the user's own index, then the one that the run makes behind an alias.
  for (int round = 0; round < 2; ++round) {
    ASSERT_TRUE(index_comes_right()) << process.err();
    const std::string found = server.must("GET", std::format("/{}/_doc/7", index));
    server.must("DELETE", "/" + text(found, "_index"));
  }
  EXPECT_TRUE(index_comes_right()) << process.err();
}

TEST_F(Takeover, AnIndexIsNotTakenForDeletedWhileTheServerRecoversItsState) {
  EsClient client{EsConfig{proxy.url()}};
  const std::string missing = server.unique_name();
  EXPECT_EQ(identify_target(client, missing).kind, EsTarget::Kind::missing);
  proxy.set_script([](const HttpRequest& request) -> Fault {
    if (request.target.contains("_settings")) return fault::Pass{};
    return fault::Answer{.status = 503, .body = R"({"error":{"type":"cluster_block_exception"}})"};
  });
  EXPECT_THROW(std::ignore = identify_target(client, missing), Unavailable);
}

TEST_F(Takeover, TotalsStartOverAlthoughACommitHasLandedInTheNewIndex) {
  folder.write("in.ndjson", R"({"user":"ann","n":5})" + std::string{"\n"});
  parallelism = 1;
  write_pipeline(into_totals);
  proxy.set_script(hold_after(0));
  ChildProcess process = start();
  ASSERT_TRUE(eventually([&] { return proxy.fault_count() > 0; })) << process.err();
  server.must("DELETE", "/" + index);
  proxy.set_script({});
  proxy.release();
  ASSERT_THAT(process.wait(), EndsWithStatus(1));
  ASSERT_EQ(server.documents(index).size(), 1U);

  EXPECT_THAT(run_once(), EndsWithStatus(0));
  EXPECT_EQ(totals(), (Documents{{"ann", "1 5"}}));
}

}  // namespace
}  // namespace freshet::testing
