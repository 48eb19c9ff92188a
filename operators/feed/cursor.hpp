#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <freshet/operators/http/url.hpp>

namespace freshet::feed {

/// Numbers are compared by value, at any length, and all else byte by byte.
bool is_higher_cursor(std::string_view cursor, std::string_view other);

/// The checkpoint for a cursor. It holds no part of the URL.
std::string position_of(const Url& url, std::string_view cursor);

/// The cursor in a checkpoint. Nothing if that is of another path, and so of another feed: the
/// host may move and the query may hold a token that is rotated.
std::optional<std::string> cursor_in(const Url& url, std::string_view position);

}  // namespace freshet::feed
