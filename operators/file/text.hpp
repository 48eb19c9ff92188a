#pragma once

#include <string>
#include <string_view>

namespace freshet::file {

inline constexpr std::size_t npos = std::string_view::npos;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_line_break(char c) { return c == '\n' || c == '\r'; }
constexpr bool is_padding(char c) { return c == ' ' || c == '\t'; }

constexpr std::string_view unpadded(std::string_view text) {
  while (!text.empty() && is_padding(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
  return text;
}

/// Changes ASCII letters only.
inline std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

/// `names` in quotes, for a message; of a long list, only the start.
std::string listed(const auto& names) {
  constexpr std::size_t longest = 1000;
  std::string list;
  for (const std::string_view name : names) {
    if (list.size() > longest) return list + ", ...";
    list.append(list.empty() ? "\"" : ", \"").append(name.substr(0, longest)).append("\"");
  }
  return list.empty() ? "none" : list;
}

}  // namespace freshet::file
