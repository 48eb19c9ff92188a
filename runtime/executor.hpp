#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <freshet/runtime/claims.hpp>
#include <freshet/runtime/inbox.hpp>
#include <freshet/runtime/outbox.hpp>
#include <freshet/runtime/worker.hpp>

namespace freshet::runtime {

class BoltTask;
class SpoutTask;
class Task;

/// Runs one chain of tasks on the calling thread, in rounds: take in frames and callbacks, work for
/// a moment, send what is due, and sleep if there is nothing to do.
class Executor final : public Outbox::Carrier {
 public:
  Executor(Worker& worker, std::size_t chain);
  ~Executor() override;

  /// Returns when every task has ended, or the run is given up.
  void run();

  // For the tasks.

  [[nodiscard]] Worker& worker() const { return worker_; }
  [[nodiscard]] const Plan& plan() const { return worker_.plan(); }
  [[nodiscard]] Claims& claims() { return claims_; }
  /// Null unless `task` is a bolt of this chain.
  [[nodiscard]] BoltTask* bolt(TaskId task) const;
  [[nodiscard]] Outbox& outbox(TaskId from, TaskId to);

  /// While a bolt is full or an outbox has a backlog, the chain takes no input.
  [[nodiscard]] bool stalled() const { return stalls_ > 0; }
  void set_stalled(bool stalled) { stalls_ += stalled ? 1 : -1; }
  void abort(std::string_view who, const std::exception_ptr& error);
  [[nodiscard]] bool aborted() const { return worker_.aborted(); }

  /// Takes in news of a source, and passes a rewind down the chain.
  void observe(TaskId source, std::uint32_t epoch, std::uint64_t acked_prefix);
  /// Does what an exception out of `task` means for `tuple`.
  void fail_tuple(TaskId task, const Tuple& tuple, const Claim& claim,
                  const std::exception_ptr& error);
  /// Tells the tuple's sources, or stores `content` as a dead letter if it is untracked.
  void report(TaskId task, const Claim& claim, const Origin& origin, wire::Note::Kind kind,
              std::string_view reason, std::string_view content);
  /// Keeps a letter that has no source to store it until the end of the round.
  void store_untracked(TaskId task, DeadLetter letter);
  /// At the end of the round, after the round's data.
  void send_later(Frame frame) { credits_.push_back(std::move(frame)); }

 private:
  void send(Frame frame) override;
  void set_backlog(bool has_backlog) override;
  bool await_credit() override;

  void start();
  void run_round();
  void receive(Clock::duration patience);
  void dispatch_received();
  /// True if there may be more to do at once.
  bool work(Clock::time_point now);
  void seal_batches(Clock::time_point now, bool at_once);
  void send_notes();
  void expire_held_tuples(Clock::time_point now);
  [[nodiscard]] Clock::time_point next_deadline() const;
  [[nodiscard]] bool done() const;

  Worker& worker_;
  std::size_t chain_;
  Mailbox& mailbox_;
  ChainStatus& status_;
  Claims claims_;
  int stalls_ = 0;
  int backlogs_ = 0;
  Pacer pacer_;

  std::vector<std::unique_ptr<Task>> tasks_;
  SpoutTask* spout_ = nullptr;
  std::vector<BoltTask*> bolts_;
  std::optional<Inbox> inbox_;
  std::map<std::pair<TaskId, TaskId>, Outbox> outboxes_;

  std::vector<Frame> received_;
  std::vector<Frame> credits_;
  std::vector<DeadLetter> untracked_letters_;
  Clock::duration patience_{};
  std::optional<Clock::time_point> seal_due_;
  std::optional<Clock::time_point> expiry_due_;
};

}  // namespace freshet::runtime
