#include <freshet/operators/feed/cursor.hpp>

#include <algorithm>
#include <charconv>
#include <format>
#include <tuple>

#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_grammar.hpp>

namespace freshet::feed {
namespace {

/// Long whole numbers that round to one value still differ in their length or their digits.
auto rank_of(std::string_view number) {
  double value = 0;
  std::from_chars(number.begin(), number.end(), value);
  return std::tuple{value, std::min(number.find('.'), number.size()), number};
}

std::string fingerprint(const Url& url) { return std::format("{:016x}", Value{url.path}.hash()); }

}  // namespace

bool is_higher_cursor(std::string_view cursor, std::string_view other) {
  if (is_json_number(cursor) && is_json_number(other)) return rank_of(cursor) > rank_of(other);
  return cursor > other;
}

std::string position_of(const Url& url, std::string_view cursor) {
  return JsonObject{}.add("cursor", cursor).add("feed", fingerprint(url)).text();
}

std::optional<std::string> cursor_in(const Url& url, std::string_view position) {
  const Json stored = Json::try_parse(position).value_or(Json{});
  if (find_text(stored, "feed") != fingerprint(url)) return std::nullopt;
  return find_text(stored, "cursor");
}

}  // namespace freshet::feed
