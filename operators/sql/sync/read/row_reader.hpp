#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <freshet/operators/sql/session.hpp>
#include <freshet/operators/sql/sync/read/batch.hpp>
#include <freshet/operators/sql/sync/read/keyed_query.hpp>
#include <freshet/operators/sql/sync/source_query.hpp>

namespace freshet::sql::syncing {

/// A reading of all rows in a range of keys, page by page.
struct Scan {
  KeyRange rest;
  bool finished = false;
  /// Pages share one for a while, which lets the caches of joins work.
  std::optional<Version> version;
};

/// Reads a source's rows as batches of bounded size. Each call waits out an outage.
class RowReader {
 public:
  /// Throws `ConfigError` if the query lacks a column that `source` names.
  RowReader(Session& session, const SourceQuery& source);

  [[nodiscard]] const KeyedQuery& query() const { return query_; }
  /// How many ids the next `fetch` should get.
  [[nodiscard]] std::size_t fetch_size() const;

  /// The next page, with at most `most` rows and a version no older than `version_age`. Rows that
  /// are marked as deleted come as removals.
  Batch page(Scan& scan, Clock::duration version_age, std::size_t most);
  /// The first rows that have a null in their key, as unfit.
  Batch keyless();
  /// A document or a removal for each of `ids`, under a new version. Those that do not fit into
  /// the batch stay in `ids`.
  Batch fetch(std::vector<std::string>& ids);
  /// Those of `ids` that no row has.
  std::vector<std::string> without_row(std::span<const std::string> ids);

 private:
  class Writer;

  Version new_version(Connection& connection);
  void add_removal(Batch& batch, const std::string& id) const;
  void note_sizes(const Batch& batch);

  Session& session_;
  std::string deleted_column_;
  KeyedQuery query_;
  std::int64_t last_clock_ = 0;
  std::size_t fitting_rows_ = 256;
};

/// Whether a `deleted_column` with this value marks its row as deleted.
bool marks_deleted(Cell flag);

/// What `make` gives for a connection of `session`.
template <class Make>
auto made_with(Session& session, Make make) {
  std::optional<std::invoke_result_t<Make, Connection&>> made;
  session.run([&](Connection& connection) { made.emplace(make(connection)); });
  return *std::move(made);
}

}  // namespace freshet::sql::syncing
