#include <freshet/operators/feed/reply/value_scan.hpp>

#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include <freshet/topology/json/json_text.hpp>

namespace freshet::feed {
namespace {

/// The first quote or backslash from `at` on, or the size. It looks at eight bytes at a time.
std::size_t find_string_stop(std::string_view bytes, std::size_t at) {
  constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
  const auto zero_bytes = [](std::uint64_t word) { return (word - ones) & ~word & (ones * 0x80); };
  for (std::uint64_t word = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, &bytes[at], sizeof word);
    if constexpr (std::endian::native == std::endian::big) word = std::byteswap(word);
    const std::uint64_t stops = zero_bytes(word ^ (ones * '"')) | zero_bytes(word ^ (ones * '\\'));
    if (stops != 0) return at + (static_cast<std::size_t>(std::countr_zero(stops)) / 8);
  }
  while (at < bytes.size() && bytes[at] != '"' && bytes[at] != '\\') ++at;
  return at;
}

/// From inside a string, the place of its closing quote. Without one, the size, or one more if the
/// last byte starts an escape.
std::size_t find_closing_quote(std::string_view bytes, std::size_t at) {
  at = find_string_stop(bytes, at);
  while (at < bytes.size() && bytes[at] == '\\') at = find_string_stop(bytes, at + 2);
  return at;
}

}  // namespace

[[gnu::flatten]] std::optional<std::size_t> ValueScan::scan(std::string_view bytes) {
  std::size_t depth = depth_;
  bool in_string = in_string_;
  std::size_t at = escaped_ ? 1 : 0;
  for (; at < bytes.size(); ++at) {
    const char letter = bytes[at];
    if (in_string || letter == '"') {
      at = find_closing_quote(bytes, in_string ? at : at + 1);
      in_string = at >= bytes.size();
      if (in_string) break;
      if (depth == 0) return at + 1;
    } else if (letter == '{' || letter == '[') {
      ++depth;
    } else if (letter == '}' || letter == ']') {
      if (depth == 0) return at;
      if (--depth == 0) return at + 1;
    } else if (depth == 0 && (letter == ',' || json_text::is_space(letter))) {
      return at;
    }
  }
  depth_ = depth;
  in_string_ = in_string;
  escaped_ = at > bytes.size();
  return std::nullopt;
}

std::string without_trailing_commas(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  std::optional<std::size_t>
      comma;  // in the result, if it follows a value and only space follows it
  char last = ',';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (!json_text::is_space(letter)) {
      if (comma && (letter == '}' || letter == ']')) result.erase(*comma, 1);
      const bool after_value = !std::string_view{"{[,:"}.contains(std::exchange(last, letter));
      comma = letter == ',' && after_value ? std::optional{result.size()} : std::nullopt;
    }
    const std::size_t start = at;
    if (letter == '"') at = find_closing_quote(text, at + 1);
    result += text.substr(start, at + 1 - start);
  }
  return result;
}

}  // namespace freshet::feed
