#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

namespace freshet::http {

/// Before `more` is added to a body that may grow to `limit`. A string that doubles holds its text
/// twice as it moves, so a large one takes all its room at once: pages cost nothing until written.
inline void make_room(std::string& body, std::size_t more, std::size_t limit) {
  constexpr std::size_t large = std::size_t{16} << 20U;
  constexpr std::size_t most = std::size_t{1} << 30U;
  const std::size_t needed = body.size() + more;
  if (needed > large && needed > body.capacity()) body.reserve(std::min(limit, most) + large);
}

}  // namespace freshet::http
