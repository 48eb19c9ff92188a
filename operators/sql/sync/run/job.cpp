#include <freshet/operators/sql/sync/run/job.hpp>

#include <algorithm>
#include <limits>
#include <utility>

#include <freshet/operators/sql/sync/poll/position.hpp>

namespace freshet::sql::syncing {
namespace {

class ScanJob final : public Job {
 public:
  ScanJob(const SyncOptions& options, const TaskInfo& task, Writer& writer) : writer_{writer} {
    if (task.index == 0) writer.push(writer.reader().keyless());
    if (task.parallelism == 1) return;
    // There may be fewer ranges than tasks. The last task takes any that are left over.
    const std::vector<Key> bounds = Position::restore(*options.seed).bounds;
    scan_.finished = task.index > bounds.size();
    if (task.index > 0 && !scan_.finished) scan_.rest.after = bounds[task.index - 1];
    if (task.index < bounds.size() && task.index + 1 < task.parallelism) {
      scan_.rest.through = bounds[task.index];
    }
  }

  std::optional<Clock::time_point> step() override {
    if (scan_.finished) return std::nullopt;
    writer_.push(live_page(writer_, scan_));
    return Clock::time_point{};
  }

 private:
  Writer& writer_;
  Scan scan_;
};

class IdsJob final : public Job {
 public:
  IdsJob(IdList& ids, Writer& writer) : ids_{ids}, writer_{writer} {}

  std::optional<Clock::time_point> step() override {
    if (ids_.empty()) return std::nullopt;
    writer_.write_some(ids_, writer_.pending_index());
    return Clock::time_point{};
  }

 private:
  IdList& ids_;
  Writer& writer_;
};

}  // namespace

std::unique_ptr<Job> scan_job(const SyncOptions& options, const TaskInfo& task, Writer& writer) {
  return std::make_unique<ScanJob>(options, task, writer);
}

std::unique_ptr<Job> ids_job(const SyncOptions& options, Writer& writer) {
  return std::make_unique<IdsJob>(*options.ids, writer);
}

Batch live_page(Writer& writer, Scan& scan) {
  const auto version_age =
      std::min<Clock::duration>(writer.lifetime() / 4, std::chrono::minutes{1});
  Batch page = writer.reader().page(scan, version_age, std::numeric_limits<std::size_t>::max());
  page.skips_removals = true;
  return page;
}

}  // namespace freshet::sql::syncing
