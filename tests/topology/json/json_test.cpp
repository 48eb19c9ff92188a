#include <freshet/topology/json/json.hpp>

#include <limits>
#include <random>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_checker.hpp>

namespace freshet {
namespace {

using ::testing::HasSubstr;

std::string error_of(std::string_view text) { return Json::try_parse(text).error_or("accepted"); }

std::string picked(std::string_view text, std::string_view path) {
  JsonChecker checker;
  const std::optional<JsonView> member = checker.check(text, path).value().member;
  return member ? std::string{member->text()} : "nothing";
}

TEST(JsonChecker, PassesTextOnOneLineWithoutCopyingIt) {
  const std::string text = " {\"a\" : [1.10, {}],\t\"b\":\"\\u00e9\"}\r\n";
  const CheckedJson checked = JsonChecker{}.check(text).value();
  EXPECT_EQ(checked.json.text().begin(), &text[1]);
  EXPECT_EQ(checked.json.text().size(), text.size() - 3);
  EXPECT_TRUE(checked.is_object());
}

TEST(JsonChecker, FreesTextOfLineBreaksAndKeepsItsTokens) {
  EXPECT_EQ(Json::parse("{\r\n  \"a b\": 1.10,\n  \"c\": \"x \\n y\"\n}").text(),
            R"({"a b":1.10,"c":"x \n y"})");
}

TEST(JsonChecker, AcceptsEveryValueThatTheGrammarAllows) {
  for (const std::string_view text :
       {"123456789012345678901234567890", "-0", "1E400", "[-1.5e-999999999999999999999]", "true",
        "null", R"("")", "[]", "{}", "[[],{}]", R"({"":{"":[]}})", R"("\ud83d")", R"("\\")",
        R"(["\\\"",0])"}) {
    EXPECT_EQ(error_of(text), "accepted") << text;
  }
}

TEST(JsonChecker, RefusesWhatTheGrammarDoesNot) {
  for (const std::string_view text : {"",
                                      " ",
                                      "01",
                                      "1.",
                                      ".5",
                                      "+1",
                                      "-",
                                      "1e",
                                      "0x1",
                                      "NaN",
                                      "tru",
                                      "truex",
                                      "[1,]",
                                      "[,1]",
                                      "[1 2]",
                                      "[1}",
                                      "[}",
                                      "{]",
                                      "[",
                                      "]",
                                      "{",
                                      R"({"a"})",
                                      R"({"a":})",
                                      R"({"a":1,})",
                                      "{a:1}",
                                      "{1:1}",
                                      "{}{}",
                                      "{},",
                                      R"(1"a")",
                                      R"("a"1)",
                                      R"("a""b")",
                                      "'a'",
                                      "/**/{}",
                                      "{}//",
                                      R"("\x")",
                                      R"("\u12")",
                                      R"("\u12g4")",
                                      "\"a\tb\"",
                                      "\"a",
                                      "[1\f]",
                                      "[\"\xc3\"]",
                                      "\"\xed\xa0\x80\"",
                                      "[\\]"}) {
    EXPECT_THAT(error_of(text), HasSubstr("invalid JSON")) << text;
  }
  EXPECT_THAT(error_of(std::string_view{"[1\0]", 4}), HasSubstr("invalid JSON"));
}

TEST(JsonChecker, SaysWhatIsWrongAndWhere) {
  EXPECT_EQ(error_of(R"({"a":1 "b":2})"),
            "invalid JSON: expected a comma or }, but found `\"b\":2}` at byte 8");
  EXPECT_THAT(error_of(R"({"a":)"), HasSubstr("expected a value, but found the end"));
  EXPECT_THAT(error_of("\xef\xbb\xbf{}"), HasSubstr("byte-order mark"));
  EXPECT_THAT(error_of("\"\xe9\""), HasSubstr("not UTF-8"));
}

TEST(JsonChecker, LimitsNesting) {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(error_of(nested(max_json_depth)), "accepted");
  EXPECT_THAT(error_of(nested(max_json_depth + 1)), HasSubstr("nested more than 1000"));
  EXPECT_THAT(error_of(nested(1'000'000)), HasSubstr("nested more than 1000"));
  // A huge text has its depth checked first, by other code.
  const std::string brackets(std::size_t{17} << 20U, '[');
  EXPECT_THAT(error_of(brackets + '"'), HasSubstr("nested more than 1000"));
  EXPECT_EQ(error_of(nested(max_json_depth).insert(max_json_depth, R"("\")" + brackets + '"')),
            "accepted");
}

TEST(JsonChecker, GoesOnAfterAHugeDocument) {
  JsonChecker checker;
  EXPECT_TRUE(checker.check("[\n\"" + std::string(3'000'000, 'x') + "\"]"));
  EXPECT_EQ(checker.check("[\n1]").value().json.text(), "[1]");
}

TEST(JsonChecker, PicksAMemberWithItsExactText) {
  EXPECT_EQ(picked(R"({"x":{"id":0},"id" : 1.10 })", "id"), "1.10");
  EXPECT_EQ(picked(R"({"id":12345678901234567890,"id":2})", "id"), "12345678901234567890");
  EXPECT_EQ(picked(R"({"\u0069d":1,"id":2})", "id"), "1");
  EXPECT_EQ(picked(R"({"id":{"a":[1]},"b":2})", "id"), R"({"a":[1]})");
  EXPECT_EQ(picked(R"({"id":[]})", "id"), "[]");
  EXPECT_EQ(picked("{\n\"id\": [1,\n2]}", "id"), "[1,2]");
  EXPECT_EQ(picked(R"({"\u0069d":"x"})", "id"), R"("x")");
  EXPECT_EQ(picked(R"({"a":{"b":{"c":7}}})", "a.b.c"), "7");
  EXPECT_EQ(picked(R"({"a":{"b":1},"a.b":2})", "a.b"), "2");
  EXPECT_EQ(picked(R"({"a":{"x":1},"a.b":{"c":3}})", "a.b.c"), "3");
  EXPECT_EQ(picked(R"({"idx":1,"i":2,"s":"\"id\":3","l":[{"id":4}]})", "id"), "nothing");
  EXPECT_EQ(picked(R"(["id",1])", "id"), "nothing");
}

TEST(JsonView, ReadsEachTypeAndRefusesTheOthers) {
  const Json json = Json::parse(
      R"({ "t": true, "i": -7, "r": 2.5e1, "s": "\"\\\/\n\u00e9\ud83d\ude00", "l": [ 1 , "]", [ ], null ], "big": 9223372036854775808, "half": "\ud83d" })");
  EXPECT_TRUE(json["t"].as_bool());
  EXPECT_EQ(json["i"].as_integer(), -7);
  EXPECT_EQ(json["r"].as_double(), 25.0);
  EXPECT_EQ(json["s"].as_text(), "\"\\/\né😀");
  ASSERT_EQ(json["l"].elements().size(), 4U);
  EXPECT_EQ(json["l"].elements()[2].text(), "[ ]");
  EXPECT_TRUE(json["l"].elements()[2].elements().empty());
  EXPECT_TRUE(json["l"].elements()[3].is_null());
  EXPECT_EQ(json.view().members().back().first, "half");
  EXPECT_THROW((void)json["r"].as_integer(), BadRecord);
  EXPECT_THROW((void)json["big"].as_integer(), BadRecord);
  EXPECT_THROW((void)json["i"].as_text(), BadRecord);
  EXPECT_THROW((void)json["half"].as_text(), BadRecord);
  EXPECT_THROW((void)json["missing"], BadRecord);
}

