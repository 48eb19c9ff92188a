#include <freshet/operators/sql/assembly/batch_line.hpp>

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include <freshet/operators/sql/database/persist.hpp>

namespace freshet::sql {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t chunk_bytes = std::size_t{256} << 10U;
/// For a task that is never idle, though little reaches this bolt.
constexpr auto linger = 50ms;
/// From then on the wait is shown, and the records do not time out.
constexpr auto slow_after = 5s;

std::size_t bytes_of(const Record& record) {
  std::size_t bytes = 0;
  for (const Value& value : record.values()) bytes += value.data().size();
  return bytes;
}

}  // namespace

BatchLine::BatchLine(BoltContext& context, BatchOptions options, const WorkMaker& make)
    : context_{context},
      options_{options},
      poster_{context.poster()},
      limit_{options.records},
      on_abort_{context.abort_token(), [this] { stop_.request_stop(); }},
      thread_context_{stop_.get_token(),
                      [this](std::string reason) {
                        post([this, reason = std::move(reason)] { set_waiting(reason); });
                      }},
      work_{make(thread_context_)},
      thread_{[this] { serve(stop_.get_token()); }} {}

BatchLine::~BatchLine() {
  *alive_ = false;
  stop_.request_stop();
  context_.cancel(linger_);
  context_.cancel(slow_);
}

void BatchLine::add(const Tuple& input, Emitter& out) {
  Record record = reader_.read(input);
  if (!record.is_delete()) record.source = document_of(record.source);
  queued_.push_back({keep(record), out.hold(), chunk_});
  queued_bytes_ += bytes_of(record);
  if (has_full_batch()) {
    start();
  } else if (running_.empty() && linger_ == TimerId::none) {
    linger_ = context_.after(linger, [this] { start(); });
  }
}

JsonView BatchLine::document_of(Value source) {
  if (source.kind() == Value::Kind::text || source.kind() == Value::Kind::bytes) {
    const auto checked = checker_.check(source.data());
    if (!checked) throw BadRecord{checked.error()};
    source = checked->json;
  }
  if (source.as_json().type() == JsonView::Type::object) return source.as_json();
  throw BadRecord{
      std::format("the document is {}, not an object", describe(source.as_json().type()))};
}

Record BatchLine::keep(const Record& record) {
  if (const std::size_t bytes = bytes_of(record); chunk_->size() + bytes > chunk_->capacity()) {
    chunk_ = std::make_shared<std::string>();
    chunk_->reserve(std::max(bytes, chunk_bytes));
  }
  const auto copy = [this](Value value) {
    if (!value.borrows()) return value;
    const char* const place = chunk_->data() + chunk_->size();
    chunk_->append(value.data());
    return value.moved_by(std::bit_cast<std::uintptr_t>(place) -
                          std::bit_cast<std::uintptr_t>(value.data().data()));
  };
  return {copy(record.source),  copy(record.id),    copy(record.action),
          copy(record.version), copy(record.index), copy(record.type)};
}

bool BatchLine::has_full_batch() const {
  return queued_.size() >= options_.records || queued_bytes_ >= options_.bytes;
}

void BatchLine::start() {
  context_.cancel(std::exchange(linger_, TimerId::none));
  if (running_.empty() && !queued_.empty()) {
    std::size_t bytes = 0;
    for (; !queued_.empty() && running_.size() < limit_ && bytes < options_.bytes;
         queued_.pop_front()) {
      bytes += bytes_of(running_.emplace_back(std::move(queued_.front())).record);
    }
    queued_bytes_ -= bytes;
    slow_ = context_.after(slow_after, [this] {
      if (!waiting_) set_waiting(std::format("a batch has taken more than {}", slow_after));
    });
    const std::scoped_lock lock{mutex_};
    job_.assign_range(running_ | std::views::transform(&Held::record));
    job_time_ = context_.now();
    job_ready_.notify_one();
  }
  update_fullness();
}

void BatchLine::drop_stale() {
  std::erase_if(queued_, [](const Held& held) { return held.receipt.stale(); });
  queued_bytes_ = 0;
  for (const Held& held : queued_) queued_bytes_ += bytes_of(held.record);
  update_fullness();
}

void BatchLine::update_fullness() {
  if (full_ != has_full_batch()) context_.set_full(full_ = !full_);
}

void BatchLine::set_waiting(std::string reason) {
  waiting_ = !reason.empty();
  context_.set_waiting(std::move(reason));
}

void BatchLine::finish(BatchWork::Outcome outcome, const std::exception_ptr& error) {
  context_.cancel(slow_);
  if (waiting_) set_waiting({});
  std::vector<Held> batch = std::exchange(running_, {});
  if (error) return after_error(batch, error);
  if (!outcome.large) limit_ = std::min(limit_ * 2, options_.records);
  // The thread gets its next batch first, since emitting can take long.
  start();
  for (std::size_t position = 0; position < batch.size(); ++position) {
    Held& held = batch[position];
    if (held.receipt.stale()) continue;
    try {
      outcome.finish(position, held.record, held.receipt);
      held.receipt.ack();
    } catch (const BadRecord& fault) {
      held.receipt.reject(fault.what(), held.record.source.data());
    }
  }
}

void BatchLine::after_error(std::vector<Held>& batch, const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const BadRecord& fault) {
    if (batch.size() == 1) {
      batch.front().receipt.reject(fault.what(), batch.front().record.source.data());
    } else {
      for (Held& held : std::views::reverse(batch)) queued_.push_front(std::move(held));
      drop_stale();
    }
    limit_ = (batch.size() + 1) / 2;
    start();
  }
}

void BatchLine::serve(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  while (job_ready_.wait(lock, stop, [this] { return !job_.empty(); })) {
    const std::vector<Record> records = std::exchange(job_, {});
    const Clock::time_point now = job_time_;
    lock.unlock();
    BatchWork::Outcome outcome;
    std::exception_ptr error;
    try {
      persist(stop, thread_context_.on_wait, [&] { outcome = work_->run(records, now); });
    } catch (...) {
      error = std::current_exception();
    }
    if (stop.stop_requested()) return;
    post(
        [this, outcome = std::move(outcome), error] mutable { finish(std::move(outcome), error); });
    lock.lock();
  }
}

void BatchLine::post(Callback callback) {
  poster_([alive = alive_, callback = std::move(callback)] mutable {
    if (*alive) callback();
  });
}

}  // namespace freshet::sql
