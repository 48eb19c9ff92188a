#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>

#include <freshet/operators/feed/feed_options.hpp>
#include <freshet/operators/feed/reply/body.hpp>
#include <freshet/operators/feed/reply/item_reader.hpp>

namespace freshet::feed {

/// What a reply holds beside its items. What is missing or null is empty.
struct Envelope {
  std::string cursor;
  std::string next;
  bool has_items = false;  ///< The array is there, be it empty.
};

/// Thrown before the items of a reply that has already given the `stale_cursor`.
struct Unchanged : std::exception {};

/// Reads a reply to its end, and gives its items to `items` on the way. Throws `Failure` unless it
/// is one whole JSON value of the right shape.
Envelope read_reply(Body& body, const FeedLayout& layout, ItemReader& items,
                    std::size_t max_item_bytes, std::string_view stale_cursor = {});

}  // namespace freshet::feed