TEST(JsonObject, SetsAndRemovesMembersAndKeepsTheRest) {
  JsonObject object{Json::parse(R"({"a": 1.10, "b": 2, "c": 3})")};
  object.set("b", JsonArray{}.add(2.0).add(nullptr)).set("d.e", Bytes{"hi"}).remove("c");
  EXPECT_EQ(object.text(), R"({"a": 1.10,"b": [2.0,null],"d.e":"aGk="})");
  EXPECT_EQ(JsonObject{Json::parse("{ }")}.add("a", true).text(), R"({ "a":true})");
}

TEST(JsonObject, CanHoldACopyOfItself) {
  JsonObject object;
  object.add("a", 1).add("self", object);
  EXPECT_EQ(object.text(), R"({"a":1,"self":{"a":1}})");
}

TEST(JsonObject, StaysWholeWhenAValueIsRefused) {
  JsonObject object;
  object.add("a", 1);
  EXPECT_THROW(object.add("b", "\xff"), BadRecord);
  EXPECT_THROW(object.set("a", std::numeric_limits<double>::infinity()), BadRecord);
  EXPECT_EQ(object.text(), R"({"a":1})");
}

TEST(JsonBuilder, TextAndBytesComeBackAsTheyWent) {
  std::mt19937 random{1};
  for (std::size_t size = 0; size < 200; ++size) {
    std::string ascii;
    std::string bytes;
    for (std::size_t at = 0; at < size; ++at) {
      ascii += static_cast<char>(random() % 128);
      bytes += static_cast<char>(random());
    }
    const Json json = Json::parse(JsonObject{}.add("t", ascii).add("b", Bytes{bytes}).text());
    EXPECT_EQ(json["t"].as_text(), ascii);
    EXPECT_EQ(from_base64(json["b"].as_text()), bytes);
  }
  EXPECT_THROW(from_base64("a=b="), BadRecord);
  EXPECT_THROW(from_base64("abcde"), BadRecord);
}

}  // namespace
}  // namespace freshet
