#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include <freshet/operators/sql/batch_options.hpp>
#include <freshet/operators/sql/lookup.hpp>
#include <freshet/topology/bolt.hpp>
#include <freshet/topology/json/json_checker.hpp>
#include <freshet/topology/record.hpp>

namespace freshet::sql {

/// What a `BatchBolt` does with a batch.
class BatchWork {
 public:
  struct Outcome {
    /// Called on the task's thread for each record in turn, while the next batch may be running.
    /// Returning acks the record, and `BadRecord` rejects it.
    std::move_only_function<void(std::size_t position, const Record&, Receipt&)> finish;
    /// A batch of twice the size might not fit.
    bool large = false;
  };

  virtual ~BatchWork() = default;

  /// Called on the line's thread, with exceptions as for `Lookup::fetch`. The `source` of each
  /// record that is no delete is a JSON object.
  virtual Outcome run(std::span<const Record> records, Clock::time_point now) = 0;
};

/// Queues records, and has a thread of its own work on one batch of them at a time.
class BatchLine {
 public:
  using WorkMaker = std::function<std::unique_ptr<BatchWork>(const LookupContext&)>;

  BatchLine(BoltContext& context, BatchOptions options, const WorkMaker& make);
  BatchLine(const BatchLine&) = delete;
  BatchLine& operator=(const BatchLine&) = delete;
  ~BatchLine();

  void add(const Tuple& input, Emitter& out);
  /// Starts a batch of any size, unless one is running.
  void start();
  void drop_stale();

 private:
  struct Held {
    Record record;
    Receipt receipt;
    std::shared_ptr<const std::string> chunk;  // what `record` borrows from
  };

  JsonView document_of(Value source);
  Record keep(const Record& record);
  [[nodiscard]] bool has_full_batch() const;
  void update_fullness();
  void set_waiting(std::string reason);
  void finish(BatchWork::Outcome outcome, const std::exception_ptr& error);
  void after_error(std::vector<Held>& batch, const std::exception_ptr& error);
  void serve(const std::stop_token& stop);
  /// Has the task's thread call it, unless the line has ended by then.
  void post(Callback callback);

  BoltContext& context_;
  BatchOptions options_;
  Poster poster_;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>(true);
  RecordReader reader_;
  JsonChecker checker_;
  std::shared_ptr<std::string> chunk_ = std::make_shared<std::string>();
  std::deque<Held> queued_;
  std::size_t queued_bytes_ = 0;
  std::vector<Held> running_;
  std::size_t limit_;  // of the next batch: halved to find a bad record, and then doubled again
  bool full_ = false;
  bool waiting_ = false;
  TimerId linger_ = TimerId::none;
  TimerId slow_ = TimerId::none;

  std::mutex mutex_;
  std::condition_variable_any job_ready_;
  std::vector<Record> job_;  // the records of `running_`, until the thread takes them
  Clock::time_point job_time_;

  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_abort_;
  LookupContext thread_context_;
  std::unique_ptr<BatchWork> work_;
  std::jthread thread_;
};

}  // namespace freshet::sql
