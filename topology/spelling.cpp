#include <freshet/topology/spelling.hpp>

#include <algorithm>
#include <cctype>
#include <format>
#include <ranges>
#include <utility>
#include <vector>

namespace freshet {
namespace {

constexpr std::size_t longest_compared = 64;

/// Case, dashes and underscores are the commonest slips, and cost nothing.
std::string essence_of(std::string_view word) {
  std::string essence;
  for (const char letter : word.substr(0, longest_compared)) {
    if (letter == '-' || letter == '_') continue;
    essence += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return essence;
}

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edits_between(std::string_view a, std::string_view b) {
  std::vector edits(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& best = edits[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      best = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1,
                       edits[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        best = std::min(best, edits[i - 2][j - 2] + 1);
      }
    }
  }
  return edits.back().back();
}

}  // namespace

std::optional<std::string> nearest_spelling(std::string_view typed,
                                            std::span<const std::string> valid) {
  const std::string wanted = essence_of(typed);
  std::optional<std::string> nearest;
  std::size_t fewest = std::max<std::size_t>(wanted.size() / 3, 1) + 1;
  for (const std::string& word : valid) {
    const std::size_t edits = edits_between(wanted, essence_of(word));
    if (edits >= fewest) continue;
    fewest = edits;
    nearest = word;
  }
  return nearest;
}

std::string spelling_advice(std::string_view typed, std::span<const std::string> valid) {
  if (const auto nearest = nearest_spelling(typed, valid)) {
    return std::format("did you mean {:?}?", *nearest);
  }
  return "choose from " +
         (valid | std::views::join_with(std::string_view{", "}) | std::ranges::to<std::string>());
}

}  // namespace freshet
