#include <freshet/runtime/status/board.hpp>

#include <chrono>
#include <utility>

#include <freshet/runtime/status/metrics.hpp>
#include <freshet/runtime/status/shown_text.hpp>
#include <freshet/runtime/status/status_json.hpp>

namespace freshet::runtime {
namespace {

double seconds_since_1970() {
  return std::chrono::duration<double>{std::chrono::system_clock::now().time_since_epoch()}.count();
}

}  // namespace

void Board::begin(const Plan& plan, const RunOptions& options) {
  const std::scoped_lock lock{mutex_};
  job_.emplace(plan, options);
  refresh();
}

void Board::take(std::size_t worker, wire::WorkerSample sample, Clock::time_point now) {
  const std::scoped_lock lock{mutex_};
  for (const wire::Event& event : sample.events()) history_.add_event(worker, event);
  sample.clear_events();
  if (!job_->take(worker, std::move(sample), now) || worker != job_->own_worker) return;
  job_->forget_silent_workers(now);
  history_.add_point(*job_, seconds_since_1970());
  refresh();
}

void Board::end(const Report& report) {
  const std::scoped_lock lock{mutex_};
  job_->outcome = report.outcome;
  job_->error = shown_text(report.error);
  for (Job::Task& task : job_->tasks) task.recent = {};
  refresh();
}

void Board::refresh() {
  diagnosis_ = diagnose(*job_);
  json_.clear();
  metrics_.clear();
}

Diagnosis Board::diagnosis() const {
  const std::scoped_lock lock{mutex_};
  return diagnosis_;
}

std::string Board::json() {
  const std::scoped_lock lock{mutex_};
  if (json_.empty()) json_ = status_json(job_, diagnosis_, history_, seconds_since_1970());
  return json_;
}

std::string Board::metrics() {
  const std::scoped_lock lock{mutex_};
  if (metrics_.empty()) metrics_ = prometheus_text(job_, diagnosis_);
  return metrics_;
}

}  // namespace freshet::runtime
