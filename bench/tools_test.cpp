#include <gtest/gtest.h>

#include <freshet/tests/support/child_process.hpp>
#include <freshet/tests/support/http.hpp>
#include <freshet/tests/support/raw_json.hpp>
#include <freshet/tests/support/temp_dir.hpp>

namespace freshet::testing {
namespace {

class BenchTools : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(eventually([&] { return sink.out().ends_with('\n'); }));
    url = sink.out();
    url.pop_back();
  }

  [[nodiscard]] std::string received() const {
    return http_call(url, {.target = "/_received"}).body;
  }

  ChildProcess sink{{NULL_SINK}};
  std::string url;
  TempDir directory;
};

TEST_F(BenchTools, FloorDeliversEveryGeneratedDocument) {
  const auto documents = run_process({GENERATE_DOCUMENTS, "10000", "1"}).out;
  EXPECT_EQ(documents.size(), 10'000 * (262 + 1));
  EXPECT_TRUE(documents == run_process({GENERATE_DOCUMENTS, "10000", "1"}).out);

  EXPECT_EQ(run_process({FLOOR, directory.write("in", documents), url}).out,
            "{\"indexed\":10000}\n");
  EXPECT_EQ(json_at(received(), {"documents"}), "10000");
}

TEST_F(BenchTools, FloorValidatesPastTheId) {
  EXPECT_EQ(run_process({FLOOR, directory.write("in", "{\"id\":\"a\",\"b\":tru}\n"), url}).status,
            1);
}

TEST_F(BenchTools, NullSinkAnswersEachItemAndEndsWithItsInput) {
  HttpRequest bulk{.method = "POST",
                   .target = "/_bulk",
                   .body = "{\"delete\":{}}\n{\"index\":{}}\n{\"delete\":1}\n"};
  EXPECT_EQ(http_call(url, bulk).body,
            R"({"errors":false,"items":[{"delete":{"status":200}},{"index":{"status":201}}]})");
  bulk.body.pop_back();
  EXPECT_EQ(http_call(url, bulk).status, 400);
  EXPECT_EQ(received(), R"({"documents":1,"deletes":1,"bulks":1})");

  sink.close_input();
  EXPECT_EQ(sink.wait().status, 0);
}

}  // namespace
}  // namespace freshet::testing
