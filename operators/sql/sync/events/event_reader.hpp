#pragma once

#include <span>
#include <string>
#include <vector>

#include <freshet/operators/sql/sync/poll/lineage.hpp>
#include <freshet/operators/sql/sync/read/batch.hpp>
#include <freshet/operators/sql/sync/sync_options.hpp>

namespace freshet::sql::syncing {

/// What some change events ask for.
struct Changes {
  struct Partial {
    std::string id;
    Json fields;
  };

  std::vector<std::string> documents;  ///< To be assembled.
  /// For each lineage but the first, ids of its rows.
  std::vector<IdList> joined;
  std::vector<Partial> partials;  ///< In the order of their events.
  Batch unfit;
  /// Rows have changed that the events do not name, as when a table is truncated.
  bool unnamed = false;
};

/// Reads change events. Its arguments must outlive it.
class EventReader {
 public:
  /// Throws `ConfigError` if `format` does not go with the source.
  EventReader(const SourceQuery& source, const EventFormat& format,
              std::span<const Lineage> lineages);

  /// Without `partials`, every change has its document assembled.
  [[nodiscard]] Changes read(std::span<const Json> events, bool partials) const;

 private:
  struct Images {
    std::vector<JsonView> before;
    std::vector<JsonView> after;
  };

  void read_event(JsonView event, bool partials, Changes& changes) const;
  void read_root(const Images& images, bool partials, Changes& changes) const;
  void read_joined(const Images& images, std::size_t lineage, Changes& changes) const;
  [[nodiscard]] std::vector<std::string> root_ids(JsonView row) const;
  [[nodiscard]] Json columns_in(JsonView row) const;

  const SourceQuery& source_;
  const EventFormat& format_;
  std::span<const Lineage> lineages_;
  const std::vector<std::string>& key_paths_;
};

}  // namespace freshet::sql::syncing
