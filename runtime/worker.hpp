#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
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
#include <freshet/runtime/status/journal.hpp>
#include <freshet/runtime/status/peer_news.hpp>
#include <freshet/runtime/task_status.hpp>

namespace freshet::runtime {

/// How near a worker's own tasks are to their end.
struct Progress {
  bool started = false;
  bool prepared = false;  ///< It has started, and so have all of its bolts.
  bool ready = false;     ///< Its spouts read no more, and all that they read is acked.
  bool input_ended = false;
  bool stopping = false;
  bool ended = false;
  bool failed = false;
};

/// What the threads of one run in one process share. Safe from any thread.
class Worker {
 public:
  Worker(const Topology& topology, RunOptions options);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const RunOptions& options() const { return options_; }
  /// This worker's own.
  [[nodiscard]] const std::vector<std::size_t>& chains() const { return chains_; }
  [[nodiscard]] bool has_peers() const { return plan_.workers() > 1; }
  [[nodiscard]] zmq::context_t& context() { return context_; }
  /// Of another worker's chain, this is the network's mailbox.
  [[nodiscard]] const std::shared_ptr<Mailbox>& mailbox(std::size_t chain) const {
    return mailboxes_[chain];
  }
  [[nodiscard]] Mailbox& network_mailbox() { return *network_mailbox_; }
  /// Delivers `frame` to the thread of the task that it is addressed to.
  void send(Frame frame);
  [[nodiscard]] TaskStatus& status(TaskId task) { return statuses_[task]; }
  [[nodiscard]] DeadLetterFile& dead_letters() { return dead_letters_; }
  [[nodiscard]] ChainStatus& chain_status(std::size_t chain) { return chain_statuses_[chain]; }
  [[nodiscard]] Journal& journal() { return journal_; }
  [[nodiscard]] PeerNews& peer_news() { return peer_news_; }

  /// Each thread calls this when its bolts are prepared. It returns when all have and the start is
  /// allowed, or on an abort.
  void await_prepared();
  void thread_ended();
  /// True once every thread has ended.
  bool await_threads(Clock::duration patience);

  /// Has the spouts stop, and the topology finish what they emitted.
  void drain();
  /// As `drain`, at the user's request.
  void stop();
  [[nodiscard]] bool draining() const { return draining_.load(std::memory_order_relaxed); }
  /// Gives the run up.
  void abort();
  [[nodiscard]] std::stop_token abort_token() const { return abort_.get_token(); }
  [[nodiscard]] bool aborted() const { return abort_.stop_requested(); }

  /// Makes the run end as a failure. The first error is the one that is reported.
  void record_error(std::string_view who, const std::exception_ptr& error);
  /// A spout reads no more, and all that it read is acked.
  void note_spout_ready(bool input_ended);
  void note_earlier_dead_letters(std::uint64_t letters) { earlier_dead_letters_ += letters; }

  [[nodiscard]] Report report(bool ended) const;

  // Between the tasks and the network. A worker without peers may start and close at any time.

  [[nodiscard]] Progress progress() const;
  /// Tuples of each source count from `first_epochs` on, by task.
  void allow_start(std::vector<std::uint32_t> first_epochs);
  [[nodiscard]] std::uint32_t first_epoch(TaskId source) const;
  void note_epoch(TaskId source, std::uint32_t epoch);
  [[nodiscard]] std::vector<std::uint32_t> highest_epochs() const;
  void allow_close();
  [[nodiscard]] bool may_close() const { return may_close_; }
  void set_misses_a_peer(bool missing) { misses_a_peer_ = missing; }
  [[nodiscard]] bool misses_a_peer() const { return misses_a_peer_; }

 private:
  void wake_all();
  void wake_network();

  Plan plan_;
  RunOptions options_;
  Clock::time_point started_ = Clock::now();
  std::vector<std::size_t> chains_;
  zmq::context_t context_;
  std::shared_ptr<Mailbox> network_mailbox_;
  std::vector<std::shared_ptr<Mailbox>> mailboxes_;  // shared with posters, which outlive the run
  std::deque<TaskStatus> statuses_;
  std::deque<ChainStatus> chain_statuses_;
  Journal journal_;
  PeerNews peer_news_;
  DeadLetterFile dead_letters_;

  std::atomic<bool> draining_ = false;
  std::stop_source abort_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> may_close_;
  std::atomic<bool> misses_a_peer_ = false;
  std::atomic<std::uint64_t> earlier_dead_letters_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::size_t prepared_ = 0;
  bool may_start_;
  std::size_t busy_spouts_ = 0;
  bool unfinished_ = false;
  std::size_t ended_ = 0;
  std::vector<std::uint32_t> first_epochs_;
  std::vector<std::uint32_t> highest_epochs_;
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
