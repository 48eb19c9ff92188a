#include <algorithm>
#include <format>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {
namespace {

constexpr std::size_t max_line_bytes = 300;
constexpr std::size_t max_page_bytes = std::size_t{64} << 10U;

std::string type_and_reason(JsonView error) {
  const std::string type = find_text(error, "type");
  const std::string reason = find_text(error, "reason");
  return std::format("{}{}{}", type, type.empty() || reason.empty() ? "" : ": ", reason);
}

std::string json_cause(JsonView root) {
  if (const auto error = find_typed(root, "error", JsonView::Type::object)) {
    const auto cause = find_typed(*error, "caused_by", JsonView::Type::object);
    return type_and_reason(*error) + (cause ? std::format(" ({})", type_and_reason(*cause)) : "");
  }
  for (const std::string_view name : {"error", "message", "Message"}) {
    if (std::string text = find_text(root, name); !text.empty()) return text;
  }
  return std::string{root.text()};
}

/// An HTML page's title, or else its text without the tags.
std::string page_cause(std::string_view page) {
  constexpr std::string_view title = "<title>";
  if (const auto start = page.find(title); start != std::string_view::npos) {
    page.remove_prefix(start + title.size());
    return std::string{page.substr(0, page.find('<'))};
  }
  std::string text;
  bool in_tag = false;
  for (const char c : page) {
    in_tag = in_tag || c == '<';
    text += in_tag ? ' ' : c;
    in_tag = in_tag && c != '>';
  }
  return text;
}

std::string one_short_line(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  std::string line;
  for (auto start = text.find_first_not_of(space); start != std::string_view::npos;) {
    const auto end = text.find_first_of(space, start);
    if (!line.empty()) line += ' ';
    line += text.substr(start, std::min(end - start, max_line_bytes + 1));
    if (line.size() > max_line_bytes) {
      std::size_t size = max_line_bytes;
      while (size > 0 && (static_cast<unsigned char>(line[size]) & 0xC0U) == 0x80U) --size;
      return log::printable(line.substr(0, size)) + "...";
    }
    start = text.find_first_not_of(space, end);
  }
  return log::printable(line);
}

}  // namespace

std::string describe(const HttpResponse& response) {
  const std::string_view body = response.body;
  const auto json = Json::try_parse(body);
  const std::string cause =
      one_short_line(json ? json_cause(*json) : page_cause(body.substr(0, max_page_bytes)));
  const std::string status = std::to_string(response.status);
  if (cause.starts_with(status + ' ')) return "HTTP " + cause;
  return std::format("HTTP {}{}{}", status, cause.empty() ? "" : " ", cause);
}

}  // namespace freshet
