#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/runtime/dead_letter_file.hpp>
#include <freshet/runtime/mailbox.hpp>
#include <freshet/runtime/plan.hpp>
#include <freshet/runtime/run.hpp>

namespace freshet::runtime {

/// What one task tells the report. Its task writes it, and any thread reads it.
class TaskStatus {
 public:
  Counter& counter(std::string_view name);
  void set_waiting(std::string reason);
  [[nodiscard]] std::string waiting() const;
  void add_to(Report::Component& component) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Counter, std::less<>> counters_;
  std::string waiting_;
};

/// What the threads of one run in one process share. Safe from any thread.
class Worker {
 public:
  Worker(const Topology& topology, RunOptions options);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const RunOptions& options() const { return options_; }
  [[nodiscard]] const std::shared_ptr<Mailbox>& mailbox(std::size_t chain) const {
    return mailboxes_[chain];
  }
  /// Delivers `frame` to the thread of the task that it is addressed to.
  void send(Frame frame);
  [[nodiscard]] TaskStatus& status(TaskId task) { return statuses_[task]; }
  [[nodiscard]] DeadLetterFile& dead_letters() { return dead_letters_; }
  /// Odd while the chain's thread is working, and different after each round.
  [[nodiscard]] std::atomic<std::uint64_t>& pulse(std::size_t chain) { return pulses_[chain]; }

  /// Each thread calls this when its bolts are prepared. It returns when all have, or on an abort.
  void await_prepared();
  void thread_ended();
  /// True once every thread has ended.
  bool await_threads(Clock::duration patience);

  /// Has the spouts stop, and the topology finish what they emitted.
  void drain();
  [[nodiscard]] bool draining() const { return draining_.load(std::memory_order_relaxed); }
  /// Gives the run up.
  void abort();
  [[nodiscard]] std::stop_token abort_token() const { return abort_.get_token(); }
  [[nodiscard]] bool aborted() const { return abort_.stop_requested(); }

  /// Makes the run end as a failure. The first error is the one that is reported.
  void record_error(std::string_view who, const std::exception_ptr& error);
  /// A spout ended before its input did.
  void note_unfinished() { unfinished_ = true; }
  void note_earlier_dead_letters(std::uint64_t letters) { earlier_dead_letters_ += letters; }

  [[nodiscard]] Report report(bool ended) const;

 private:
  void wake_all();

  Plan plan_;
  RunOptions options_;
  Clock::time_point started_ = Clock::now();
  zmq::context_t context_;
  std::vector<std::shared_ptr<Mailbox>> mailboxes_;  // shared with posters, which outlive the run
  std::deque<TaskStatus> statuses_;
  std::deque<std::atomic<std::uint64_t>> pulses_;
  DeadLetterFile dead_letters_;

  std::atomic<bool> draining_ = false;
  std::stop_source abort_;
  std::atomic<bool> unfinished_ = false;
  std::atomic<std::uint64_t> earlier_dead_letters_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::size_t prepared_ = 0;
  std::size_t ended_ = 0;
  Report::Outcome failure_ = Report::Outcome::running;
  std::string error_;
};

/// The text of any exception.
std::string message_of(const std::exception_ptr& error);

template <class Type>
bool is_a(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Type&) {
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace freshet::runtime
