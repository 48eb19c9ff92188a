#include <freshet/topology/json/json_text.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <format>
#include <iterator>

#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include <freshet/topology/json/json_unquoting.hpp>

namespace freshet::json_text {
namespace {

constexpr std::string_view escaped_characters = "\"\\\b\f\n\r\t/";
constexpr std::string_view escape_letters = "\"\\bfnrt/";

constexpr auto needs_escape = [] {
  std::array<bool, 256> table{};
  std::fill_n(table.begin(), 0x20, true);
  table['"'] = table['\\'] = true;
  return table;
}();

std::uint32_t take_code_unit(std::string_view& digits) {
  std::uint32_t unit = 0;
  std::from_chars(digits.begin(), digits.begin() + 4, unit, 16);
  digits.remove_prefix(4);
  return unit;
}

void append_code_point(std::string& out, std::uint32_t code) {
  std::array<std::uint8_t, U8_MAX_LENGTH> bytes{};
  std::size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, code);
  out.append(bytes.begin(), bytes.begin() + size);
}

/// False at half of a surrogate pair.
bool append_unescaped(std::string& text, std::string_view rest) {
  while (true) {
    const std::size_t backslash = rest.find('\\');
    text += rest.substr(0, backslash);
    if (backslash == std::string_view::npos) return true;
    const char letter = rest[backslash + 1];
    rest.remove_prefix(backslash + 2);
    if (letter != 'u') {
      text += escaped_characters[escape_letters.find(letter)];
      continue;
    }
    std::uint32_t code = take_code_unit(rest);
    if (U16_IS_LEAD(code) && rest.starts_with("\\u")) {
      rest.remove_prefix(2);
      const std::uint32_t trail = take_code_unit(rest);
      if (!U16_IS_TRAIL(trail)) return false;
      code = static_cast<std::uint32_t>(U16_GET_SUPPLEMENTARY(code, trail));
    }
    if (U_IS_SURROGATE(code)) return false;
    append_code_point(text, code);
  }
}

}  // namespace

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  while (true) {
    const auto* const special = std::ranges::find_if(
        text, [](char c) { return needs_escape[static_cast<unsigned char>(c)]; });
    out.append(text.begin(), static_cast<std::size_t>(special - text.begin()));
    if (special == text.end()) break;
    out += '\\';
    if (const std::size_t known = escaped_characters.find(*special);
        known != std::string_view::npos) {
      out += escape_letters[known];
    } else {
      std::format_to(std::back_inserter(out), "u{:04x}", static_cast<unsigned>(*special));
    }
    text = {special + 1, text.end()};
  }
  out += '"';
}

std::optional<std::string> unquoted(std::string_view quoted) {
  std::string text;
  if (!append_unescaped(text, quoted.substr(1, quoted.size() - 2))) return std::nullopt;
  return text;
}

bool spells(std::string_view quoted, std::string_view text) {
  const std::string_view content = quoted.substr(1, quoted.size() - 2);
  return content.contains('\\') ? unquoted(quoted) == text : content == text;
}

bool Children::next() {
  skip_space();
  if (text_[at_] == ',') ++at_;
  skip_space();
  if (at_ + 1 == text_.size()) return false;
  if (text_.front() == '{') {
    name_ = take_value();
    skip_space();
    ++at_;
    skip_space();
  }
  value_ = take_value();
  return true;
}

void Children::skip_space() {
  while (is_space(text_[at_])) ++at_;
}

void Children::skip_string() {
  for (bool escaped = true; escaped;) {
    at_ = text_.find('"', at_ + 1);
    escaped = false;
    for (std::size_t before = at_ - 1; text_[before] == '\\'; --before) escaped = !escaped;
  }
  ++at_;
}

std::string_view Children::take_value() {
  const std::size_t start = at_;
  if (const char first = text_[at_]; first == '"') {
    skip_string();
  } else if (first == '{' || first == '[') {
    ++at_;
    for (int depth = 1; depth > 0;) {
      const char c = text_[at_];
      if (c == '"') {
        skip_string();
        continue;
      }
      depth += static_cast<int>(c == '{' || c == '[') - static_cast<int>(c == '}' || c == ']');
      ++at_;
    }
  } else {
    while (at_ + 1 < text_.size() && text_[at_] != ',' && !is_space(text_[at_])) ++at_;
  }
  return text_.substr(start, at_ - start);
}

}  // namespace freshet::json_text

std::optional<std::string_view> freshet::Unquoter::try_read(std::string_view quoted) {
  const std::string_view content = quoted.substr(1, quoted.size() - 2);
  if (!content.contains('\\')) return content;
  buffer_.clear();
  if (!json_text::append_unescaped(buffer_, content)) return std::nullopt;
  return buffer_;
}
