#include <sstream>

#include <gmock/gmock.h>

#include <freshet/tests/support/child_process.hpp>
#include <freshet/tests/support/search_server.hpp>
#include <freshet/tests/support/temp_dir.hpp>

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

const std::filesystem::path programs = PROGRAMS;
const std::filesystem::path examples = EXAMPLES;

TEST(Examples, WordCountCountsEachWord) {
  const TempDir state;
  const ProcessResult result =
      run_process({programs / "word_count", "--state-dir", state.path()}, "to be or\n\nnot  to be");
  std::vector<std::string> lines;
  std::istringstream out{result.out};
  for (std::string line; std::getline(out, line);) lines.push_back(line);
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(lines, UnorderedElementsAre("2 to", "2 be", "1 or", "1 not"));
}

TEST(Examples, CustomMapperFilesOrdersByYear) {
  const TempDir state;
  SearchServer server;
  const std::string prefix = server.unique_name();
  const ProcessResult result =
      run_process({programs / "custom_mapper", server.url(), prefix,
                   examples / "custom_mapper/orders.ndjson", "--state-dir", state.path()});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(server.documents(prefix + "-2025"), ElementsAre(Pair("1", HasSubstr("shipped"))));
  EXPECT_THAT(server.documents(prefix + "-2026"), ElementsAre(Key("2")));
}

TEST(Examples, TheReadmesProgramIndexesAFile) {
  TempDir dir;
  SearchServer server;
  const std::string index = server.unique_name();
  const auto file = dir.write("orders.csv", "no,item\n1,kettle\n2,\n");
  const ProcessResult result = run_process(
      {programs / "readme_program", file, server.url(), index, "--state-dir", dir.path()});
  EXPECT_EQ(result.status, 3) << result.err;
  EXPECT_THAT(result.err, HasSubstr("read 2, indexed 1, dead letters 1"));
  EXPECT_THAT(server.documents(index), ElementsAre(Pair("1", R"({"no":"1","item":"kettle"})")));
}

}  // namespace
}  // namespace freshet::testing
