#include <algorithm>
#include <atomic>
#include <fstream>
#include <thread>

#include <freshet/operators/elasticsearch/es_rebuild.hpp>
#include <freshet/tests/cli/pipeline/pipeline_test.hpp>
#include <freshet/tests/support/port.hpp>

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;

std::string record(int id, int revision) {
  return std::format(R"({{"id":"{}","n":{}}})", id, revision);
}

class Rebuild : public PipelineTest {
 protected:
  Rebuild() { write_pipeline(into_index); }

  /// Replaces the input.
  void write_records(int count, int revision = 1) {
    std::filesystem::remove(folder / "in.ndjson");
    model.clear();
    for (const int id : std::views::iota(0, count)) append(id, revision);
  }
  void append(int id, int revision) {
    std::ofstream{folder / "in.ndjson", std::ios::app} << record(id, revision) << '\n';
    model[std::to_string(id)] = record(id, revision);
  }

  [[nodiscard]] ProcessResult rebuild(const Words& flags = {}) const {
    Words words{"rebuild", "pipeline.yaml"};
    words.append_range(flags);
    return freshet(words);
  }
  [[nodiscard]] ChildProcess start_rebuild(const Words& flags = {}) const {
    Words command{FRESHET_COMMAND, "rebuild", "pipeline.yaml", "--json"};
    command.append_range(flags);
    return ChildProcess{command, with_variables()};
  }
  /// A rebuild that has loaded its index, and goes no further until `proxy` is released.
  [[nodiscard]] ChildProcess start_held_rebuild() {
    proxy.set_script([](const HttpRequest& request) -> Fault {
      if (request.target.contains("_forcemerge")) return fault::Hold{};
      return fault::Pass{};
    });
    ChildProcess held = start_rebuild();
    EXPECT_TRUE(eventually([&] { return proxy.fault_count() > 0; })) << held.err();
    proxy.set_script({});
    return held;
  }

  [[nodiscard]] Words indices(const std::string& pattern) const {
    const std::string reply = server.must("GET", "/" + pattern + "/_alias");
    return json_members(reply) | std::views::keys | std::ranges::to<Words>();
  }
  [[nodiscard]] std::string live() const { return indices(index).at(0); }
  [[nodiscard]] Words all_indices() const { return indices(index + "*"); }
  [[nodiscard]] std::string setting(const std::string& name) const {
    const std::string reply = server.must("GET", "/" + index + "/_settings?flat_settings=true");
    const auto settings = json_members(json_at(reply, {live(), "settings"}));
    return settings.contains(name) ? json_string(settings.at(name)) : "unset";
  }
  [[nodiscard]] std::string type_of_n() const {
    return json_string(json_at(server.must("GET", "/" + index + "/_mapping"),
                               {live(), "mappings", "properties", "n", "type"}));
  }
  [[nodiscard]] bool comes_to_equal_the_input() const {
    return eventually([&] { return server.count(index) > 0 && server.documents(index) == model; });
  }

  FaultProxy proxy{server.url()};
  std::string direct_url = std::exchange(url, proxy.url());
  Documents model;
};

TEST_F(Rebuild, TheFirstMakesTheAliasAndLaterOnesKeepOnlyThePreviousIndex) {
  const std::string bystander = index + "_20200101_000000_abcd";
  server.must("PUT", "/" + bystander);
  Words made;
  for (const int revision : {1, 2, 3}) {
    write_records(20, revision);
    const ProcessResult result = rebuild();
    ASSERT_THAT(result, EndsWithStatus(0));
    EXPECT_EQ(count(result, "indexed"), 20U);
    EXPECT_EQ(server.count(index), 20U);
    EXPECT_EQ(server.documents(index), model);
    made.push_back(live());
  }
  EXPECT_THAT(all_indices(), ::testing::UnorderedElementsAre(bystander, made[1], made[2]));
  EXPECT_EQ(count(run_once(), "read"), 0U);
}

