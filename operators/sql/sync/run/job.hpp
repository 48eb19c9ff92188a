#pragma once

#include <memory>
#include <optional>

#include <freshet/operators/sql/sync/run/writer.hpp>

namespace freshet::sql::syncing {

/// What the reader's thread does between requests.
class Job {
 public:
  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  /// Does a little, and says when it wants to be called again. Nothing if it is through.
  virtual std::optional<Clock::time_point> step() = 0;
  /// Rows have changed, and nobody has said which.
  virtual void suspect_changes() {}
};

/// For `Mode::scan`: the task's share of the rows.
std::unique_ptr<Job> scan_job(const SyncOptions& options, const TaskInfo& task, Writer& writer);
/// For `Mode::ids`.
std::unique_ptr<Job> ids_job(const SyncOptions& options, Writer& writer);

/// The next page of a load, whose rows that are marked as deleted need no delete.
Batch live_page(Writer& writer, Scan& scan);

}  // namespace freshet::sql::syncing
