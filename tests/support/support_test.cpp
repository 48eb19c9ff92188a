#include <csignal>
#include <future>

#include <gmock/gmock.h>

#include <freshet/tests/support/child_process.hpp>
#include <freshet/tests/support/fault_proxy.hpp>
#include <freshet/tests/support/port.hpp>
#include <freshet/tests/support/raw_json.hpp>
#include <freshet/tests/support/search_server.hpp>
#include <freshet/tests/support/temp_dir.hpp>

namespace freshet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Key;

HttpRequest bulk(const std::string& index, const std::vector<std::string>& ids,
                 const std::string& source = "{}") {
  HttpRequest request{.method = "POST", .target = "/" + index + "/_bulk"};
  for (const auto& id : ids) {
    request.body.append(R"({"index":{"_id":")").append(id).append("\"}}\n");
    request.body.append(source).append("\n");
  }
  return request;
}

std::vector<std::string> statuses(const HttpResponse& response) {
  std::vector<std::string> found;
  for (const auto item : json_elements(json_at(response.body, {"items"}))) {
    found.emplace_back(json_at(json_members(item).begin()->second, {"status"}));
  }
  return found;
}

FaultScript always(Fault fault) {
  return [fault = std::move(fault)](const HttpRequest&) { return fault; };
}

TEST(ChildProcess, GetsItsInputEnvironmentAndDirectory) {
  TempDir directory;
  directory.write("sub/file", "from file ");
  const auto result = run_process(
      {"sh", "-c", R"(cat sub/file -; echo "$GREETING${HOME-}" >&2; exit 3)"}, "from pipe",
      {.environment = {{"GREETING", "a b"}, {"HOME", std::nullopt}},
       .directory = directory.path()});
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.out, "from file from pipe");
  EXPECT_EQ(result.err, "a b\n");
}

TEST(ChildProcess, ReportsSignalsDeadlinesAndMissingPrograms) {
  ChildProcess child({"cat"});
  EXPECT_THROW(child.wait(20ms), std::runtime_error);
  child.signal(SIGKILL);
  EXPECT_EQ(child.wait().status, 128 + SIGKILL);
  EXPECT_FALSE(child.write("nobody reads this"));
  EXPECT_THROW(ChildProcess({"/no/such/program"}), std::system_error);
}

TEST(ChildProcess, EndsWithItsOwner) {
  const pid_t pid = ChildProcess({"sleep", "100"}).pid();
  EXPECT_FALSE(std::filesystem::exists("/proc/" + std::to_string(pid)));
}

TEST(ChildProcess, PeakMemoryLeavesOutTheParents) {
  const std::string ballast(64 << 20, 'x');
  ChildProcess child({"cat"});
  ASSERT_TRUE(eventually([&] { return child.peak_rss_bytes() > 0; }));
  child.close_input();
  EXPECT_LT(child.wait().peak_rss_bytes, ballast.size() / 2);
}

TEST(FakeServer, RestartsOnTheSamePortAndRecordsRequests) {
  FaultProxy fake(always(fault::bad_gateway()));
  EXPECT_EQ(http_call(fake.url(), {.target = "/a?b"}).header("content-type"), "text/html");
  fake.stop();
  EXPECT_FALSE(is_listening(fake.port()));
  fake.start();
  EXPECT_EQ(http_call(fake.url(), {.method = "HEAD"}).status, 502);
  ASSERT_EQ(fake.request_count(), 2);
  EXPECT_EQ(fake.requests()[0].target, "/a?b");
}

TEST(FakeServer, HoldsOrSwallowsUntilTold) {
  FaultProxy fake(always(fault::Hold{}));
  const auto send = [&] { return http_call(fake.url(), bulk("i", {"a"})); };
  auto held = std::async(std::launch::async, send);
  ASSERT_TRUE(eventually([&] { return fake.request_count() == 1; }));
  EXPECT_EQ(held.wait_for(20ms), std::future_status::timeout);
  fake.release();
  EXPECT_THAT(statuses(held.get()), ElementsAre("201"));

  fake.set_script(always(fault::Swallow{}));
  auto swallowed = std::async(std::launch::async, send);
  ASSERT_TRUE(eventually([&] { return fake.request_count() == 2; }));
  fake.stop();
  EXPECT_THROW(swallowed.get(), std::runtime_error);
}

