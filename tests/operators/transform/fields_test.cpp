#include <format>
#include <map>

#include <freshet/operators/transform/convert_bolt.hpp>
#include <freshet/operators/transform/field_bolts.hpp>
#include <freshet/operators/transform/filter_bolt.hpp>
#include <freshet/operators/transform/unique_bolt.hpp>

#include "trial.hpp"

namespace freshet::testing {
namespace {

using ::testing::ElementsAreArray;
using Renamings = std::vector<Renaming>;

TEST(Transforms, PassDeletesAndTheOtherFieldsUntouched) {
  auto drop = trial<DropBolt>(Fields{"a"});
  const Json document = Json::parse(R"({"a":1,"b":2})");
  const Record write{document, "7", "upsert", 12, "index", "type"};
  const Record bare_delete{.id = "7", .action = "delete", .version = 13};
  for (const Record& record : {write, bare_delete, bare_delete.with_source(document)}) {
    drop.feed(record.values());
  }
  EXPECT_THAT(drop.emitted().at(0).tuple.values(),
              ElementsAreArray(write.with_source(Json::parse(R"({"b":2})")).values()));
  EXPECT_THAT(drop.emitted().at(1).tuple.values(), ElementsAreArray(bare_delete.values()));
  EXPECT_EQ(drop.emitted().at(2).tuple["source"], Value{document});
}

TEST(Transforms, TakeADocumentAsTextAndRefuseWhatIsNone) {
  BoltHarness drop{std::make_unique<DropBolt>(Fields{"a"}), {"source"}};
  drop.feed({"{\"a\": 1,\n\"b\": 2}"});
  EXPECT_EQ(drop.emitted().at(0).tuple["source"].as_json().text(), R"({"b":2})");
  EXPECT_EQ(drop.fate(drop.feed({"{"})), BoltHarness::Fate::rejected);
  EXPECT_EQ(drop.fate(drop.feed({Json::parse("[]")})), BoltHarness::Fate::rejected);
  EXPECT_THAT([] { BoltHarness(std::make_unique<DropBolt>(Fields{"a"}), {"line"}); },
              is_refused("emits [line]"));
}

TEST(Select, KeepsPathsThroughObjectsArraysAndDottedNames) {
  auto select = trial<SelectBolt>(Fields{"n", "user.name", "tags.id"});
  EXPECT_EQ(select(R"({"x":1,"user":{"pin":1,"name":"A"},"n":1.10,"user.name.first":"B","nn":2})"),
            R"({"user":{"name":"A"},"n":1.10,"user.name.first":"B"})");
  EXPECT_EQ(select(R"({"tags":["secret",{"id":1,"x":2},{"x":3}],"user":"secret"})"),
            R"({"tags":[{"id":1},{}]})");
  EXPECT_EQ(select(R"({"x":1})"), "{}");
}

TEST(Drop, RemovesEverySpellingOfAField) {
  auto drop = trial<DropBolt>(Fields{"pin", "user.pin"});
  EXPECT_EQ(
      drop(R"({"pin":1,"p\u0069n":2,"user.pin":3,"pin.old":4,"user":{"pin":5},"pins":1e400})"),
      R"({"user":{},"pins":1e400})");
  EXPECT_EQ(drop(R"({"user":[[{"a":"]","pin":1}],7,{"pin":2,"b":[]}]})"),
            R"({"user":[[{"a":"]"}],7,{"b":[]}]})");
  EXPECT_THAT([] { DropBolt{Fields{"a..b"}}; }, is_refused("is no field"));
}

TEST(Rename, MovesAllValuesAtOnce) {
  auto rename = trial<RenameBolt>(Renamings{{"a", "b"}, {"b", "a"}, {"x.y", "z.y"}});
  EXPECT_EQ(rename(R"({"a":1.0,"b":[],"c":{}})"), R"({"c":{},"b":1.0,"a":[]})");
  EXPECT_EQ(rename(R"({"x":{"y":null,"w":1},"z":null})"), R"({"x":{"w":1},"z":{"y":null}})");
  EXPECT_THAT(rename(R"({"x":{"y":1},"z":5})"), is_rejected(R"("z" is a number)"));
  EXPECT_EQ(trial<RenameBolt>(Renamings{{"a", "a.b"}})(R"({"a":1})"), R"({"a":{"b":1}})");
  EXPECT_EQ(trial<RenameBolt>(Renamings{{"a", "o.a"}, {"b", "o"}})(R"({"a":1,"b":{"c":2}})"),
            R"({"o":{"c":2,"a":1}})");
  EXPECT_THAT([] { RenameBolt({{"a", "c"}, {"b", "c"}}); }, is_refused("two fields"));
}

