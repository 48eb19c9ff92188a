#include <freshet/operators/http/link.hpp>

#include <algorithm>
#include <format>
#include <ranges>
#include <vector>

#include <boost/beast/core/string.hpp>

#include <freshet/topology/errors.hpp>

namespace freshet::http {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Removes the text up to the first of `ends`, and returns it.
std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view taken = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(taken.size());
  return taken;
}

void skip(std::string_view& text, std::string_view letters) {
  text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
}

auto split(std::string_view text, char separator) {
  return text | std::views::split(separator) |
         std::views::transform([](auto part) { return std::string_view{part}; });
}

/// Leaves alone whatever a request can hold, since a signed URL must go back as it came.
std::string sendable(std::string_view text) {
  std::string result;
  for (const char& letter : text) {
    const bool fits = letter > ' ' && letter < '\x7f';
    result += fits ? std::string{letter} : percent_encode({&letter, 1});
  }
  return result;
}

std::string without_dot_segments(std::string_view path) {
  if (path.empty()) return {};
  std::vector<std::string_view> kept;
  for (const std::string_view segment : split(path.substr(1), '/')) {
    if (segment == ".." && !kept.empty()) kept.pop_back();
    if (segment != "." && segment != "..") kept.push_back(segment);
  }
  if (path.ends_with("/.") || path.ends_with("/..")) kept.emplace_back();
  return '/' + (kept | std::views::join_with('/') | std::ranges::to<std::string>());
}

/// Removes a link's parameters, and tells whether they make it the next page.
bool take_parameters(std::string_view& text) {
  bool is_next = false;
  for (skip(text, " \t"); text.starts_with(';'); skip(text, " \t")) {
    skip(text, "; \t");
    const std::string_view name = take_until(text, "=;, \t");
    skip(text, "= \t");
    const bool quoted = text.starts_with('"');
    text.remove_prefix(quoted ? 1 : 0);
    const std::string_view value = take_until(text, quoted ? "\"" : ";,");
    skip(text, "\"");
    if (!same_word(name, "rel")) continue;
    is_next = std::ranges::any_of(split(value, ' '),
                                  [](std::string_view word) { return same_word(word, "next"); });
  }
  return is_next;
}

}  // namespace

// Not Boost.URL's `resolve`, which refuses such links as "?page[number]=2&q=a|b".
std::optional<Url> resolve_link(const Url& base, std::string_view link) {
  skip(link, " \t\r\n");
  link = take_until(link, "#");
  link = link.substr(0, link.find_last_not_of(" \t\r\n") + 1);
  Url url{.origin = base.origin, .path = base.path, .query = base.query};

  std::string_view scheme = base.origin.tls ? "https" : "http";
  if (const std::size_t end = link.find_first_of(":/?"); end != npos && link[end] == ':') {
    scheme = link.substr(0, end);
    link.remove_prefix(end + 1);
    if (!link.starts_with("//")) return std::nullopt;
  }
  if (link.starts_with("//")) {
    link.remove_prefix(2);
    try {
      url = {.origin = Url::parse(std::format("{}://{}", scheme, take_until(link, "/?"))).origin};
    } catch (const ConfigError&) {
      return std::nullopt;
    }
    if (same_word(url.origin.host, base.origin.host)) url.origin.host = base.origin.host;
  }

  if (const std::string path = sendable(take_until(link, "?")); !path.empty()) {
    const std::string folder = url.path.empty() ? "/" : url.path.substr(0, url.path.rfind('/') + 1);
    url.path = without_dot_segments(path.starts_with('/') ? path : folder + path);
    url.query.clear();
  }
  if (!link.empty()) url.query = sendable(link.substr(1));
  return url;
}

std::string next_link(const HttpResponse& response) {
  for (const auto& [name, value] : response.headers) {
    if (!same_word(name, "Link")) continue;
    std::string_view rest = value;
    for (take_until(rest, "<"); !rest.empty(); take_until(rest, "<")) {
      const std::string_view link = take_until(rest, ">").substr(1);
      skip(rest, ">");
      if (take_parameters(rest)) return std::string{link};
    }
  }
  return {};
}

std::string target_of(const Url& url) {
  return (url.path.empty() ? "/" : url.path) + (url.query.empty() ? "" : '?' + url.query);
}

Url with_parameter(Url url, std::string_view name, std::string_view value) {
  std::string query;
  for (const std::string_view pair : split(url.query, '&')) {
    if (percent_decode(pair.substr(0, pair.find('='))) != name) query += std::format("{}&", pair);
  }
  url.query = std::format("{}{}={}", query, percent_encode(name), percent_encode(value));
  return url;
}

bool same_word(std::string_view left, std::string_view right) {
  return boost::beast::iequals(left, right);
}

}  // namespace freshet::http
