#include <freshet/operators/feed/reply/value_scan.hpp>

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <freshet/topology/json/json_text.hpp>

namespace freshet::feed {
namespace {

constexpr std::size_t step = 64;

/// A bit for each of `step` bytes.
struct Marks {
  std::uint64_t quotes = 0;
  std::uint64_t backslashes = 0;
  std::uint64_t openers = 0;
  std::uint64_t closers = 0;
};

// Setting this bit turns a square bracket into a brace.
constexpr char to_brace = 0x20;

#ifdef __SSE2__
Marks marks_at(const char* bytes) {
  Marks marks;
  for (std::size_t at = 0; at < step; at += sizeof(__m128i)) {
    const auto find = [at](__m128i among, char letter) {
      const int found = _mm_movemask_epi8(_mm_cmpeq_epi8(among, _mm_set1_epi8(letter)));
      return static_cast<std::uint64_t>(found) << at;
    };
    const __m128i letters = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + at));
    const __m128i braces = _mm_or_si128(letters, _mm_set1_epi8(to_brace));
    marks.quotes |= find(letters, '"');
    marks.backslashes |= find(letters, '\\');
    marks.openers |= find(braces, '{');
    marks.closers |= find(braces, '}');
  }
  return marks;
}
#else
Marks marks_at(const char* bytes) {
  Marks marks;
  for (std::size_t at = 0; at < step; ++at) {
    marks.quotes |= std::uint64_t{bytes[at] == '"'} << at;
    marks.backslashes |= std::uint64_t{bytes[at] == '\\'} << at;
    marks.openers |= std::uint64_t{(bytes[at] | to_brace) == '{'} << at;
    marks.closers |= std::uint64_t{(bytes[at] | to_brace) == '}'} << at;
  }
  return marks;
}
#endif

Marks marks_of(std::string_view bytes) {
  if (bytes.size() >= step) return marks_at(bytes.begin());
  std::array<char, step> padded{};
  bytes.copy(padded.data(), step);
  return marks_at(padded.data());
}

constexpr std::uint64_t lowest(std::uint64_t bits) { return bits & -bits; }

/// Each bit of the result tells whether an odd number are set up to there.
std::uint64_t running_parity(std::uint64_t bits) {
  bits ^= bits << 1U;
  bits ^= bits << 2U;
  bits ^= bits << 4U;
  bits ^= bits << 8U;
  bits ^= bits << 16U;
  return bits ^ (bits << 32U);
}

/// From inside a string, the place of its closing quote, or else the end.
std::size_t find_closing_quote(std::string_view text, std::size_t at) {
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2U : 1U;
  return at;
}

}  // namespace

// It works on bit masks, so that strings cost no branches.
[[gnu::flatten]] std::optional<std::size_t> ValueScan::scan(std::string_view bytes) {
  if (!first_ && !bytes.empty()) first_ = bytes.front();
  if (first_ != '{' && first_ != '[' && first_ != '"') {
    const std::size_t end = bytes.find_first_of(",]} \t\r\n");
    return end == std::string_view::npos ? std::nullopt : std::optional{end};
  }
  for (std::size_t at = 0; at < bytes.size(); at += step) {
    const std::string_view part = bytes.substr(at, step);
    const Marks marks = marks_of(part);
    const std::uint64_t quotes = marks.quotes & ~escaped_by(marks.backslashes, part.size());
    const std::uint64_t outside = running_parity(quotes) ^ (in_string_ ? 0 : ~std::uint64_t{0});
    in_string_ = outside >> (step - 1) == 0;

    const bool is_string = first_ == '"';
    for (std::uint64_t stops = (is_string ? quotes : marks.openers | marks.closers) & outside;
         stops != 0; stops &= stops - 1) {
      if ((lowest(stops) & marks.openers) != 0) {
        ++depth_;
      } else if (is_string || --depth_ == 0) {
        return at + static_cast<std::size_t>(std::countr_zero(stops)) + 1;
      }
    }
  }
  return std::nullopt;
}

std::uint64_t ValueScan::escaped_by(std::uint64_t backslashes, std::size_t size) {
  std::uint64_t escaped = std::exchange(escaped_, false) ? 1 : 0;
  for (backslashes &= ~escaped; backslashes != 0; backslashes &= (backslashes - 1) & ~escaped) {
    escaped |= lowest(backslashes) << 1U;
    escaped_ = lowest(backslashes) >> (size - 1) != 0;
  }
  return escaped;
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
