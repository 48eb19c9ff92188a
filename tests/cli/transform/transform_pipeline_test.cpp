#include <freshet/tests/cli/pipeline/pipeline_test.hpp>

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Pair;
using ::testing::SizeIs;

class Transforms : public PipelineTest {
 protected:
  ProcessResult run(std::string_view transforms, std::string_view records,
                    std::string_view sink = into_index,
                    std::string_view source = "path: in.ndjson") {
    folder.write("in.ndjson", records);
    write_pipeline(std::format("transforms:\n{}\n{}", transforms, sink), source);
    return run_once();
  }
};

TEST_F(Transforms, EachTypeDoesItsPartAndEveryRecordIsAccountedFor) {
  const ProcessResult result = run(
      R"(
  - {type: filter, drop: draft == true}
  - {type: rename, fields: {sku: id}}
  - {type: convert, types: {price: number}, locale: de-DE}
  - {type: strip_html, fields: [body]}
  - {type: unique, fields: tags}
  - {type: regex, field: id, pattern: '^(?<line>[a-z]+)\${0,1}-\d{1,3}$', into: code}
  - {type: set, fields: {origin.shop: '${SHOP:-7}', stock: 0}}
  - type: lua
    params: {unit: '${UNIT:-EUR}'}
    script: |
      record.label = "${price} " .. params.unit
  - {type: drop, fields: [code.line]}
  - {type: select, fields: [id, price, body, tags, code, origin, stock, label, weight]})",
      R"({"sku":"a-1","price":"1.234,50","body":"<p>x &amp; y","tags":["b","a","b"],"weight":1.10,"pin":1}
{"sku":"a-2","draft":true}
{"sku":"a-3","price":"free"}
)");
  ASSERT_THAT(result, EndsWithStatus(3));
  EXPECT_THAT(
      server.documents(index),
      ElementsAre(
          Pair("a-1", R"({"price":1234.5,"body":"x & y","tags":["b","a"],"weight":1.10,"id":"a-1",)"
                      R"("code":{},"origin":{"shop":"7"},"stock":0,"label":"${price} EUR"})")));
  EXPECT_EQ(count(result, "read"), 3);
  for (const char* const name : {"indexed", "skipped", "dead_letters"}) {
    EXPECT_EQ(count(result, name), 1) << name;
  }
  EXPECT_THAT(letters_of(result),
              ElementsAre(AllOf(HasSubstr("in.ndjson:3"), HasSubstr("convert-3"))));
}

TEST_F(Transforms, ARepairedScriptTakesTheDeadLettersAgain) {
  folder.write("fix.lua", "record.n = record.n + 1");
  const ProcessResult failed = run("  - {type: lua, file: fix.lua}", R"({"id":1})");
  ASSERT_THAT(failed, EndsWithStatus(3));
  EXPECT_THAT(failed.err, HasSubstr("fix.lua:1:"));
  folder.write("fix.lua", "record.n = (record.n or 0) + 1");
  ASSERT_THAT(freshet({"retry", text(failed.out, "dead_letter_file")}), EndsWithStatus(0));
  EXPECT_THAT(sources(), ElementsAre(R"({"id":1,"n":1})"));
}

TEST_F(Transforms, PartsKeepTheirIdsWhenTheyAreSentAgain) {
  constexpr std::string_view split = "  - {type: lua, script: return record.items}";
  constexpr std::string_view order = R"({"id":7,"items":[{"id":1},{"id":1},{"id":1}]})";
  constexpr std::string_view sink = "sink: {type: index, index: '${INDEX}'}";
  ASSERT_THAT(run(split, order, sink), EndsWithStatus(0));
  server.must("DELETE", "/" + checkpoints);
  const ProcessResult again = run_once();
  EXPECT_EQ(count(again, "indexed"), 3);
  EXPECT_THAT(sources(), SizeIs(3));

  index = server.unique_name();
  ASSERT_THAT(run(split, order, sink, "path: in.ndjson, id_field: id"), EndsWithStatus(0));
  EXPECT_THAT(server.documents(index), ElementsAre(Key("7#1"), Key("7#2"), Key("7#3")));

  index = server.unique_name();
  EXPECT_THAT(letters_of(run(split, order)), ElementsAre(HasSubstr("two parts")));
}

TEST_F(Transforms, MayFeedAnExactAggregate) {
  ASSERT_THAT(run("  - {type: filter, keep: n > 1}\n"
                  "  - {type: lua, script: 'record.user = record.user:lower()'}",
                  "{\"user\":\"A\",\"n\":1}\n{\"user\":\"A\",\"n\":2}\n{\"user\":\"a\",\"n\":3}\n",
                  into_totals),
              EndsWithStatus(0));
  EXPECT_THAT(totals(), ElementsAre(Pair("a", "2 5")));
}

TEST_F(Transforms, AMistakeIsShownAtItsLine) {
  for (const auto& [transform, advice] :
       Documents{{"{type: filter}", R"(either "keep" or "drop")"},
                 {"{type: filter, keep: a = 1}", "at: = 1"},
                 {"{type: rename, fields: [a, b]}", "{sku: id}"},
                 {"{type: set, fields: a}", "with their values"},
                 {"{type: convert, types: {a: float}}", "is no type"},
                 {"{type: convert, types: {a: date}, date_format: '%Y'}", " date_format: "},
                 {"{type: regex, pattern: '(?<a>'}", "missing )"},
                 {"{type: lua, script: 'record.a ='}", "script:1:"},
                 {"{type: lua, file: none.lua}", "No such file"}}) {
    const ProcessResult result = run("  - " + transform, "");
    EXPECT_THAT(result, EndsWithStatus(2)) << transform;
    EXPECT_THAT(result.err, AllOf(HasSubstr("pipeline.yaml:8: "), HasSubstr(advice)));
  }
}

TEST_F(Transforms, TheAccessLogExampleGivesWhatItsReadmeShows) {
  options.environment["ES_URL"] = url;
  std::string pipeline = read_file(EXAMPLE "/pipeline.yaml");
  folder.write("pipeline.yaml",
               pipeline.insert(pipeline.find("  nodes"), "  checkpoint_index: ${CHECKPOINTS}\n"));
  folder.write("access.log", read_file(EXAMPLE "/access.log"));
  const ProcessResult result = run_once();
  ASSERT_THAT(result, EndsWithStatus(0));
  EXPECT_EQ(count(result, "skipped"), 1);
  EXPECT_THAT(sources(), SizeIs(3));
  EXPECT_THAT(sources(), Contains(::testing::AnyOfArray(lines_of(EXAMPLE "/README.md"))));
}

}  // namespace
}  // namespace freshet::testing
