#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace freshet::feed {

/// Finds where one element of an array ends, by its quotes and brackets. It checks nothing else,
/// and needs no memory however deep or long the element is.
class ValueScan {
 public:
  /// Takes the next `bytes` of the element. If it ends in them, how many of them belong to it.
  std::optional<std::size_t> scan(std::string_view bytes);

 private:
  /// Which of the next `size` bytes follow a backslash that counts.
  std::uint64_t escaped_by(std::uint64_t backslashes, std::size_t size);

  std::optional<char> first_;
  std::size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

/// `text` without the commas that stand between a value and a closing bracket.
std::string without_trailing_commas(std::string_view text);

}  // namespace freshet::feed
