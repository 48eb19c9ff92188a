#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace freshet::scalars {

using Instant = std::chrono::sys_time<std::chrono::milliseconds>;

/// The latest instant that an ISO 8601 time or a count since 1970 can mean: a bare date lasts all
/// day. A time that names no zone is in `zone`, or else in UTC.
std::optional<Instant> read_instant(std::string_view text,
                                    const std::chrono::time_zone* zone = nullptr);

}  // namespace freshet::scalars
