#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <freshet/operators/elasticsearch/lookup/lookup_cache.hpp>
#include <freshet/operators/sql/cache_options.hpp>
#include <freshet/operators/sql/lookup.hpp>

namespace freshet::sql {

/// Asks a lookup only for what its cache may not answer: see `CacheOptions`.
class CachedLookup {
 public:
  CachedLookup(std::unique_ptr<Lookup> lookup, const CacheOptions& options);

  /// `version` is the highest among the records that ask. Returns how many keys were cached.
  std::size_t fetch(std::span<const JsonView> keys, std::int64_t version, Clock::time_point now,
                    Answers& answers);

 private:
  std::unique_ptr<Lookup> lookup_;
  elasticsearch::LookupCache cache_;
  bool by_version_;
};

}  // namespace freshet::sql
