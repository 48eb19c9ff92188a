// What a pipeline file may say, and what is said about its mistakes. It needs no server.

#include <chrono>
#include <cstdlib>
#include <format>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/cli/pipeline/assembly.hpp>
#include <freshet/cli/pipeline/variables.hpp>
#include <freshet/tests/support/temp_dir.hpp>

namespace freshet::cli {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;

/// Three lines.
constexpr std::string_view minimal = R"(name: test
source: {type: file, path: in.ndjson}
sink: {type: index, index: out}
)";

class PipelineReadingTest : public ::testing::Test {
 protected:
  Pipeline read(std::string_view text) {
    Pipeline pipeline = Pipeline::read(folder.write("p.yaml", text), Registry::standard());
    std::ignore = assemble(pipeline, {});
    return pipeline;
  }
  Pipeline read_with(std::string_view more) { return read(std::format("{}{}", minimal, more)); }

  std::string refusal(std::string_view text) {
    try {
      read(text);
    } catch (const ConfigError& error) {
      return error.what();
    }
    return "accepted";
  }
  std::string refusal_with(std::string_view more) {
    return refusal(std::format("{}{}", minimal, more));
  }
  std::string refusal_of_steps(std::string_view steps) {
    return refusal(std::format("name: test\nsource: {{type: file, path: in.ndjson}}\n{}", steps));
  }

  static auto says(int line, const char* cause) {
    return AllOf(HasSubstr(std::format("p.yaml:{}: ", line)), HasSubstr(cause));
  }

  testing::TempDir folder;
};

TEST_F(PipelineReadingTest, ReadsYamlAsPeopleTypeIt) {
  const Pipeline pipeline = read(
      "\xEF\xBB\xBF---\r\n# a comment\r\nname: 2024\r\nparallelism: \"3\"\r\n"
      "elasticsearch:\r\n  nodes: http://es:9201\r\n  sniff: yes\r\n  gzip: True\r\n  timeout: "
      "1.5m\r\n"
      "  connect_timeout: 250 ms\r\n  max_reply_size: 2MB\r\n  headers: {X-Team: search}\r\n"
      "source:\r\n  type: file\r\n  path: a.csv\r\n  types: {n: integer}\r\n  append: off\r\n"
      "transforms:\r\n- &first {type: lookup, index: a, id_field: k, into: x}\r\n"
      "- {<<: *first, into: y}\r\nsink: {type: index, index: out}\r\n---\r\n");
  EXPECT_EQ(pipeline.name, "2024");
  EXPECT_EQ(pipeline.parallelism, 3U);
  EXPECT_EQ(pipeline.cluster.display(), "http://es:9201");
  const EsOptions& options = pipeline.cluster.options;
  EXPECT_TRUE(options.sniff && options.http.gzip);
  EXPECT_EQ(options.request_timeout, 90s);
  EXPECT_EQ(options.http.connect_timeout, 250ms);
  EXPECT_EQ(options.http.max_reply_bytes, 2U << 20U);
  EXPECT_EQ(options.http.headers.at(0).second.reveal(), "search");
  EXPECT_EQ(pipeline.transforms.at(1).step->effects().writes, std::vector<std::string>{"y"});
}

TEST_F(PipelineReadingTest, AMistakeGetsItsLineAndTheNearestSpelling) {
  EXPECT_THAT(refusal_with("paralelism: 2"), says(4, R"(did you mean "parallelism"?)"));
  EXPECT_THAT(refusal_with("schedule: */5 * * * *"), says(4, "in quotes"));
  EXPECT_THAT(refusal_with("parallelism: many"), says(4, "whole number from 1 to 256"));
  EXPECT_THAT(refusal_with("parallelism: [1]"), says(4, "one value, not a list"));
  EXPECT_THAT(refusal_with("parallelism:\n"), says(4, "no value"));
  EXPECT_THAT(refusal_with("elasticsearch:\n  sniff: maybe"), says(5, "true or false"));
  EXPECT_THAT(refusal_with("elasticsearch:\n  connect_timeout: 5"), says(5, "with its unit"));
  EXPECT_THAT(refusal_with("elasticsearch:\n  url: x"), says(5, "nodes"));
  EXPECT_THAT(refusal_with("elasticsearch:\n  nodes: []"), says(5, "empty"));
  EXPECT_THAT(refusal_with("transforms:\n- type: lokup"), says(5, R"(did you mean "lookup"?)"));
  EXPECT_THAT(refusal_with("transforms:\n- tpye: lookup"), says(5, R"(did you mean "type")"));
  EXPECT_THAT(refusal_with("transforms:\n- {type: lookup, index: a, into: b}"),
              says(5, R"(needs the key "id_field")"));
  EXPECT_THAT(refusal_of_steps(""), says(1, R"(needs the key "sink")"));
  EXPECT_THAT(refusal_of_steps("sink:\n  type: index\n  idField: a"), says(5, R"("id_field"?)"));
  EXPECT_THAT(refusal_of_steps("sink:\n  type: index\n  index: Big"), says(5, "lower case"));
  EXPECT_THAT(refusal_of_steps("sink: {type: index, index: a, action: upsert}"),
              says(3, "add id_field"));
  EXPECT_THAT(refusal_of_steps("sink:\n  type: aggregate\n  index: a\n  group_by: b\n  sum: c, d"),
              says(7, "[a, b]"));
}

