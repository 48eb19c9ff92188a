#include <fstream>

#include <freshet/tests/cli/pipeline/pipeline_test.hpp>

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;

class IndexSink : public PipelineTest {
 protected:
  [[nodiscard]] std::string mapping_of(const std::string& name) const {
    return server.must("GET", "/" + name + "/_mapping");
  }
  static constexpr std::string_view with_mappings =
      "sink: {type: index, index: '${INDEX}', mappings: {properties: {n: {type: short}}}}\n";
};

TEST_F(IndexSink, CreatesAMissingIndexAsTheFileSaysAndLeavesAnExistingOneAlone) {
  write_pipeline(with_mappings, "path: '-'");
  ASSERT_THAT(freshet({"run", "pipeline.yaml", "--once"}, R"({"n":1})"), EndsWithStatus(0));
  EXPECT_THAT(mapping_of(index), HasSubstr("short"));

  index = make_index();
  ASSERT_THAT(freshet({"run", "pipeline.yaml", "--once"}, R"({"n":1})"), EndsWithStatus(0));
  EXPECT_THAT(mapping_of(index), Not(HasSubstr("short")));
  EXPECT_EQ(server.count(index), 1U);
}

TEST_F(IndexSink, AWrongMappingIsAMistakeWithTheServersReason) {
  folder.write("in.ndjson", R"({"n":1})");
  write_pipeline(
      "sink: {type: index, index: '${INDEX}', mappings: {properties: {n: {type: x}}}}\n");
  const ProcessResult result = run_once();
  EXPECT_THAT(result, EndsWithStatus(2));
  EXPECT_THAT(result.err, HasSubstr("mapper_parsing_exception"));
}

TEST_F(IndexSink, ANameTakesAFieldAndTheEventsOwnDay) {
  folder.write("in.ndjson", R"({"app":"Shop","at":"2024-02-29T23:30:00-01:00","n":1}
{"app":"shop","at":1709251200000,"n":2}
{"app":"mail","at":"2024-02-29","n":3}
{"app":"mail","at":"yesterday"}
{"app":"a,b","at":0}
{"at":0}
)");
  write_pipeline(R"(sink:
  type: index
  index: ${INDEX}-{app}-{at:%Y.%m.%d}
  mappings: {dynamic: false, properties: {n: {type: short}}}
)");
  const ProcessResult result = run_once();
  EXPECT_THAT(result, EndsWithStatus(3));
  EXPECT_THAT(letters_of(result), SizeIs(3));
  EXPECT_EQ(server.count(index + "-shop-2024.03.01"), 2U);
  EXPECT_EQ(server.count(index + "-mail-2024.02.29"), 1U);
  EXPECT_THAT(mapping_of(index + "-mail-2024.02.29"), HasSubstr("short"));
  EXPECT_EQ(count(run_once(), "read"), 0U);
}

TEST_F(IndexSink, ARecordCannotNameTheCheckpointsOrASystemIndex) {
  folder.write("in.ndjson", std::format("{{\"to\":\"{}\"}}\n{{\"to\":\".tasks\"}}\n", checkpoints));
  write_pipeline("sink: {type: index, index: '{to}'}\n");
  const ProcessResult result = run_once();
  EXPECT_EQ(count(result, "indexed"), 0U);
  EXPECT_THAT(letters_of(result), SizeIs(2));
}

TEST_F(IndexSink, AMalformedNameIsShownAtItsLine) {
  for (const char* name : {"a-{at", "a-{}", "A-{at}", "a-{at:yyyy}", "a-{at:%T}"}) {
    write_pipeline(std::format("sink: {{type: index, index: '{}'}}\n", name));
    const ProcessResult result = run_once();
    EXPECT_THAT(result, EndsWithStatus(2));
    EXPECT_THAT(result.err, HasSubstr("pipeline.yaml:7: index: ")) << name;
  }
}

TEST_F(IndexSink, ATemplateForTheNameStillAppliesBehindTheAlias) {
  server.must("PUT", "/_index_template/" + index,
              std::format(R"({{"index_patterns":["{}"],"template":{})", index,
                          R"({"mappings":{"properties":{"n":{"type":"byte"}}}}})"));
  folder.write("in.ndjson", R"({"id":1,"n":1})");
  write_pipeline(into_index);
  ASSERT_THAT(run_once(), EndsWithStatus(0));
  EXPECT_THAT(mapping_of(index), HasSubstr("byte"));
}

TEST_F(IndexSink, ATemplateForADataStreamGetsNoAlias) {
  server.must("PUT", "/_index_template/" + index,
              std::format(R"({{"index_patterns":["{}*"],"data_stream":{{}}}})", index));
  folder.write("in.ndjson", R"({"@timestamp":"2024-01-01"})");
  write_pipeline("sink: {type: index, index: '${INDEX}'}\n");
  ASSERT_THAT(run_once(), EndsWithStatus(0));
  EXPECT_THAT(server.call("GET", "/" + index).body, HasSubstr(".ds-" + index));
  EXPECT_EQ(server.count(index), 1U);
  EXPECT_THAT(freshet({"rebuild", "pipeline.yaml"}).err, HasSubstr("data stream"));
}

TEST_F(IndexSink, ADataStreamGetsARowThatGrewAfterItWasRead) {
  server.must("PUT", "/_index_template/" + index,
              std::format(R"({{"index_patterns":["{}*"],"data_stream":{{}}}})", index));
  write_pipeline("sink: {type: index, index: '${INDEX}'}\n", "path: in.csv, poll_period: 10ms");
  folder.write("in.csv", "@timestamp,word\n2024-01-01,one\n2024-01-02,tw");
  ASSERT_THAT(run_once(), EndsWithStatus(0));
  std::ofstream{folder / "in.csv", std::ios::app} << "o\n";
  ASSERT_THAT(run_once(), EndsWithStatus(0));
  EXPECT_THAT(sources(), ::testing::Contains(HasSubstr(R"("two")")));
}

TEST_F(IndexSink, APreviewPrintsDocumentsAndStoresNothing) {
  folder.write("in.ndjson", "{\"id\":1}\n{\"id\":2}\n{\"id\":3}\n");
  write_pipeline(into_index);
  const ProcessResult result = run_process(
      {FRESHET_COMMAND, "check", "pipeline.yaml", "--preview", "2"}, {}, with_variables());
  EXPECT_THAT(result, EndsWithStatus(0));
  EXPECT_EQ(result.out, "{\"id\":1}\n{\"id\":2}\n");
  EXPECT_EQ(server.call("GET", "/" + index).status, 404);
  EXPECT_EQ(server.call("GET", "/" + checkpoints).status, 404);
  EXPECT_FALSE(std::filesystem::exists(folder / "state"));
}

}  // namespace
}  // namespace freshet::testing
