#include <freshet/runtime/status/shown_text.hpp>

#include <algorithm>
#include <array>
#include <ranges>

#include <freshet/topology/log.hpp>

namespace freshet::runtime {
namespace {

constexpr std::string_view hidden = "***";
constexpr std::size_t npos = std::string_view::npos;

bool is_alphanumeric(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

bool ends_with_any(std::string_view text, const auto& lower_case_words) {
  return std::ranges::any_of(lower_case_words, [&](std::string_view word) {
    return std::ranges::ends_with(text, word, {}, to_lower);
  });
}

/// Takes `size` bytes, or all, off the front of `text`.
std::string_view take(std::string_view& text, std::size_t size) {
  const std::string_view front = text.substr(0, size);
  text.remove_prefix(front.size());
  return front;
}

/// As a token or a UUID does, and a word or a date does not.
bool looks_random(std::string_view part) {
  constexpr std::ptrdiff_t shortest_token = 16;
  return std::ranges::count_if(part, is_alphanumeric) >= shortest_token &&
         (part.find_first_of("0123456789") != npos ||
          !std::ranges::equal(part, part, {}, to_lower));
}

/// `url` is what follows the scheme and its slashes.
void append_url(std::string& out, std::string_view url) {
  // A password may hold an unescaped slash or question mark, and a path or a query an @.
  if (const std::size_t at = url.rfind('@'); at != npos) {
    const std::size_t slash = url.find('/');
    if (slash > at || url.find(':') < slash) {
      out += hidden;
      if (url.find_first_of("?#") < at) return;
      url.remove_prefix(at);
    }
  }
  std::string_view path = take(url, url.find_first_of("?#;"));
  out += take(path, path.find('/'));
  while (!path.empty()) {
    out += take(path, 1);
    const std::string_view part = take(path, path.find('/'));
    out += looks_random(part) ? hidden : part;
  }
  if (!url.empty()) out.append(1, url.front()).append(hidden);
}

/// Whether `before` ends as `password=` and `"api_key":` do, or as `Bearer ` does.
bool announces_secret(std::string_view before) {
  using namespace std::string_view_literals;
  constexpr std::array names{"password"sv,  "passwd"sv,    "pwd"sv,           "passphrase"sv,
                             "secret"sv,    "token"sv,     "apikey"sv,        "_key"sv,
                             "-key"sv,      "cookie"sv,    "authorization"sv, "credentials"sv,
                             "accesskey"sv, "secretkey"sv, "privatekey"sv};
  if (before.ends_with(' ')) return ends_with_any(before, std::array{"bearer "sv});
  if (!before.ends_with('=') && !before.ends_with(':')) return false;
  before.remove_suffix(1);
  return ends_with_any(before.substr(0, before.find_last_not_of(" \\\"'") + 1), names);
}

/// Takes a value off `text`: a quoted one, or a word and any scheme, such as `Basic`, before it.
void append_hidden_value(std::string& out, std::string_view& text) {
  out += take(text, text.find_first_not_of(' '));
  // In JSON within JSON, a quote has a backslash before it.
  std::string_view quote;
  for (const std::string_view mark : {R"(\")", R"(")", "'"}) {
    if (quote.empty() && text.starts_with(mark)) quote = take(text, mark.size());
  }
  std::size_t end = 0;
  if (quote.empty()) {
    const std::size_t space = text.find(' ');
    constexpr std::array<std::string_view, 3> schemes{"basic", "bearer", "apikey"};
    const bool has_scheme = space != npos && ends_with_any(text.substr(0, space), schemes);
    end = text.find_first_of(" \t\r\n", has_scheme ? space + 1 : 0);
  }
  while (!quote.empty() && end < text.size() && !text.substr(end).starts_with(quote)) {
    end += text[end] == '\\' ? 2U : 1U;
  }
  out.append(quote).append(take(text, end).empty() ? "" : hidden);
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

}  // namespace

std::string shown_text(std::string_view text, std::size_t limit) {
  // The cut is made last, since a secret is known by what follows it too.
  std::string out;
  while (!text.empty() && out.size() <= limit) {
    out += take(text, 1);
    if (out.ends_with("://") || out.ends_with(R"(:\/\/)")) {
      append_url(out, take(text, text.find_first_of(" \t\r\n\"<>")));
    } else if (announces_secret(out)) {
      append_hidden_value(out, text);
    }
  }
  if (out.size() <= limit) return log::printable(out);
  while (limit > 0 && continues_character(out[limit])) --limit;
  return log::printable(std::string_view{out}.substr(0, limit)) + "…";
}

}  // namespace freshet::runtime
