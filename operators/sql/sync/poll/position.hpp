#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/sql/sync/source_query.hpp>

namespace freshet::sql::syncing {

/// How far a source has been followed. The lists have a value for each polled query.
struct Position {
  /// The highest values that the change columns had at a time. Null where there was none.
  struct Mark {
    std::vector<Datum> values;
    std::int64_t clock = 0;
  };

  /// Differs between sources that cannot share a position.
  std::string fingerprint;
  /// No row with a lower value is still to be committed, so polls read from these on.
  std::vector<Datum> floors;
  /// Becomes the floors once every transaction that was under way at its time has ended.
  std::optional<Mark> next;
  /// The first floors were taken at this time, on trust. What was under way then may commit below
  /// them, which only a comparison of all rows can find.
  std::optional<std::int64_t> blind_at;

  bool loading = false;
  std::optional<Key> loaded_through;
  /// Where the ranges of a parallel scan meet.
  std::vector<Key> bounds;

  [[nodiscard]] std::string stored() const;
  /// Throws `FatalError` if `text` is not what `stored` gave.
  static Position restore(std::string_view text);
};

}  // namespace freshet::sql::syncing