TEST(Rename, KeepsTheLimitOnNesting) {
  const std::string deepest =
      std::format(R"({{"a":{}{}}})", repeated("[", 999), repeated("]", 999));
  EXPECT_THAT(trial<RenameBolt>(Renamings{{"a", "b.c"}})(deepest), is_rejected("1000"));
}

TEST(Set, ReplacesInPlaceAndNestsNewPaths) {
  const Json values = Json::parse(R"({"a":[1.50],"geo.city.name":"Ås"})");
  EXPECT_EQ(trial<SetBolt>(values)(R"({"a":0,"geo":{ },"z":1})"),
            R"({"a":[1.50],"geo":{ "city":{"name":"Ås"}},"z":1})");
  EXPECT_EQ(
      trial<SetBolt>(values, SetOptions{.overwrite = false})(R"({"a":0,"geo.city.name":null})"),
      R"({"a":0,"geo.city.name":"Ås"})");
}

TEST(FieldTransforms, AgreeWithAModelInAnyLayout) {
  using Members = std::map<std::string, std::string>;
  const std::vector<std::string> values{"1.0",       R"("\\")", R"("\",\"a\":")",
                                        "[ 1, {} ]", "null",    R"({"a":{"b":"}"}})"};
  const auto members_of = [](const std::string& text) {
    Members members;
    for (const Json json = Json::parse(text); const auto& [name, value] : json.view().members()) {
      members.emplace(name, value.text());
    }
    return members;
  };
  auto select = trial<SelectBolt>(Fields{"a", "c\""});
  auto drop = trial<DropBolt>(Fields{"a", "c\""});
  auto rename = trial<RenameBolt>(Renamings{{"a", "x"}, {"c\"", "y"}});
  std::mt19937 random{1};
  for (int round = 0; round < 500; ++round) {
    const auto space = [&] { return jumble(random, {" ", "\t"}, 2); };
    std::vector<std::string> names{"a", "b", "c\"", "d\\"};
    std::ranges::shuffle(names, random);
    names.resize(random() % 5);
    Members named;
    Members others;
    std::string text;
    for (const std::string& name : names) {
      const std::string& value = values[random() % values.size()];
      (name == "a" || name == "c\"" ? named : others)[name] = value;
      text += std::format("{}{}{:?}{}:{}{}{}", text.empty() ? "" : ",", space(), name, space(),
                          space(), value, space());
    }
    text = std::format("{{{}{}}}", text, space());
    ASSERT_EQ(members_of(select(text)), named) << text;
    ASSERT_EQ(members_of(drop(text)), others) << text;
    for (const auto& [name, value] : named) others[name == "a" ? "x" : "y"] = value;
    ASSERT_EQ(members_of(rename(text)), others) << text;
  }
}

TEST(Convert, ChangesTypesWithoutLosingADigit) {
  auto convert = trial<ConvertBolt>(
      ConvertOptions{.types = parse_column_types("i:integer,n:number,t:text,b:boolean,o.d:date")});
  EXPECT_EQ(convert(R"({"i":[" 12345678901234567890123",2.0,"",null],"n":["7",1e2],"x":"1"})"),
            R"({"i":[12345678901234567890123,2,null,null],"n":[7.0,1e2],"x":"1"})");
  EXPECT_EQ(convert(R"({"t":[1.10,true," \u0061"],"b":["Yes",0,false],"o":[{"d":"2024/02/29"}]})"),
            R"({"t":["1.10","true"," \u0061"],"b":[true,false,false],"o":[{"d":"2024-02-29"}]})");
  EXPECT_THAT(convert(R"({"i":2.5})"), is_rejected(R"(2.5 in "i" is not a whole number)"));
  EXPECT_THAT(convert(R"({"o.d":"1/2/2024"})"), is_rejected("give a date_format such as"));
  EXPECT_THAT(convert(R"({"t":{}})"), is_rejected("is an object"));
}

TEST(Convert, AppliesTheLocaleToTextOnly) {
  auto convert = trial<ConvertBolt>(
      ConvertOptions{.types = parse_column_types("n:number,i:integer,d:date"), .locale = "de-DE"});
  EXPECT_EQ(convert(R"({"n":"1.234,5","i":[1.000,"1.000"],"d":"31.01.2024"})"),
            R"({"n":1234.5,"i":[1,1000],"d":"2024-01-31"})");
}

TEST(Convert, ReadsTimesSinceTheEpoch) {
  auto convert = trial<ConvertBolt>(
      ConvertOptions{.types = {{"t", ColumnType::date}}, .date_format = "epoch_second"});
  EXPECT_EQ(convert(R"({"t":[1706697000,"0.25"]})"),
            R"({"t":["2024-01-31T10:30:00.000Z","1970-01-01T00:00:00.250Z"]})");
  EXPECT_THAT(convert(R"({"t":1706697000000})"), is_rejected("is not a time in epoch_second"));
}

