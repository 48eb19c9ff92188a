#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

namespace freshet {

/// How items are batched into requests. Each task has a pump of its own.
struct PumpOptions {
  /// Items in a request. Unless fixed here, it adapts to how the server copes.
  std::optional<std::size_t> max_items;
  /// A request takes no more items once its body has this size.
  std::size_t max_bytes = std::size_t{2} << 20U;
  /// Requests in flight. Unless fixed here, it adapts between 1 and 4.
  std::optional<std::size_t> concurrency;
  /// How long an item waits for others to join it. Unless fixed here, a partly filled request
  /// leaves as soon as no more input is at hand, and after 50 ms at the latest.
  std::optional<std::chrono::milliseconds> linger;
  /// The pause after a failure doubles from the first to the longest. Jitter takes up to half off.
  std::chrono::milliseconds first_backoff{100};
  std::chrono::milliseconds longest_backoff = std::chrono::seconds{10};
};

}  // namespace freshet
