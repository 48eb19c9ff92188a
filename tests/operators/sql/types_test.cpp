#include <format>

#include <gmock/gmock.h>

#include <freshet/tests/operators/sql/test_database.hpp>

namespace freshet::sql {
namespace {

using ::testing::ElementsAre;

struct Sample {
  std::string type;
  std::string literal;
  std::string json;
  bool comparable = true;
};

std::vector<Sample> samples(Dialect dialect) {
  std::vector<Sample> all{
      {"bigint", "-9223372036854775807", "-9223372036854775807"},
      {"double precision", "0.30000000000000004", "0.30000000000000004"},
      {"double precision", "2", "2.0"},
      {"text", "'é\"😀\n'", R"("é\"😀\n")"},
      {"text", "''", R"("")"},
      {"text", "null", "null", false},
      {"text", std::format("'{:x>5000}'", ""), std::format("\"{:x>5000}\"", "")},
      {"json", "'{\"a\":\n[1.10, 12345678901234567890123]}'",
       R"({"a":[1.10,12345678901234567890123]})", false},
      {"date", "'2024-02-29'", R"("2024-02-29")"}};
  const auto add = [&all](std::initializer_list<Sample> more) { all.append_range(more); };
  if (dialect == Dialect::sqlite) {
    add({{"blob", "x'00ff'", R"("AP8=")"},
         {"blob", "x''", R"("")"},
         {"boolean", "1", "true"},
         {"json", "'not json'", R"("not json")"},
         {"integer", "'text'", R"("text")"},
         {"real", "9e999", R"("Infinity")"},
         {"datetime", "'2024-11-03 01:30:00'", R"("2024-11-03 01:30:00")"}});
    return all;
  }
  // In the servers' zone, the first of these times happened twice and the second never.
  const std::string local = dialect == Dialect::mysql ? "datetime(6)" : "timestamp";
  add({{"decimal(36,18)", "1.000000000000000001", "1.000000000000000001"},
       {local, "'2024-11-03 01:30:00.00025'", R"("2024-11-03T01:30:00.00025")"},
       {local, "'2024-03-10 02:30:00'", R"("2024-03-10T02:30:00")"},
       {"time", "'01:02:03'", R"("01:02:03")"},
       {"uuid", "'123e4567-e89b-12d3-a456-426614174000'",
        R"("123e4567-e89b-12d3-a456-426614174000")"}});
  if (dialect == Dialect::mysql) {
    add({{"bigint unsigned", "18446744073709551615", "18446744073709551615"},
         {"bigint unsigned", "9223372036854775808", "9223372036854775808"},
         {"int(5) zerofill", "42", "42"},
         {"decimal(6,2) zerofill", "0.5", "0.50"},
         {"float", "0.1", "0.1", false},
         {"bit(10)", "b'1000000001'", "513"},
         {"year", "2024", "2024"},
         {"enum('a','b')", "'b'", R"("b")"},
         {"varbinary(4)", "x'00ff'", R"("AP8=")"},
         {"text character set latin1", "'é'", R"("é")"},
         {"datetime", "'0000-00-00 00:00:00'", "null", false},
         {"timestamp(6)", "from_unixtime(1730615400.000001)",
          R"("2024-11-03T06:30:00.000001+00:00")"}});
    return all;
  }
  add({{"boolean", "false", "false"},
       {"real", "0.1", "0.1"},
       {"numeric", "'NaN'", R"("NaN")"},
       {"bytea", R"('\x00ff')", R"("AP8=")"},
       {"inet", "'192.0.2.0/24'", R"("192.0.2.0/24")"},
       {"interval", "'36 hours'", R"("36:00:00")"},
       {"jsonb", R"('{"a": null}')", R"({"a": null})"},
       {"timestamptz", "'2024-11-03 01:30:00.000001-05'", R"("2024-11-03T06:30:00.000001+00:00")"},
       {"timestamptz", "'2024-11-03 01:30:00-06'", R"("2024-11-03T07:30:00+00:00")"},
       {"timestamptz", "'infinity'", R"("infinity")"},
       {"int[]", "'[0:1][1:2]={{1,NULL},{3,4}}'", "[[1,null],[3,4]]", false},
       {"text[]", R"(array['NULL', '', 'a,"b"\}', null])", R"(["NULL","","a,\"b\"\\}",null])",
        false},
       {"jsonb[]", R"(array['{"a": 1}'::jsonb])", R"([{"a": 1}])", false},
       {"timestamptz[]", "array['2024-01-01 01:00+01'::timestamptz]",
        R"(["2024-01-01T00:00:00+00:00"])", false},
       {"int[]", "'{}'", "[]", false}});
  return all;
}

