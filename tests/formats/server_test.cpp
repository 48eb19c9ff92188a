#include <format>

#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/elasticsearch/es_checkpoints.hpp>
#include <freshet/operators/elasticsearch/es_rebuild.hpp>
#include <freshet/operators/elasticsearch/es_target.hpp>
#include <freshet/tests/support/search_server.hpp>
#include <freshet/topology/origin.hpp>

#include "samples.hpp"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

class ServerFormats : public ::testing::Test {
 protected:
  /// Returns the document's path. How its id is made is a part of the format.
  std::string plant(const std::string& key, const std::string& document) {
    const RecordKey id{.high = Value{key}.hash(1), .low = Value{key}.hash(2)};
    std::string path = std::format("/{}/_doc/{}", index, id.hex());
    server.must("PUT", path, document);
    return path;
  }
  std::optional<Json> load() { return es_checkpoints(cluster, {.index = index})->load("job/rows"); }

  /// What a rebuild leaves that is killed while it loads its second index.
  void plant_indices() {
    for (const auto& [name, role] : {std::pair{live, ""}, {pending, ".freshet-pending"}}) {
      server.must("PUT", "/" + name,
                  std::format(R"({{"aliases":{{"{}.freshet-write":{{}},"{}{}":{{}}}}}})", name,
                              alias, role));
    }
  }
  void rebuild() {
    const EsRebuild rebuild{
        cluster, alias, {.checkpoint_index = index, .lease = std::chrono::milliseconds{400}}};
  }

  SearchServer server;
  EsConfig cluster{server.url()};
  std::string index = server.create_index();
  std::string alias = server.unique_name();
  std::string live = alias + "_20270101_000000_00aa";
  std::string pending = alias + "_20270102_000000_00bb";
};

TEST_F(ServerFormats, ACheckpointOpens) {
  plant("job/rows", sample("1/server-checkpoint.json"));
  EXPECT_EQ(load().value()["position"].as_text(), "42");
}

TEST_F(ServerFormats, ANewerCheckpointIsNotEvenClaimed) {
  const Json document = Json::parse(sample("1/server-checkpoint.json"));
  const std::string newer_state = from_the_future(document["state"].as_text());
  for (const std::string& newer :
       {from_the_future(document.text()), JsonObject{document}.set("state", newer_state).text()}) {
    const std::string path = plant("job/rows", newer);
    EXPECT_THAT([&] { load(); }, asks_for_an_upgrade());
    EXPECT_THAT(server.must("GET", path), HasSubstr(newer));
  }
}

TEST_F(ServerFormats, ANewerCheckpointIsKeptThoughItsIndexWasMadeAnew) {
  const TempDir dir;
  const auto files = file_checkpoints(dir.path());
  const Json document = Json::parse(sample("1/server-checkpoint.json"));
  files->save("job/rows", Json::parse(from_the_future(document["state"].as_text())));
  const auto bound = bind_to_target(files, std::make_shared<EsClient>(cluster), index, {});
  EXPECT_THAT([&] { bound->load("job/rows"); }, asks_for_an_upgrade());
  EXPECT_TRUE(files->load("job/rows"));
}

TEST_F(ServerFormats, AKilledRebuildIsClearedUp) {
  plant_indices();
  plant("rebuild of " + alias, sample("1/rebuild-lock.json"));
  rebuild();
  EXPECT_EQ(server.call("GET", "/" + pending).status, 404);
  EXPECT_THAT(server.must("GET", "/_alias/" + alias), HasSubstr(live));
}

TEST_F(ServerFormats, ANewerRebuildIsLeftAlone) {
  plant_indices();
  const std::string lock = from_the_future(sample("1/rebuild-lock.json"));
  const std::string path = plant("rebuild of " + alias, lock);
  EXPECT_THAT([&] { rebuild(); }, asks_for_an_upgrade());
  EXPECT_THAT([&] { EsRebuild::rollback(cluster, alias, {.checkpoint_index = index}); },
              asks_for_an_upgrade());
  EXPECT_EQ(server.call("GET", "/" + pending).status, 200);
  EXPECT_THAT(server.must("GET", path), HasSubstr(lock));
}

}  // namespace
}  // namespace freshet::testing
