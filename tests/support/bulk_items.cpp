#include <freshet/tests/support/bulk_items.hpp>

#include <stdexcept>

#include <freshet/tests/support/raw_json.hpp>

namespace freshet::testing {
namespace {

std::string take_line(std::string_view& text) {
  const auto end = text.find('\n');
  if (end == std::string_view::npos) throw std::runtime_error("a bulk line has no newline");
  std::string line(text.substr(0, end));
  text.remove_prefix(end + 1);
  return line;
}

}  // namespace

std::vector<SentItem> bulk_items(const HttpRequest& request) {
  const auto body = request.plain_body();
  std::vector<SentItem> items;
  for (std::string_view rest = body; !rest.empty();) {
    SentItem item{.position = items.size(), .action_line = take_line(rest)};
    const auto actions = json_members(item.action_line);
    if (actions.size() != 1) throw std::runtime_error("not a bulk action: " + item.action_line);
    item.action = actions.begin()->first;
    for (const auto& [name, value] : json_members(actions.begin()->second)) {
      if (name == "_index") item.index = json_string(value);
      if (name == "_id") item.id = value.starts_with('"') ? json_string(value) : std::string(value);
    }
    if (item.action != "delete") item.source = take_line(rest);
    items.push_back(std::move(item));
  }
  return items;
}

}  // namespace freshet::testing
