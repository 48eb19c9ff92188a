#include <freshet/operators/http/message.hpp>

#include <algorithm>
#include <charconv>
#include <sstream>

#include <boost/beast/core/string.hpp>

namespace freshet {

std::string_view to_string(HttpMethod method) {
  switch (method) {
    case HttpMethod::get:
      return "GET";
    case HttpMethod::head:
      return "HEAD";
    case HttpMethod::post:
      return "POST";
    case HttpMethod::put:
      return "PUT";
    case HttpMethod::del:
      return "DELETE";
  }
  std::unreachable();
}

std::optional<std::string_view> HttpResponse::header(std::string_view name) const {
  const auto found = std::ranges::find_if(
      headers, [&](const auto& header) { return boost::beast::iequals(header.first, name); });
  if (found == headers.end()) return std::nullopt;
  return found->second;
}

std::optional<std::chrono::seconds> HttpResponse::retry_after() const {
  using std::chrono::seconds;
  const auto value = header("Retry-After");
  if (!value) return std::nullopt;

  std::uint32_t count = 0;
  const char* const end = std::to_address(value->end());
  if (const auto read = std::from_chars(std::to_address(value->begin()), end, count);
      read.ec == std::errc{} && read.ptr == end) {
    return seconds{count};
  }
  std::istringstream text{std::string{*value}};
  text.imbue(std::locale::classic());
  std::chrono::sys_seconds date;
  if (!(text >> std::chrono::parse("%a, %d %b %Y %T GMT", date))) return std::nullopt;
  return std::max(date - std::chrono::floor<seconds>(std::chrono::system_clock::now()), seconds{0});
}

}  // namespace freshet
