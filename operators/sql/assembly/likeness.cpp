#include <freshet/operators/sql/assembly/likeness.hpp>

#include <algorithm>
#include <format>

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <freshet/operators/sql/database/spelling.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::sql {
namespace {

void append_folded(std::string& out, std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* const folding =
      icu::Normalizer2::getInstance(nullptr, "nfkc_cf", UNORM2_DECOMPOSE, status);
  if (U_FAILURE(status))
    throw FatalError{std::format("ICU cannot fold text: {}", u_errorName(status))};
  const icu::UnicodeString folded = folding->normalize(icu::UnicodeString::fromUTF8(text), status);
  icu::UnicodeString letters;
  for (int at = 0; at < folded.length(); at = folded.moveIndex32(at, 1)) {
    if (u_charType(folded.char32At(at)) != U_NON_SPACING_MARK) letters += folded.char32At(at);
  }
  letters.toUTF8String(out);
}

}  // namespace

void append_likeness(std::string& out, Cell cell) {
  std::string_view text = cell.text;
  if (cell.type == Type::integer || cell.type == Type::bytes) {
    out += text;
  } else if (cell.type == Type::boolean) {
    out += text == "true" ? '1' : '0';
  } else if (cell.type == Type::decimal || cell.type == Type::real) {
    if (text.contains('.') && text.find_first_of("eE") == std::string_view::npos) {
      text = without_last_zeros(text);
    }
    out += text;
  } else {
    while (text.ends_with(' ')) text.remove_suffix(1);
    if (std::ranges::all_of(text, is_ascii)) {
      for (const char c : text) out += to_lower(c);
    } else {
      append_folded(out, text);
    }
  }
  out += '\0';
}

}  // namespace freshet::sql
