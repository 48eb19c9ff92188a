#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <freshet/operators/transform/html/entities.hpp>

namespace freshet::transform {

/// Takes the text out of HTML, with a line break between blocks and one space between words.
///
/// It follows the standard's tokenizer in one pass, and builds no tree: Gumbo's takes time in the
/// square of the depth, and stack in proportion to it.
class HtmlText {
 public:
  /// `html` is UTF-8, and so is the result, which lasts until the next call.
  std::string_view read(std::string_view html);

 private:
  enum class Gap : std::uint8_t { none, space, line };

  void take_markup();
  void take_comment();
  void take_tag(bool closing);
  std::string_view take_raw_text(std::string_view name);
  /// Writes text that has no markup.
  void write_decoded(std::string_view text);
  void write(std::string_view text);

  std::string_view rest_;
  std::string text_;
  Gap gap_ = Gap::none;  // is due before the next character
  std::size_t open_templates_ = 0;
  std::size_t open_pres_ = 0;
  Entities entities_;
};

}  // namespace freshet::transform
