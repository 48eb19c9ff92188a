// The checker accepts what RapidJSON does, and all that it accepts can be read without checks.

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <freshet/topology/json/json_checker.hpp>
#include <freshet/topology/json/json_text.hpp>

#include "fuzzer.hpp"

namespace freshet::fuzz {
namespace {

/// Nothing where RapidJSON is stricter than the standard, or takes a zero byte for the end.
std::optional<bool> second_opinion(std::string_view text) {
  using namespace rapidjson;
  if (text.contains('\0')) return std::nullopt;
  const std::string padded = std::string{text} + std::string(4, '\0');
  StringStream stream{padded.c_str()};
  BaseReaderHandler handler;
  constexpr unsigned flags = kParseValidateEncodingFlag | kParseNumbersAsStringsFlag;
  const ParseErrorCode code = Reader{}.Parse<flags>(stream, handler).Code();
  if (code == kParseErrorNumberTooBig || code == kParseErrorStringUnicodeSurrogateInvalid) {
    return std::nullopt;
  }
  return code == kParseErrorNone;
}

void walk(JsonView json, int levels) {
  require(is_trustworthy(json.text()), "each part is JSON");
  if (json.type() == JsonView::Type::string) {
    if (const auto text = json_text::unquoted(json.text())) {
      std::string quoted;
      json_text::append_quoted(quoted, *text);
      require(is_trustworthy(quoted) && json_text::spells(quoted, *text), "text survives quoting");
    }
  }
  if (json.type() < JsonView::Type::array || levels == 0) return;
  for (json_text::Children child{json.text()}; child.next();) {
    walk(JsonView::trusted(child.value()), levels - 1);
  }
}

}  // namespace

void test(std::string_view input) {
  const std::string_view member = choose(input, 2) == 0 ? "id" : "a.id";
  JsonChecker checker;
  const auto checked = checker.check(input, member);
  if (!checked && checked.error().contains("levels deep")) return;
  require(second_opinion(input) != !checked, "RapidJSON agrees");
  if (!checked) return;
  walk(checked->json, 5);
  require(checked->member.transform(&JsonView::text) ==
              checked->json.find(member).transform(&JsonView::text),
          "the picked member is the one that `find` gives");
}

}  // namespace freshet::fuzz
