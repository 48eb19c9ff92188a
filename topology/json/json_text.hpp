#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

/// Reading and writing JSON text that needs no checking.
namespace freshet::json_text {

constexpr bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Appends `text`, which is known to be UTF-8, as a JSON string.
void append_quoted(std::string& out, std::string_view text);

/// The content of a valid JSON string. Nothing if it holds half a surrogate pair, which JSON can
/// spell and UTF-8 cannot.
std::optional<std::string> unquoted(std::string_view quoted);

/// Whether the valid JSON string `quoted` stands for `text`.
bool spells(std::string_view quoted, std::string_view text);

/// Steps through the members of a valid object, or the elements of a valid array.
class Children {
 public:
  explicit Children(std::string_view container) : text_{container} {}

  bool next();
  /// A member's name, with its quotes.
  [[nodiscard]] std::string_view quoted_name() const { return name_; }
  [[nodiscard]] std::string_view value() const { return value_; }

 private:
  void skip_space();
  void skip_string();
  std::string_view take_value();

  std::string_view text_;
  std::size_t at_ = 1;
  std::string_view name_;
  std::string_view value_;
};

}  // namespace freshet::json_text
