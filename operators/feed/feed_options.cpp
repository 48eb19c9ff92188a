#include <freshet/operators/feed/feed_options.hpp>

#include <algorithm>
#include <format>

#include <freshet/operators/file/bytes/sources.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet {
namespace {

void validate_cursor(const FeedOptions& options) {
  const FeedLayout& layout = options.layout;
  if (layout.cursor.empty() != options.since_parameter.empty()) {
    throw ConfigError{
        "since_parameter and cursor go together: set both, or neither to read all at each poll"};
  }
  const bool from_items = layout.cursor_from == CursorFrom::highest_item;
  if (from_items && layout.cursor.empty()) {
    throw ConfigError{"cursor_from needs to know the items' field: add cursor"};
  }
  if (layout.items.empty() && !layout.cursor.empty() && !from_items) {
    throw ConfigError{
        "a reply that is only an array has no place for a cursor: name the array with items, or "
        "set cursor_from to highest_item"};
  }
}

}  // namespace

CursorFrom parse_cursor_from(std::string_view name) {
  if (name == "last_page") return CursorFrom::last_page;
  if (name == "first_page") return CursorFrom::first_page;
  if (name == "highest_item") return CursorFrom::highest_item;
  throw ConfigError{"it takes last_page, first_page or highest_item"};
}

void FeedOptions::validate() const {
  if (!url.contains("://")) throw ConfigError{"the url must start with http:// or https://"};
  if (Url::parse(url).credentials && !std::holds_alternative<std::monostate>(auth)) {
    throw ConfigError{"there are credentials both in the url and beside it: remove one"};
  }
  validate_cursor(*this);
  if (layout.items.empty() && !layout.next.empty()) {
    throw ConfigError{"a reply that is only an array has no place for next: add items"};
  }
  if (layout.id_field.empty()) throw ConfigError{"id_field must name the items' id"};
  for (const std::string& action : layout.delete_actions) {
    if (!std::ranges::contains(layout.index_actions, action)) continue;
    throw ConfigError{std::format("{:?} is in both index_actions and delete_actions", action)};
  }
  file::differs_from_utf8(layout.encoding);  // refuses an unknown one
  if (every.count() <= 0 || timeout.count() <= 0) {
    throw ConfigError{"every and timeout must be at least 1ms"};
  }
  if (max_item_bytes == 0 || max_item_bytes > std::size_t{1} << 30U) {
    throw ConfigError{"max_item_size must be between 1 byte and 1 GiB"};
  }
  if (max_pages == 0) throw ConfigError{"max_pages must be at least 1"};
}

}  // namespace freshet
