#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <freshet/operators/sql/sync/read/batch.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::sql::syncing {

/// Work that the task has for the thread that reads the database.
struct Request {
  std::vector<std::string> ids;  ///< Documents to assemble.
  std::vector<Json> events;
  Batch unfit;  ///< Messages that are no events.
  /// For `Batch::events`.
  std::uint64_t events_end = 0;
};

/// Between the thread that reads, whose calls block and throw `Cancelled` once it is stopped, and
/// the task that emits, whose calls never wait.
class Handoff {
 public:
  /// `wake` is called, on the reader's thread, when the task has something to do.
  Handoff(std::function<void()> wake, std::stop_token stop)
      : wake_{std::move(wake)}, stop_{std::move(stop)} {}

  // The reader's side.

  void push(Batch batch);
  /// Returns once all that was pushed is written.
  void await_settled();
  /// Waits for one until `deadline`. Call `served` once its batches are pushed.
  std::optional<Request> take_request(Clock::time_point deadline);
  void served();
  /// Whether it has nothing left to do but serve requests.
  void set_caught_up(bool caught_up);
  void fail(std::exception_ptr failure);

  // The task's side.

  /// Throws what the reader failed with, once the batches before that are taken.
  std::optional<Batch> take();
  /// One more of the batches is written.
  void settled();
  void request(Request request);
  [[nodiscard]] std::size_t open_requests() const;
  /// Whether the reader has caught up, and all that it pushed is written.
  [[nodiscard]] bool is_done() const;

 private:
  void change(const std::function<void()>& action);

  std::function<void()> wake_;
  std::stop_token stop_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Batch> batches_;
  std::deque<Request> requests_;
  std::size_t unsettled_ = 0;
  std::size_t open_requests_ = 0;
  bool caught_up_ = false;
  std::exception_ptr failure_;
};

}  // namespace freshet::sql::syncing
