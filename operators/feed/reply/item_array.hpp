#pragma once

#include <cstddef>

#include <freshet/operators/feed/reply/body.hpp>
#include <freshet/operators/feed/reply/item_reader.hpp>

namespace freshet::feed {

/// Gives `items` each element of the array whose [ was just consumed, and stops before its ].
/// Throws `Failure` if the array is broken between its elements, or has no end.
void read_item_array(Body& body, ItemReader& items, std::size_t max_item_bytes);

}  // namespace freshet::feed