TEST_F(Rebuild, LoadsWithoutReplicasOrRefreshAndThenRestoresWhatTheFileSays) {
  write_pipeline(R"(sink:
  type: index
  index: ${INDEX}
  id_field: id
  settings: {number_of_replicas: 2, refresh_interval: 7s}
  mappings: {properties: {n: {type: short}}}
)");
  write_records(5);
  ChildProcess held = start_held_rebuild();
  const std::string loading = server.must("GET", "/" + all_indices().at(0) + "/_settings");
  EXPECT_THAT(loading, HasSubstr(R"("refresh_interval":"-1")"));
  EXPECT_THAT(loading, HasSubstr(R"("number_of_replicas":"0")"));
  EXPECT_EQ(server.call("GET", "/" + index).status, 404);
  proxy.release();
  ASSERT_THAT(held.wait(), EndsWithStatus(0));
  EXPECT_EQ(setting("index.number_of_replicas"), "2");
  EXPECT_EQ(setting("index.refresh_interval"), "7s");
  EXPECT_EQ(type_of_n(), "short");
}

TEST_F(Rebuild, TakesTheDefinitionAndAliasesOfAUsersOwnIndexAndNeverDeletesIt) {
  const std::string own =
      server.create_index(R"({"properties":{"n":{"type":"byte"}}})", R"({"max_result_window":77})");
  const std::string filtered = server.unique_name();
  server.must("PUT", std::format("/{}/_alias/{}", own, index));
  server.must("PUT", std::format("/{}/_alias/{}", own, filtered), R"({"filter":{"term":{"n":2}}})");
  write_records(5);
  append(9, 2);
  for (int round = 0; round < 2; ++round) ASSERT_THAT(rebuild(), EndsWithStatus(0));
  EXPECT_EQ(type_of_n(), "byte");
  EXPECT_EQ(setting("index.max_result_window"), "77");
  EXPECT_EQ(setting("index.refresh_interval"), "unset");
  EXPECT_THAT(indices(filtered), ElementsAre(live()));
  EXPECT_EQ(server.count(filtered), 1U);
  EXPECT_THAT(indices(own), ElementsAre(own));
}

TEST_F(Rebuild, AnAliasForAPartOfASharedIndexIsRefused) {
  const std::string shared = make_index();
  write_records(3);
  for (const char* part : {R"({"routing":"a"})", R"({"filter":{"term":{"n":1}}})"}) {
    server.must("PUT", std::format("/{}/_alias/{}", shared, index), part);
    const ProcessResult refused = rebuild();
    EXPECT_THAT(refused, EndsWithStatus(2));
    EXPECT_THAT(refused.err, HasSubstr("routing or a filter"));
  }
}

TEST_F(Rebuild, ItsIndicesEscapeATemplateForDataStreamsWithDashedNames) {
  server.must("PUT", "/_index_template/" + index,
              std::format(R"({{"index_patterns":["{}-*"],"data_stream":{{}}}})", index));
  write_records(3);
  ASSERT_THAT(run_once(), EndsWithStatus(0));
  ASSERT_THAT(rebuild(), EndsWithStatus(0));
  EXPECT_EQ(server.documents(index), model);
}

TEST_F(Rebuild, AnIndexThatShrankTooMuchIsDeletedUnlessForced) {
  write_records(100);
  ASSERT_THAT(run_once(), EndsWithStatus(0));
  const std::string first = live();
  const Documents before = model;
  write_records(89, 2);
  const ProcessResult refused = rebuild();
  EXPECT_THAT(refused, EndsWithStatus(1));
  EXPECT_THAT(refused.err, HasSubstr("has 89 documents and the live one 100"));
  EXPECT_THAT(all_indices(), ElementsAre(first));
  EXPECT_EQ(server.documents(index), before);

  append(89, 2);
  EXPECT_THAT(rebuild(), EndsWithStatus(0));
  write_records(1, 3);
  EXPECT_THAT(rebuild({"--force"}), EndsWithStatus(0));
  EXPECT_EQ(server.documents(index), model);
}

