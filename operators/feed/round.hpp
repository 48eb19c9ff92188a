#pragma once

#include <cstdint>
#include <stop_token>
#include <string>

#include <freshet/operators/feed/feed_options.hpp>
#include <freshet/operators/feed/fetcher.hpp>
#include <freshet/operators/feed/reply/body.hpp>

namespace freshet::feed {

/// What one poll brought, over all of its pages.
struct Round {
  std::string cursor;  ///< For the next one. Empty if the feed has none.
  std::size_t pages = 0;
  std::uint64_t items = 0;
  std::uint64_t digest = 0;  ///< Of the items.
};

struct Since {
  std::string cursor;  ///< Empty for the first round.
  /// The round is dropped if it starts by giving that cursor again. This spares a run that is
  /// catching up a second reading of a feed that is a plain file.
  bool drop_repeat = false;
};

struct RoundListener {
  Body::Deliver deliver;
  Fetcher::OnWaiting on_waiting;
};

/// Asks for what has changed `since`, and reads every page to its end.
/// Throws `Failure`, perhaps after delivering some items, and `file::Interrupted` after a stop.
Round read_round(const FeedOptions& options, const Since& since, const RoundListener& listener,
                 const std::stop_token& stop);

/// Reads the start of the first page, and throws `FatalError` if that fails, or none of its items
/// can be used.
void probe(const FeedOptions& options);

/// "the feed at https://host:443". The path is left out, as it can be a secret too.
std::string name_of(const FeedOptions& options);

}  // namespace freshet::feed
