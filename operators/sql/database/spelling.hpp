#pragma once

// What the drivers share to give each `Type` its one spelling.

#include <array>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/operators/sql/datum.hpp>

namespace freshet {
class JsonChecker;
}

namespace freshet::sql {

inline constexpr std::string_view utc_suffix = "+00:00";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

/// For text that ends in a fraction: 1.50 gives 1.5, and 10.0 gives 10.
constexpr std::string_view without_last_zeros(std::string_view text) {
  while (text.ends_with('0')) text.remove_suffix(1);
  if (text.ends_with('.')) text.remove_suffix(1);
  return text;
}

/// Nothing unless all of `text` is a `Number`.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

// The cells that these give may borrow from `room`, whose content they replace.

template <class Number>
Cell number_cell(Number number, std::string& room) {
  std::array<char, 32> digits{};
  room.assign(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  if (room.ends_with("inf")) room.replace(room.size() - 3, 3, "Infinity");
  return {std::integral<Number> ? Type::integer : Type::real, room};
}

/// From "2024-11-03 06:30:00.250", which for an instant is in UTC and may end in "+00". What is
/// spelled otherwise, such as "infinity", stays as it is.
Cell time_cell(Type type, std::string_view text, std::string& room);

/// JSON if `text` is that, else text.
Cell json_cell(std::string_view text, JsonChecker& checker, std::string& room);

}  // namespace freshet::sql
