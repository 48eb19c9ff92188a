#pragma once

#include <chrono>
#include <cstddef>

namespace freshet::sql {

/// Remembers answers, "no rows" included, in each task.
///
/// A record's `version` is the database's clock from before its row was read, so an answer serves
/// it only if it was asked for a record whose version was no lower. Every document is therefore as
/// new as its version says, and the change that caused it is never hidden. A source lets the cache
/// work by keeping one version for many batches, which is safe for a scan: an older version claims
/// less. It must read the clock anew after learning of a change.
struct CacheOptions {
  std::chrono::milliseconds time{0};  ///< How long an answer lasts. Zero turns the cache off.
  std::size_t bytes = std::size_t{16} << 20U;
  /// False if versions are no times, such as a queue's offsets: then only `time` counts.
  bool by_version = true;
};

}  // namespace freshet::sql
