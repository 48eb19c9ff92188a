// The text of any HTML is UTF-8, and nothing of one page is left over for the next.

#include <freshet/operators/transform/html/html_text.hpp>
#include <freshet/topology/json/json_builder.hpp>

#include "fuzzer.hpp"

namespace freshet::fuzz {

void test(std::string_view input) {
  if (!is_utf8(input)) return;
  transform::HtmlText stripper;
  const std::string text{stripper.read(input)};
  require(is_utf8(text), "the text is UTF-8");
  require(stripper.read(input) == text, "a second reading gives the same");
}

}  // namespace freshet::fuzz