TEST_F(PipelineReadingTest, RefusesYamlThatWouldMisleadOrNeverEnd) {
  EXPECT_THAT(refusal_with("name: again"), says(4, "twice, first on line 1"));
  EXPECT_THAT(refusal_with("elasticsearch:\n\tsniff: true"), says(5, "tab"));
  EXPECT_THAT(refusal_with("elasticsearch:\n  gzip: true\n  \tsniff: true"), says(6, "tab"));
  EXPECT_THAT(refusal_with("---\nname: next"), says(5, "second document"));
  EXPECT_THAT(refusal_with("elasticsearch:\n  nodes: [${URL}]"), says(5, "needs quotes"));
  EXPECT_THAT(refusal_with("a: &a [*a]"), says(4, "inside the value"));
  EXPECT_THAT(refusal_with("a: " + std::string(100'000, '[')), HasSubstr("p.yaml:4: "));
  EXPECT_THAT(refusal_with("a: caf\xE9"), says(4, "UTF-8"));
  EXPECT_THAT(refusal("# mine\rname: a\r"), says(1, "CR alone"));
  EXPECT_THAT(refusal("name:\u00A0a\nsource:\n  type: file"), says(2, "no-break space"));
  EXPECT_THAT(refusal(","), HasSubstr("p.yaml:1: "));
  EXPECT_THAT(refusal(""), says(1, "key: value"));
  EXPECT_THAT(refusal_with(std::string(max_yaml_bytes, '#')), HasSubstr("1 MiB"));
  std::string laughs = "a0: &a0 [x, x]\n";
  for (int level = 1; level < 60; ++level) {
    laughs += std::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  }
  EXPECT_THAT(refusal_with(laughs), HasSubstr("too many values"));
}

TEST_F(PipelineReadingTest, AVariableIsTextWhateverItHolds) {
  const std::string value = "a\nparallelism: 9 # ${OTHER} [";
  ::setenv("PIPELINE_TEST_VALUE", value.c_str(), 1);
  const Pipeline pipeline = read_with("elasticsearch:\n  cluster_name: ${PIPELINE_TEST_VALUE}");
  EXPECT_EQ(pipeline.cluster.cluster_name(), value);
  EXPECT_EQ(pipeline.parallelism, 1U);
  EXPECT_EQ(expand_variables("$5 $${KEPT} ${PIPELINE_TEST_UNSET:-else}"), "$5 ${KEPT} else");
  EXPECT_THAT(refusal_with("parallelism: ${PIPELINE_TEST_VALEU}"),
              says(4, "did you mean PIPELINE_TEST_VALUE?"));
  EXPECT_THAT(refusal_with("parallelism: ${UNCLOSED"), says(4, "$${"));
}

TEST_F(PipelineReadingTest, ErrorsQuoteNoSecret) {
  ::setenv("PIPELINE_TEST_SECRET", "swordfish", 1);
  for (const char* mistake :
       {"parallelism: ${PIPELINE_TEST_SECRET}", "elasticsearch:\n  pasword: swordfish",
        "elasticsearch:\n  password: swordfish", "elasticsearch: {user: me, password:swordfish}",
        "elasticsearch:\n  nodes: ftp://me:swordfish@es", "elasticsearch:\n  token: [swordfish"}) {
    EXPECT_THAT(refusal_with(mistake), AllOf(HasSubstr("p.yaml:"), Not(HasSubstr("swordfish"))));
  }
}

TEST_F(PipelineReadingTest, APathStartsAtTheFilesFolderUnlessAVariableBeginsIt) {
  ::setenv("PIPELINE_TEST_KEY", "key.pem", 1);
  const Pipeline pipeline =
      read_with("elasticsearch:\n  cert_file: cert.pem\n  key_file: ${PIPELINE_TEST_KEY}");
  EXPECT_EQ(pipeline.cluster.options.http.tls.certificate_file, folder / "cert.pem");
  EXPECT_EQ(pipeline.cluster.options.http.tls.key_file, "key.pem");
}

TEST_F(PipelineReadingTest, PinsEachStepToItsWorker) {
  const Topology topology = assemble(read(R"(name: test
source: {type: file, path: in.ndjson, worker: 1}
transforms: {type: lookup, index: users, id_field: user, into: who}
sink: {type: index, index: out, worker: 0})"),
                                     {});
  using Component = Topology::Component;
  EXPECT_THAT(topology.components, ::testing::ElementsAre(Field(&Component::worker, 1U),
                                                          Field(&Component::worker, std::nullopt),
                                                          Field(&Component::worker, 0U)));
}

TEST_F(PipelineReadingTest, AnAggregateRefusesFieldsThatDependOnAQuery) {
  const auto totals = [&](std::string_view keys) {
    return refusal_of_steps(std::format(R"(transforms:
- {{type: lookup, index: users, id_field: user, into: who}}
- {{type: percolate, index: rules, into: found.rules}}
sink: {{type: aggregate, index: totals, {}}})",
                                        keys));
  };
  EXPECT_THAT(totals("group_by: who.country"),
              says(4, R"("who.country" may depend on the lookup)"));
  EXPECT_THAT(totals("group_by: user, sum: who.credit"), says(4, "who.credit"));
  EXPECT_THAT(totals("group_by: found"), says(5, "percolate"));
  EXPECT_EQ(totals("group_by: whom, sum: found.n"), "accepted");
}

}  // namespace
}  // namespace freshet::cli