TEST_F(Rebuild, WhatTheLiveIndexGainsAfterTheCatchingUpDoesNotCountAgainstTheNewOne) {
  write_records(5);
  ASSERT_THAT(run_once(), EndsWithStatus(0));
  EsRebuild rebuilding{EsConfig{url}, index, {.checkpoint_index = checkpoints}};
  for (const auto& [id, document] : model) {
    server.must("PUT", std::format("/{}/_doc/{}", rebuilding.target().write_to, id), document);
  }
  rebuilding.seal();
  server.must("PUT", "/" + index + "/_doc/late", "{}");
  rebuilding.swap();
  EXPECT_EQ(live(), rebuilding.target().identity);
}

TEST_F(Rebuild, AnIndexWithTheAliasesNameIsReplacedOnlyOnRequest) {
  server.must("PUT", "/" + index + "/_doc/stray", "{}");
  write_records(3);
  const ProcessResult refused = rebuild();
  EXPECT_THAT(refused, EndsWithStatus(2));
  EXPECT_THAT(refused.err, HasSubstr("--replace-index"));
  EXPECT_THAT(proxy.bulk_requests(), SizeIs(0));
  EXPECT_THAT(all_indices(), ElementsAre(index));

  ASSERT_THAT(rebuild({"--replace-index"}), EndsWithStatus(0));
  EXPECT_NE(live(), index);
  EXPECT_EQ(server.documents(index), model);
  EXPECT_THAT(freshet({"rollback", "pipeline.yaml"}).err, HasSubstr("no previous index"));
}

TEST_F(Rebuild, WhatChangedDuringTheLoadIsThereAtTheSwapAndASecondRebuildIsRefused) {
  write_records(10);
  ChildProcess held = start_held_rebuild();
  append(3, 2);
  for (const char* command : {"rebuild", "rollback"}) {
    const ProcessResult second = freshet({command, "pipeline.yaml"});
    EXPECT_THAT(second, EndsWithStatus(1));
    EXPECT_THAT(second.err, HasSubstr("another rebuild"));
  }
  proxy.release();
  ASSERT_THAT(held.wait(), EndsWithStatus(0));
  EXPECT_EQ(server.documents(index), model);
  EXPECT_THAT(all_indices(), SizeIs(1));
}

TEST_F(Rebuild, OneThatIsStoppedOrKilledLeavesTheLiveIndexAndNoOther) {
  write_records(10);
  ASSERT_THAT(run_once(), EndsWithStatus(0));
  const std::string first = live();
  ChildProcess stopped = start_held_rebuild();
  stopped.signal(SIGTERM);
  EXPECT_THAT(stopped.wait(), EndsWithStatus(1));
  EXPECT_THAT(all_indices(), ElementsAre(first));

  ChildProcess frozen = start_rebuild();
  proxy.set_script(hold_after(0));
  ASSERT_TRUE(eventually([&] { return all_indices().size() == 2; }));
  frozen.signal(SIGSTOP);
  proxy.set_script({});
  EXPECT_EQ(live(), first);
  ASSERT_THAT(rebuild(), EndsWithStatus(0));
  const std::string second = live();

  // It wakes to find its index gone, and neither recreates that nor moves the alias.
  proxy.release();
  frozen.signal(SIGCONT);
  EXPECT_NE(frozen.wait().status, 0);
  EXPECT_THAT(all_indices(), ::testing::UnorderedElementsAre(first, second));
  EXPECT_EQ(live(), second);
}

