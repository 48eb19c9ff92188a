#include <freshet/operators/elasticsearch/pump/pacer.hpp>

#include <algorithm>
#include <chrono>

namespace freshet::elasticsearch {
namespace {

constexpr std::size_t fewest_items = 125;
constexpr std::size_t first_items = 2000;
constexpr std::size_t most_items = 16'000;
constexpr std::size_t first_concurrency = 2;
constexpr std::size_t most_concurrency = 4;

/// A server that answers within this is not what holds the job up. More in flight would gain
/// nothing, and push the client's own data out of the cache.
constexpr auto instant = std::chrono::milliseconds{10};
/// Only a sink that stores nothing is this quick, and one request at a time then wakes fewer
/// threads.
constexpr auto keeps_up_alone = std::chrono::milliseconds{5};
constexpr auto prompt = std::chrono::seconds{1};
constexpr auto slow = std::chrono::seconds{5};

constexpr std::size_t answers_per_added_request = 4;
/// Sizes that have never been accepted are tried this rarely.
constexpr std::size_t answers_per_probe = 64;
/// After this many, the refusals are no strays: the limit has been lowered.
constexpr std::size_t most_strays = 16;

}  // namespace

Pacer::Pacer(const PumpOptions& options)
    : options_{options},
      items_{options.max_items.value_or(first_items)},
      bytes_{options.max_bytes},
      concurrency_{options.concurrency.value_or(first_concurrency)} {}

void Pacer::answered(std::size_t items, Clock::duration latency) {
  if (latency >= slow) {
    halve_items();
    return;
  }
  ++streak_;
  // A few items are answered at once by any server, which says nothing about a full request.
  const bool waits_for_us = latency < instant && items >= std::min(items_, first_items);
  if (waits_for_us || (latency < prompt && items >= items_)) {
    items_ =
        options_.max_items.value_or(std::min(items_ * 2, waits_for_us ? first_items : most_items));
  }
  if (streak_ % answers_per_added_request == 0) {
    const std::size_t enough = latency < keeps_up_alone ? 1 : first_concurrency;
    concurrency_ = options_.concurrency.value_or(
        std::min(concurrency_ + 1, waits_for_us ? enough : most_concurrency));
  }
  if (streak_ % answers_per_probe == 0) bytes_ = std::min(bytes_ * 2, options_.max_bytes);
}

void Pacer::overloaded() {
  streak_ = 0;
  halve_items();
  concurrency_ = options_.concurrency.value_or(std::max(concurrency_ / 2, 1UZ));
}

void Pacer::accepted(std::size_t bytes) {
  largest_accepted_ = std::max(largest_accepted_, bytes);
  if (bytes >= last_refused_ - (last_refused_ / 4)) strays_ = 0;
  bytes_ = std::max(bytes_, std::min({bytes_ * 2, largest_accepted_, options_.max_bytes}));
}

void Pacer::too_large(std::size_t bytes) {
  bytes_ = std::clamp(bytes / 2, 1UZ, bytes_);
  last_refused_ = bytes;
  if (bytes <= largest_accepted_ && ++strays_ < most_strays) return;
  if (bytes <= largest_accepted_) largest_accepted_ = bytes_;
  streak_ = 0;
}

void Pacer::halve_items() {
  items_ = options_.max_items.value_or(std::max(items_ / 2, fewest_items));
}

}  // namespace freshet::elasticsearch