TEST(Unique, KeepsTheFirstOfEqualValues) {
  auto unique = trial<UniqueBolt>(UniqueOptions{.fields = {"a", "o.a"}});
  EXPECT_EQ(unique(R"({"a":[1.0,"1",1,10e-1,"a","\u0061",[],{},null,[],-0,0,null],"b":[1,1]})"),
            R"({"a":[1.0,"1","a",[],{},null,-0],"b":[1,1]})");
  EXPECT_EQ(unique(R"({"a":[9007199254740993,9007199254740992,[1,2],[2,1],[1, 2]]})"),
            R"({"a":[9007199254740993,9007199254740992,[1,2],[2,1]]})");
  EXPECT_EQ(unique(R"({"o":[{"a":[{"x":1,"y":2},{"y":2,"x":1}]},{"a":"aa"},{"a":[ ]}]})"),
            R"({"o":[{"a":[{"x":1,"y":2}]},{"a":"aa"},{"a":[ ]}]})");
  EXPECT_EQ(trial<UniqueBolt>(UniqueOptions{.fields = {"a"}, .by = "id"})(
                R"({"a":[{"id":1,"n":1},{"n":2},1,{"id":1,"n":3},{"n":4}]})"),
            R"({"a":[{"id":1,"n":1},{"n":2},1,{"n":4}]})");
}

TEST(Filter, JudgesByValue) {
  const Json document = Json::parse(
      R"({"n":9007199254740993,"x":-0.50,"s":"caf\u00e9 7","ok":true,"none":null,"e":[],)"
      R"("tags":["red","blue"],"items":[{"q":1},{"q":5}],"first name":"A","order":1})");
  for (const char* const text : {"n > 9007199254740992",
                                 "x == -5e-1",
                                 "x < -0.05 and x >= -0.5",
                                 "s == 'café 7'",
                                 R"(s contains "\u00e9")",
                                 R"(s matches '\d$')",
                                 "s < 'd'",
                                 "ok == true",
                                 "none == null",
                                 "missing == null",
                                 "missing != 1",
                                 "tags == 'blue'",
                                 "tags contains 'red'",
                                 "items.q > 4",
                                 "order in [3, '1', 1]",
                                 "order not in [2]",
                                 "not e exists",
                                 "`first name` exists",
                                 "ok == true or n < 0 and n < 0",
                                 "not (n<0 or x>0)"}) {
    EXPECT_TRUE(parse_condition(text)(document)) << text;
  }
  for (const char* const text :
       {"n == 9007199254740992", "x > 0", "missing < 1", "missing >= 1", "none exists", "n == null",
        "tags contains 're'", "tags != 'red'", "missing matches ''", "items.q > 5",
        "(ok == true or n < 0) and n < 0"}) {
    EXPECT_FALSE(parse_condition(text)(document)) << text;
  }
}

TEST(Filter, SaysWhereAConditionIsWrong) {
  EXPECT_THAT([] { parse_condition("a = 1"); }, is_refused("at: = 1"));
  EXPECT_THAT([] { parse_condition("a == red"); }, is_refused("at: red"));
  EXPECT_THAT([] { parse_condition("a == 1 && b == 2"); }, is_refused(R"("and")"));
  EXPECT_THAT([] { parse_condition("a == \"x\\"); }, is_refused("a number"));
  EXPECT_THAT([] { parse_condition("(a exists"); }, is_refused("but ends"));
  EXPECT_THAT([] { parse_condition(repeated("(", 100'000)); }, is_refused("deep"));
}

TEST(Filter, RejectsAValueOfAnotherTypeInsteadOfDroppingIt) {
  EXPECT_THAT(trial<FilterBolt>("status == 404")(R"({"status":"404"})"), is_rejected("convert"));
}

TEST(Filter, CountsADropOnceThroughAReplay) {
  auto filter = trial<FilterBolt>("n > 1");
  for (int epoch = 0; epoch < 2; ++epoch) {
    EXPECT_EQ(filter(R"({"n":1})"), "");
    EXPECT_EQ(filter(R"({"n":2})"), R"({"n":2})");
    filter.rewind();
  }
  EXPECT_EQ(filter.counter("skipped"), 1);
}

TEST(Filter, TurnsADropIntoADeleteWhenAsked) {
  auto filter = trial<FilterBolt>([](JsonView) { return false; }, Dropped::deleted);
  filter(R"({"n":1})", "7");
  EXPECT_EQ(filter.emitted().at(0).tuple["action"], Value{"delete"});
  EXPECT_EQ(filter.emitted().at(0).tuple["id"], Value{"7"});
  EXPECT_EQ(filter.counter("skipped"), 0);
}

}  // namespace
}  // namespace freshet::testing
