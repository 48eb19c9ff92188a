#include <freshet/operators/feed/feed_keys.hpp>

#include <array>

#include <freshet/topology/units.hpp>

namespace freshet::feed {
namespace {

template <std::string FeedLayout::* field>
void set_field(FeedOptions& feed, const std::string& value, bool /*first*/) {
  feed.layout.*field = value;
}

template <std::vector<std::string> FeedLayout::* list>
void add_to(FeedOptions& feed, const std::string& value, bool first) {
  if (first) (feed.layout.*list).clear();
  (feed.layout.*list).push_back(value);
}

constexpr auto all_keys = std::to_array<Key>({
    {"every", "Between two polls [30s]",
     [](auto& feed, const auto& value, bool) { feed.every = parse_duration(value); }},
    {"since_parameter", "The query parameter that takes the cursor",
     [](auto& feed, const auto& value, bool) { feed.since_parameter = value; }},
    {"cursor", "The field with the next cursor", set_field<&FeedLayout::cursor>},
    {"cursor_from", "last_page, first_page or highest_item [last_page]",
     [](auto& feed, const auto& value, bool) {
       feed.layout.cursor_from = parse_cursor_from(value);
     }},
    {"items", "The reply's array of items [the reply]", set_field<&FeedLayout::items>},
    {"document", "An item's document [the item]", set_field<&FeedLayout::document>},
    {"id_field", "In the item, or else in its document [id]", set_field<&FeedLayout::id_field>},
    {"action_field", "Says to index or to delete [action, with a document]",
     set_field<&FeedLayout::action_field>},
    {"index_actions", "Its values that index [index]", add_to<&FeedLayout::index_actions>, true},
    {"delete_actions", "Its values that delete [delete]", add_to<&FeedLayout::delete_actions>,
     true},
    {"next", "The field with the next page's link [the Link header]", set_field<&FeedLayout::next>},
    {"encoding", "Such as windows-1252 [UTF-8]", set_field<&FeedLayout::encoding>},
});

}  // namespace

std::span<const Key> keys() { return all_keys; }

}  // namespace freshet::feed