TEST(RandomFaults, RepeatWithTheirSeed) {
  const auto kinds = [](std::uint64_t seed) {
    const auto script = random_faults(seed);
    std::vector<std::size_t> drawn(50);
    for (auto& kind : drawn) kind = script(bulk("i", {"a", "b"})).index();
    return drawn;
  };
  EXPECT_EQ(kinds(1), kinds(1));
  EXPECT_NE(kinds(1), kinds(2));
}

class RealServer : public ::testing::Test {
 protected:
  SearchServer server;
  std::string index = server.create_index("{}", R"({"refresh_interval":-1})");
  FaultProxy proxy{server.url()};
};

TEST_F(RealServer, GivesEveryDocumentByteForByte) {
  const std::string source = R"({ "n" : 1.50, "s":"\u00e9\"}]," })";
  std::vector<std::string> ids{R"(quote\")"};
  while (ids.size() < 10'001) ids.push_back(std::to_string(ids.size()));
  ASSERT_EQ(http_call(proxy.url(), bulk(index, ids, source)).status, 200);

  EXPECT_EQ(server.count(index), 0);
  const auto documents = server.documents(index);
  EXPECT_EQ(documents.size(), ids.size());
  EXPECT_EQ(documents.at("quote\""), source);
  EXPECT_EQ(server.count(index), ids.size());
}

TEST_F(RealServer, IsCleanedUpAndNamesItsTransportPort) {
  const auto other = SearchServer{}.create_index();
  EXPECT_EQ(server.call("HEAD", "/" + other).status, 404);
  EXPECT_EQ(server.call("HEAD", "/" + index).status, 200);
  EXPECT_TRUE(is_listening(server.transport_port()));
}

TEST_F(RealServer, NeverSeesRefusedItems) {
  proxy.set_script(
      always(fault::RefuseItems{.chosen = [](const SentItem& item) { return item.id == "b"; }}));
  auto request = bulk(index, {"a", "b", "c"});
  request.body = run_process({"gzip"}, "{\"delete\":{\"_id\":\"z\"}}\n" + request.body).out;
  request.headers = {{"Content-Encoding", "gzip"}, {"Accept-Encoding", "gzip"}};
  const auto response = http_call(proxy.url(), request);

  EXPECT_THAT(statuses(response), ElementsAre("404", "201", "429", "201"));
  EXPECT_EQ(json_at(response.body, {"errors"}), "true");
  EXPECT_THAT(statuses(http_call(proxy.url(), bulk(index, {"b"}))), ElementsAre("429"));
  EXPECT_THAT(server.documents(index), ElementsAre(Key("a"), Key("c")));
}

TEST_F(RealServer, GetsTheWriteWhoseReplyIsDroppedButNotTheClosedOne) {
  proxy.set_script(always(fault::DropReply{}));
  EXPECT_THROW(http_call(proxy.url(), bulk(index, {"dropped"})), std::runtime_error);
  proxy.set_script(always(fault::Close{}));
  EXPECT_THROW(http_call(proxy.url(), bulk(index, {"closed"})), std::runtime_error);
  EXPECT_THAT(server.documents(index), ElementsAre(Key("dropped")));
}

TEST_F(RealServer, GetsALateRequestAfterItsSuccessor) {
  proxy.set_script(always(fault::Late{}));
  EXPECT_THROW(http_call(proxy.url(), bulk(index, {"a"}, R"({"v":1})")), std::runtime_error);
  EXPECT_THAT(server.documents(index), IsEmpty());
  proxy.set_script(always(fault::Delay{.before = 1ms, .after = 1ms}));
  EXPECT_EQ(http_call(proxy.url(), bulk(index, {"a"}, R"({"v":2})")).status, 200);
  proxy.release();
  EXPECT_EQ(server.documents(index).at("a"), R"({"v":1})");
}

}  // namespace
}  // namespace freshet::testing
