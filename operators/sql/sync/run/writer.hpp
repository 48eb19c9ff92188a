#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <freshet/operators/sql/sync/compare/comparer.hpp>
#include <freshet/operators/sql/sync/events/event_reader.hpp>
#include <freshet/operators/sql/sync/read/row_reader.hpp>
#include <freshet/operators/sql/sync/run/handoff.hpp>

namespace freshet::sql::syncing {

/// Turns ids and events into batches for the task. It runs on the reader's thread, and all that it
/// is given must outlive it.
class Writer {
 public:
  Writer(const SourceQuery& source, const SyncOptions& options, const TaskInfo& task,
         const Patience& patience, Handoff& handoff);

  [[nodiscard]] Session& session() { return session_; }
  [[nodiscard]] RowReader& reader() { return reader_; }
  [[nodiscard]] const std::vector<Lineage>& lineages() const { return lineages_; }
  /// Null if there is no replica.
  [[nodiscard]] Comparer* comparer() { return comparer_ ? &*comparer_ : nullptr; }
  /// How long a version protects a document from a delete that comes after it.
  [[nodiscard]] std::chrono::milliseconds lifetime() const { return lifetime_; }

  void push(Batch batch);
  /// Assembles the next few documents of `ids`.
  void write_some(IdList& ids, const std::string& second_index = {});
  void write(IdList ids, const std::string& second_index = {});
  /// Writes those that are not stored as they should be.
  void write_if_different(IdList ids);
  /// True if rows have changed that the request does not name.
  bool serve(Request request);
  /// Raises `gc_deletes`, if that is still to be done and the index exists by now.
  void protect_deletes();
  /// The index that must get the changes that are known by now too, if any.
  std::string pending_index();

 private:
  void update(std::span<const Changes::Partial> partials, std::vector<std::string>& to_assemble);

  const SyncOptions& options_;
  Patience patience_;
  Handoff& handoff_;
  Session session_;
  RowReader reader_;
  std::vector<Lineage> lineages_;
  EventReader events_;
  std::optional<Comparer> comparer_;
  std::chrono::milliseconds lifetime_;
  std::optional<Clock::time_point> protect_at_;
  std::string last_pending_;
};

}  // namespace freshet::sql::syncing
