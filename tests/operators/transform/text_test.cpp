#include <span>

#include <gumbo.h>

#include <freshet/operators/transform/regex_bolt.hpp>
#include <freshet/operators/transform/strip_html_bolt.hpp>

#include "trial.hpp"

namespace freshet::testing {
namespace {

TEST(Regex, SetsAFieldForEachGroupThatTookPart) {
  auto parse = trial<RegexBolt>(RegexOptions{
      .pattern = R"(^(?<who>.+) (?P<n>\d*)(?:-(?<extra>\w+))?[(?<x]?\(?<?$)", .into = "p"});
  EXPECT_EQ(parse(R"({"message":"\"Zo\u00eb\" 12","z":1.0})"),
            R"({"message":"\"Zo\u00eb\" 12","z":1.0,"p":{"who":"\"Zoë\"","n":"12"}})");
  EXPECT_EQ(parse(R"({"message":"a -b"})"),
            R"({"message":"a -b","p":{"who":"a","n":"","extra":"b"}})");
  EXPECT_THAT(parse(R"({"message":"a 1P"})"), is_rejected("does not match"));
  EXPECT_THAT(parse(R"({"message":5})"), is_rejected("no text"));
}

TEST(Regex, MayReplaceItsOwnFieldAndNameAGroupInEachAlternative) {
  auto parse = trial<RegexBolt>(RegexOptions{.pattern = R"((?<message>a+)(?<n>\d)|b(?<n>\d))"});
  EXPECT_EQ(parse(R"({"message":"..aa1"})"), R"({"message":"aa","n":"1"})");
  EXPECT_EQ(parse(R"({"message":"b2"})"), R"({"message":"b2","n":"2"})");
}

TEST(Regex, KeepsOrDropsWhatDoesNotMatchWhenAsked) {
  using enum RegexOptions::Otherwise;
  EXPECT_EQ(trial<RegexBolt>(RegexOptions{.pattern = "(?<a>a)", .otherwise = keep})("{}"), "{}");
  auto dropping = trial<RegexBolt>(RegexOptions{.pattern = "(?<a>(a*)*b)", .otherwise = drop});
  EXPECT_EQ(dropping(R"({"message":")" + repeated("a", 100'000) + "\"}"), "");
  EXPECT_EQ(dropping.counter("skipped"), 1);
}

TEST(Regex, RefusesAPatternThatCannotWork) {
  EXPECT_THAT([] { RegexBolt({.pattern = "(a)"}); }, is_refused("name a group"));
  EXPECT_THAT([] { RegexBolt({.pattern = "(?<=a)(?<b>b)"}); }, is_refused("look-around"));
}

TEST(StripHtml, ChangesOnlyTheStringsOfItsFields) {
  EXPECT_EQ(trial<StripHtmlBolt>(Fields{"body", "notes.text"})(
                R"({"body":"<p>a<p>&quot;b","title":"<b>","notes":[{"text":["<i>c",1.0,null]}]})"),
            R"({"body":"a\n\"b","title":"<b>","notes":[{"text":["c",1.0,null]}]})");
}

TEST(StripHtml, GivesTheTextThatABrowserShows) {
  transform::HtmlText text;
  for (const auto& [html, shown] : std::vector<std::pair<std::string, std::string>>{
           {" <H1>One</H1>\n<p>t<b>w</b>o   <br/>three </p>", "One\ntwo\nthree"},
           {"<table><tr><td>a<td>b<tr><th>c</table>", "a b\nc"},
           {"&lt;b&gt; &amp;amp; &eacute &#x1F600; &#150;&nbsp;&notit; R&D",
            "<b> &amp; é 😀 –\u00a0¬it; R&D"},
           {"&#4294967361;&#0;&#xD800;&#;&#x;&", "\ufffd\ufffd\ufffd&#;&#x;&"},
           {"a < b, 1<2 <a title='x>y' href=/>c</a>", "a < b, 1<2 c"},
           {"a<script>if (x<y) '</p>'</SCRIPT >b<style>p{}</style>c<!-- <p> -->d", "abcd"},
           {"a<script><!-- <script></script>x --></script>b<template><p>x</template>c", "abc"},
           {"<!doctype html><title>a <b></title><pre>x\n  y</pre><script src=a />z",
            "a <b>\nx\n  y\nz"},
           {"cut <a href=\"http://exa", "cut"}}) {
    EXPECT_EQ(text.read(html), shown) << html;
  }
}

std::string text_of(const GumboNode& node) {
  if (node.type == GUMBO_NODE_TEXT) return node.v.text.text;
  if (node.type != GUMBO_NODE_ELEMENT) return {};
  const GumboElement& element = node.v.element;
  if (element.tag == GUMBO_TAG_SCRIPT || element.tag == GUMBO_TAG_STYLE) return {};
  std::string text;
  for (const void* const child : std::span{element.children.data, element.children.length}) {
    text += text_of(*static_cast<const GumboNode*>(child));
  }
  return text;
}

TEST(StripHtml, FindsTheSameCharactersAsAWholeParse) {
  const std::vector<std::string> pieces{
      "<p>", "</p>", "<b",    "<a x=", "</",  "<",        ">",         "\"",      "'",       "=",
      " ",   "x",    "é",     "<!--",  "-->", "--!>",     "-",         "<!",      "<?",      "&amp",
      "&",   ";",    "&#65;", "&not",  "in",  "<script>", "</script>", "<style>", "</style>"};
  const auto unspaced = [](std::string text) {
    std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
    return text;
  };
  transform::HtmlText text;
  std::mt19937 random{2};
  for (int round = 0; round < 20'000; ++round) {
    const std::string html = jumble(random, pieces, 12);
    GumboOutput* const tree = gumbo_parse(html.c_str());
    const std::string expected = unspaced(text_of(*tree->root));
    gumbo_destroy_output(&kGumboDefaultOptions, tree);
    ASSERT_EQ(unspaced(std::string{text.read(html)}), expected) << html;
  }
}

TEST(StripHtml, TakesAnyDepthAndLength) {
  transform::HtmlText text;
  for (const char* const piece : {"<div>", "<b><i>", "<table><td>", "</p>", "<!-- - -->"}) {
    EXPECT_EQ(text.read(repeated(piece, 500'000) + "end"), "end") << piece;
  }
  EXPECT_EQ(text.read("<a " + repeated("x=1 ", 500'000) + ">end"), "end");
  EXPECT_EQ(text.read("end<script>" + repeated("<!--<script>", 500'000)), "end");
  EXPECT_EQ(text.read(repeated("&a", 500'000)).size(), 1'000'000);
}

}  // namespace
}  // namespace freshet::testing