TEST_F(Rebuild, LostRepliesToItsOwnRequestsChangeNothing) {
  write_records(10);
  ASSERT_THAT(run_once(), EndsWithStatus(0));
  const std::string first = live();
  proxy.set_script([seen = Words{}](const HttpRequest& request) mutable -> Fault {
    const std::string what = request.method + request.target + request.body;
    const bool manages = request.method != "GET" && !request.target.contains("/_doc/");
    if (!manages || request.is_bulk() || std::ranges::contains(seen, what)) return fault::Pass{};
    seen.push_back(what);
    return fault::DropReply{};
  });
  write_records(10, 2);
  ASSERT_THAT(rebuild(), EndsWithStatus(0));
  EXPECT_GE(proxy.fault_count(), 4U);
  EXPECT_EQ(server.documents(index), model);
  EXPECT_THAT(all_indices(), ::testing::UnorderedElementsAre(first, live()));
}

TEST_F(Rebuild, ARunningPipelineFollowsSwapsAndRollbacksAndSearchesNeverSeeLess) {
  write_records(200);
  ChildProcess running = start({});
  ASSERT_TRUE(comes_to_equal_the_input()) << running.err();
  const std::string first = live();
  std::atomic<std::size_t> fewest = 200;
  std::jthread searcher{[&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      fewest = std::min(fewest.load(), server.count(index));
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
  }};

  int revision = 1;
  for (const char* command : {"rebuild", "rollback", "rollback"}) {
    ChildProcess mover{{FRESHET_COMMAND, command, "pipeline.yaml"}, with_variables()};
    ASSERT_TRUE(eventually([&] {
      ++revision;
      append(revision % 7, revision);
      return !mover.running();
    }));
    ASSERT_THAT(mover.wait(), EndsWithStatus(0));
    append(100, ++revision);
    ASSERT_TRUE(comes_to_equal_the_input()) << command << '\n' << running.err();
    EXPECT_THAT(all_indices(), SizeIs(2));
  }
  EXPECT_NE(live(), first);
  EXPECT_EQ(fewest, 200U);
  running.signal(SIGTERM);
  EXPECT_THAT(running.wait(), EndsWithStatus(0));
}

TEST_F(Rebuild, SeveralWorkersShareTheLoad) {
  write_records(500);
  const ReservedPort one;
  const ReservedPort two;
  const std::string workers = one.address() + "," + two.address();
  ChildProcess follower = start_rebuild({"--workers", workers, "--worker", "1"});
  EXPECT_THAT(rebuild({"--workers", workers, "--worker", "0"}), EndsWithStatus(0));
  EXPECT_THAT(follower.wait(), EndsWithStatus(0));
  EXPECT_EQ(server.documents(index), model);
}

TEST_F(Rebuild, TheExampleChangesAMappingAndGoesBack) {
  options.environment.insert({{"ES_URL", url}, {"NAME_TYPE", "keyword"}});
  const auto kettles_after = [&](const Words& words) {
    EXPECT_THAT(freshet(words), EndsWithStatus(0));
    return std::string{
        json_at(server.must("GET", "/" + index + "/_count?q=name:kettle"), {"count"})};
  };
  EXPECT_EQ(kettles_after({"run", REBUILD_PIPELINE, "--once"}), "0");
  options.environment["NAME_TYPE"] = "text";
  EXPECT_EQ(kettles_after({"rebuild", REBUILD_PIPELINE}), "2");
  EXPECT_EQ(kettles_after({"rollback", REBUILD_PIPELINE}), "0");
}

TEST_F(Rebuild, APipelineThatCannotBeRebuiltIsRefusedWithTheReason) {
  write_pipeline(into_totals);
  EXPECT_THAT(rebuild().err, HasSubstr("pipeline.yaml:7: a rebuild needs a sink of type index"));
  write_pipeline(into_index, "path: '-'");
  const ProcessResult piped = rebuild();
  EXPECT_THAT(piped, EndsWithStatus(2));
  EXPECT_THAT(piped.err, HasSubstr("from its start"));
}

}  // namespace
}  // namespace freshet::testing
