#include <freshet/operators/sql/sync/compare/same_json.hpp>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <utility>
#include <vector>

#include <freshet/topology/json/json_text.hpp>

namespace freshet::sql::syncing {
namespace {

using Type = JsonView::Type;

/// A number as its significant digits, with their sign, and the power of ten after the last.
std::pair<std::string, std::int64_t> normal_number(std::string_view text) {
  const std::size_t exponent_at = std::min(text.find_first_of("eE"), text.size());
  std::string_view exponent = text.substr(std::min(exponent_at + 1, text.size()));
  if (exponent.starts_with('+')) exponent.remove_prefix(1);
  std::int32_t given = 0;
  if (std::from_chars(exponent.begin(), exponent.end(), given).ec ==
      std::errc::result_out_of_range) {
    return {std::string{text}, 0};
  }

  std::int64_t power = given;
  std::string digits{text.substr(0, exponent_at)};
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    power -= static_cast<std::int64_t>(digits.size() - point);
  }
  digits.erase(0, digits.find_first_not_of("-0"));
  if (digits.empty()) return {};
  for (; digits.ends_with('0'); ++power) digits.pop_back();
  return {text.starts_with('-') ? '-' + digits : digits, power};
}

/// Half a surrogate pair stays as it is spelled.
std::string content_of(std::string_view quoted) {
  return json_text::unquoted(quoted).value_or(std::string{quoted});
}

using Member = std::pair<std::string, JsonView>;

std::vector<Member> sorted_members(JsonView object, std::span<const std::string> ignored) {
  std::vector<Member> members;
  for (json_text::Children member{object.text()}; member.next();) {
    std::string name = content_of(member.quoted_name());
    if (std::ranges::contains(ignored, name)) continue;
    members.emplace_back(std::move(name), JsonView::trusted(member.value()));
  }
  std::ranges::stable_sort(members, {}, &Member::first);
  return members;
}

}  // namespace

bool same_json(JsonView left, JsonView right, std::span<const std::string> ignored) {
  if (left.text() == right.text()) return true;
  if (left.type() != right.type()) return false;
  switch (left.type()) {
    case Type::number:
      return normal_number(left.text()) == normal_number(right.text());
    case Type::string:
      return content_of(left.text()) == content_of(right.text());
    case Type::array:
      return std::ranges::equal(left.elements(), right.elements(),
                                [](JsonView one, JsonView other) { return same_json(one, other); });
    case Type::object:
      return std::ranges::equal(sorted_members(left, ignored), sorted_members(right, ignored),
                                [](const Member& one, const Member& other) {
                                  return one.first == other.first &&
                                         same_json(one.second, other.second);
                                });
    default:
      return false;
  }
}

}  // namespace freshet::sql::syncing