using TypesTest = testing::DatabaseTest;
INSTANTIATE_TEST_SUITE_P(On, TypesTest, testing::all_databases(),
                         ::testing::PrintToStringParamName());

TEST_P(TypesTest, EachValueReachesJsonExactlyAndFindsItselfWhenBound) {
  for (const Sample& sample : samples(GetParam())) {
    SCOPED_TRACE(sample.type + " " + sample.literal.substr(0, 80));
    database.run(std::format("create temporary table t (v {}); insert into t values ({})",
                             sample.type, sample.literal));
    const std::string document = std::format(R"({{"v":{}}})", sample.json);
    EXPECT_THAT(database.rows("select v from t"), ElementsAre(document));
    EXPECT_THAT(database.rows("select * from (select v from t) q"), ElementsAre(document));
    if (sample.comparable) {
      const Datum value =
          Datum::of(database.connection().query("select v from t")->next()->front());
      EXPECT_THAT(database.rows("select v from t where v = :v",
                                Parameters{}.set("v", Datum::restore(value.stored()))),
                  ElementsAre(document));
      EXPECT_EQ(Datum::parse(value.type, value.display()), value);
    }
    database.run("drop table t");
  }
}

TEST_P(TypesTest, ValuesOfGrowingSizeArriveWhole) {
  database.run("create table t (n int, v text, w text)");
  std::vector<std::string> expected;
  for (const std::size_t size : {1U, 63U, 64U, 65U, 129U, 4000U, 2U, 60000U}) {
    const std::string text(size, static_cast<char>('a' + expected.size()));
    database.run(std::format("insert into t values ({}, :v, :v)", expected.size()),
                 Parameters{}.set("v", Datum::of(text)));
    expected.push_back(std::format(R"({{"v":"{0}","w":"{0}"}})", text));
  }
  EXPECT_EQ(database.rows("select v, w from t order by n"), expected);
}

TEST(RowWriterTest, TextThatIsNotUtf8CostsOnlyItsOwnRow) {
  const RowWriter writer{{{"id", Type::integer}, {"name", Type::text}}};
  std::string out = "before";
  EXPECT_THAT(
      [&] {
        writer.append(out, std::to_array<Cell>({{Type::integer, "1"}, {Type::text, "\xff"}}));
      },
      ::testing::ThrowsMessage<BadRecord>(::testing::HasSubstr("name")));
  EXPECT_EQ(out, "before");
}

TEST(RowWriterTest, WritesDecimalsAsTextIfAsked) {
  std::string out;
  RowWriter{{{"price", Type::decimal}}, true}.append(
      out, std::to_array<Cell>({{Type::decimal, "1.10"}}));
  EXPECT_EQ(out, R"({"price":"1.10"})");
}

TEST(RowWriterTest, RefusesTwoColumnsOfOneName) {
  EXPECT_THROW((RowWriter{{{"id"}, {"id"}}}), ConfigError);
}

TEST(DatumTest, ReadsTextAsItsColumnWould) {
  const auto read = [](Type type, std::string_view text) {
    return Datum::parse(type, text).value_or(Datum::of("nothing")).text;
  };
  EXPECT_EQ(read(Type::integer, "-007.00"), "-7");
  EXPECT_EQ(read(Type::integer, "7 or 1=1"), "nothing");
  EXPECT_EQ(read(Type::integer, "7.5"), "nothing");
  EXPECT_EQ(read(Type::boolean, "1"), "true");
  EXPECT_EQ(read(Type::instant, "2024-01-01T01:30:00.50+02:00"), "2023-12-31T23:30:00.5+00:00");
  EXPECT_EQ(read(Type::local_time, "2024-01-01T01:30:00Z"), "2024-01-01T01:30:00");
  EXPECT_EQ(read(Type::local_time, "2023-02-31T01:30:00"), "2023-02-31T01:30:00");
}

}  // namespace
}  // namespace freshet::sql
