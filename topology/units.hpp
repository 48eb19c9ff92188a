#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>

namespace freshet {

// These throw `ConfigError`, without quoting the text: it may be a secret in the wrong place.

/// true, yes or on, and false, no or off, in any case.
bool parse_boolean(std::string_view text);
std::size_t parse_count(std::string_view text, std::size_t least, std::size_t most);
/// Bytes, or a number with a unit such as KB or MiB, which are all powers of 1024. At most 1 GiB.
std::size_t parse_size(std::string_view text);
/// A number with ms, s, m, h or d, or 0. At most 30 days.
std::chrono::milliseconds parse_duration(std::string_view text);

}  // namespace freshet
