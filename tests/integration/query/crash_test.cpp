// Percolate and lookup in a process that is killed again and again.

#include <algorithm>
#include <csignal>
#include <format>
#include <random>
#include <ranges>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <freshet/operators/elasticsearch/es_percolator.hpp>
#include <freshet/tests/support/child_process.hpp>
#include <freshet/tests/support/fault_proxy.hpp>
#include <freshet/tests/support/search_server.hpp>
#include <freshet/tests/support/temp_dir.hpp>

namespace freshet::testing {
namespace {

TEST(Enrichment, StoresEachRecordOnceThroughKillsAndChangesOfParallelism) {
  SearchServer server;
  const std::string queries = server.unique_name();
  const std::string customers = server.create_index();
  const std::string index = server.create_index();
  EsPercolator percolator{EsConfig{server.url()}, queries};
  percolator.create(R"({"n":{"type":"long"}})");
  percolator.add("early", R"({"range":{"n":{"lt":400}}})");
  server.must("PUT", std::format("/{}/_doc/{}", customers, percent_encode("é/1")), R"({"x":1.10})");

  std::string records;
  std::vector<std::string> expected;
  for (int n = 0; n < 1000; ++n) {
    records += std::format(R"({{"n":{},"customer":"é/{}"}})", n, n % 3) + '\n';
    expected.push_back(std::format(R"({{"n":{},"customer":{},"alerts":[{}]}})", n,
                                   n % 3 == 1 ? R"({"x":1.10})" : "null",
                                   n < 400 ? R"("early")" : ""));
  }
  TempDir folder;
  const std::string file = folder.write("records.ndjson", records);
  FaultProxy proxy{server.url()};
  const auto start = [&](const char* tasks) {
    return ChildProcess{{ENRICH_PROGRAM, proxy.url(), file, queries, customers, index, tasks,
                         "--state-dir", folder / "state"}};
  };

  std::minstd_rand random{1};
  for (const char* const tasks : {"1", "5", "2"}) {
    // The process gets no further than this request, so it is killed before it can finish.
    const std::size_t last = proxy.request_count() + 25 + (random() % 20);
    proxy.set_script([n = proxy.request_count(), last](const HttpRequest&) mutable -> Fault {
      return ++n < last ? Fault{fault::Pass{}} : Fault{fault::Swallow{}};
    });
    ChildProcess process = start(tasks);
    ASSERT_TRUE(eventually([&] { return proxy.request_count() >= last; })) << process.err();
    process.signal(SIGKILL);
    EXPECT_EQ(process.wait().status, 128 + SIGKILL);
  }
  proxy.set_script([](const HttpRequest&) -> Fault { return fault::Pass{}; });
  const ProcessResult result = start("2").wait();
  EXPECT_EQ(result.status, 0) << result.err;

  auto stored = server.documents(index) | std::views::values | std::ranges::to<std::vector>();
  std::ranges::sort(stored);
  std::ranges::sort(expected);
  EXPECT_EQ(stored, expected);
}

}  // namespace
}  // namespace freshet::testing
