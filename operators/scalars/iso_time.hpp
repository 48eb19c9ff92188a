#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace freshet::scalars {

/// What an ISO 8601 text says, and no more.
struct IsoTime {
  std::chrono::year_month_day day;
  std::optional<std::chrono::nanoseconds> time_of_day;
  std::optional<std::chrono::minutes> offset;  ///< East of UTC.
};

/// Reads `2024-01-31`, then perhaps `T10:30`, seconds, a fraction and a zone. Slashes may stand for
/// the dashes, and a space for the `T`.
std::optional<IsoTime> read_iso_time(std::string_view text);

}  // namespace freshet::scalars
