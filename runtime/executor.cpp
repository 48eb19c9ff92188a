#include <freshet/runtime/executor.hpp>

#include <algorithm>
#include <chrono>
#include <format>
#include <random>

#include <freshet/runtime/bolt_task.hpp>
#include <freshet/runtime/spout_task.hpp>

namespace freshet::runtime {
namespace {

/// The longest that a busy thread keeps a partly filled batch.
constexpr std::chrono::milliseconds batch_linger{5};
constexpr int expiry_checks_per_timeout = 4;

std::uint64_t random_seed() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>{}(device);
}

}  // namespace

Executor::Executor(Worker& worker, std::size_t chain)
    : worker_{worker},
      chain_{chain},
      mailbox_{*worker.mailbox(chain)},
      status_{worker.chain_status(chain)},
      claims_{worker.plan().tasks().size(), random_seed()} {}

Executor::~Executor() = default;

void Executor::run() {
  try {
    start();
    while (!aborted() && !done()) run_round();
  } catch (...) {
    abort(plan().name_of(plan().chains()[chain_].front()), std::current_exception());
  }
  for (const std::unique_ptr<Task>& task : tasks_) task->dismantle();
  mailbox_.close();
}

void Executor::start() {
  for (const TaskId task : plan().chains()[chain_]) {
    if (plan().component_of(task).is_spout()) {
      auto spout = std::make_unique<SpoutTask>(*this, task);
      spout_ = spout.get();
      tasks_.push_back(std::move(spout));
    } else {
      auto bolt = std::make_unique<BoltTask>(*this, task);
      bolts_.push_back(bolt.get());
      tasks_.push_back(std::move(bolt));
    }
  }
  if (spout_ == nullptr) inbox_.emplace(*this, *bolts_.front());
  for (const std::unique_ptr<Task>& task : tasks_) task->router().connect();

  const auto start_task = [&](Task& task) {
    if (!aborted()) task.guard([&] { task.start(); });
  };
  status_.pulse.set(1);
  for (BoltTask* bolt : bolts_) start_task(*bolt);
  status_.pulse.set(2);
  worker_.await_prepared();
  status_.pulse.set(3);
  for (TaskId source = 0; source < plan().tasks().size(); ++source) {
    claims_.distrust_below(source, worker_.first_epoch(source));
  }
  if (spout_ != nullptr) start_task(*spout_);
}

void Executor::run_round() {
  receive(received_.empty() && !mailbox_.has_posts() ? patience_ : Clock::duration{});
  if (aborted()) return;
  dispatch_received();
  if (mailbox_.has_posts()) {
    for (Callback& callback : mailbox_.take_posts()) callback();
  }
  const Clock::time_point start = Clock::now();
  for (const std::unique_ptr<Task>& task : tasks_) task->fire_timers(start);

  const bool busy = work(start);
  if (aborted()) return;
  const bool idle = !busy && !stalled();
  if (idle) std::ranges::for_each(bolts_, &BoltTask::on_idle);

  const Clock::time_point now = Clock::now();
  seal_batches(now, idle);
  expire_held_tuples(now);
  send_notes();
  worker_.dead_letters().store(untracked_letters_);
  untracked_letters_.clear();
  for (const std::unique_ptr<Task>& task : tasks_) {
    task->publish(now);
    if (!aborted()) task->try_to_end();
  }
  const bool more = busy || !claims_.notes().empty() || !untracked_letters_.empty();
  patience_ = more ? Clock::duration{} : next_deadline() - now;
}

bool Executor::work(Clock::time_point now) {
  pacer_.start(now);
  if (spout_ != nullptr) return spout_->work(now, pacer_) && !stalled();
  if (!inbox_ || inbox_->empty() || stalled()) return false;
  inbox_->work(pacer_);
  // The last look keeps a batch open if its rest is about to come.
  if (inbox_->empty() && seal_due_) receive({});
  return !stalled() && (!inbox_->empty() || !received_.empty());
}

void Executor::receive(Clock::duration patience) {
  const std::uint64_t beat = status_.pulse.get();
  const auto first_new = std::ssize(received_);
  status_.pulse.set(beat + 1);
  mailbox_.receive(received_, patience);
  status_.pulse.set(beat + 2);

  // Credit runs no operator's code, so it can be taken in even in the middle of an emit.
  const auto take_credit = [&](const Frame& frame) {
    if (!frame.header.has_credit()) return false;
    outbox(frame.header.to(), frame.header.from()).credit(frame.header.credit().bytes());
    return true;
  };
  received_.erase(std::remove_if(received_.begin() + first_new, received_.end(), take_credit),
                  received_.end());
}

void Executor::dispatch_received() {
  for (Frame& frame : std::exchange(received_, {})) {
    if (frame.header.has_notes() && spout_ != nullptr) {
      spout_->on_notes(frame.header.notes());
    } else if (inbox_) {
      // A rewind counts at once, so that what is queued before it is dropped unprocessed.
      const wire::Control& control = frame.header.control();
      if (frame.header.has_control() && control.kind() == wire::Control::REWIND) {
        observe(control.source(), control.epoch(), control.acked_prefix());
      }
      inbox_->add(std::move(frame));
    }
  }
}

void Executor::send(Frame frame) {
  // After an abort, an end frame would tell the receiver that it has had all of the input.
  if (!aborted()) worker_.send(std::move(frame));
}

void Executor::set_backlog(bool has_backlog) {
  set_stalled(has_backlog);
  backlogs_ += has_backlog ? 1 : -1;
  status_.out_of_credit.set(backlogs_ > 0);
}

bool Executor::await_credit() {
  if (aborted()) return false;
  receive(Clock::duration::max());
  return true;
}

void Executor::seal_batches(Clock::time_point now, bool at_once) {
  if (at_once || (seal_due_ && now >= *seal_due_)) {
    for (auto& [channel, outbox] : outboxes_) outbox.seal();
    seal_due_.reset();
  } else if (!seal_due_ && std::ranges::any_of(outboxes_, [](const auto& entry) {
               return entry.second.has_batch();
             })) {
    seal_due_ = now + batch_linger;
  }
}

void Executor::send_notes() {
  for (auto& [source, notes] : std::exchange(claims_.notes(), {})) {
    if (spout_ != nullptr && source == spout_->id()) {
      spout_->on_notes(notes);
      continue;
    }
    Frame frame;
    frame.header.set_from(tasks_.front()->id());
    frame.header.set_to(source);
    frame.header.mutable_notes()->Swap(&notes);
    send(std::move(frame));
  }
  for (Frame& credit : credits_) send(std::move(credit));
  credits_.clear();
}

void Executor::expire_held_tuples(Clock::time_point now) {
  const Clock::duration timeout = worker_.options().message_timeout;
  const Clock::duration step = timeout / expiry_checks_per_timeout;
  if (!claims_.any_open()) return expiry_due_.reset();
  if (expiry_due_ && now < *expiry_due_) return;
  expiry_due_ = now + step;
  if (stalled() || worker_.misses_a_peer() || std::ranges::any_of(bolts_, &Task::is_waiting))
    return;

  const auto holder = std::ranges::find_if(bolts_, &BoltTask::holds_tuples);
  if (holder == bolts_.end()) return;
  claims_.age(step, timeout, inbox_ ? inbox_->current_claim() : nullptr, [&](const Claim& claim) {
    report((*holder)->id(), claim, {.sequence = claim.links.front().tree}, wire::Note::UNSETTLED,
           std::format("a tuple was held for {} ms without an ack: settle it sooner, say what it "
                       "waits for with set_waiting(), or raise message_timeout",
                       worker_.options().message_timeout.count()),
           {});
  });
}

Clock::time_point Executor::next_deadline() const {
  Clock::time_point deadline = Clock::time_point::max();
  const auto consider = [&](std::optional<Clock::time_point> due) {
    deadline = std::min(deadline, due.value_or(deadline));
  };
  consider(seal_due_);
  consider(expiry_due_);
  for (const std::unique_ptr<Task>& task : tasks_) consider(task->next_timer());
  if (spout_ != nullptr) consider(spout_->next_work());
  if (inbox_ && !inbox_->empty() && !stalled()) consider(Clock::time_point{});
  return deadline;
}

bool Executor::done() const {
  return std::ranges::all_of(tasks_, &Task::ended) && untracked_letters_.empty() &&
         std::ranges::none_of(outboxes_,
                              [](const auto& entry) { return entry.second.has_backlog(); });
}

BoltTask* Executor::bolt(TaskId task) const {
  const auto found = std::ranges::find(bolts_, task, &Task::id);
  return found != bolts_.end() ? *found : nullptr;
}

Outbox& Executor::outbox(TaskId from, TaskId to) {
  const std::size_t window =
      std::max<std::size_t>(worker_.options().task_buffer_bytes / plan().senders(to).size(), 1);
  return outboxes_.try_emplace({from, to}, *this, claims_, from, to, window).first->second;
}

void Executor::abort(std::string_view who, const std::exception_ptr& error) {
  worker_.record_error(who, error);
  worker_.abort();
  set_stalled(true);
}

void Executor::observe(TaskId source, std::uint32_t epoch, std::uint64_t acked_prefix) {
  if (!claims_.observe(source, epoch, acked_prefix)) return;
  worker_.note_epoch(source, epoch);
  wire::Control rewind;
  rewind.set_kind(wire::Control::REWIND);
  rewind.set_source(source);
  rewind.set_epoch(epoch);
  rewind.set_acked_prefix(acked_prefix);
  if (spout_ != nullptr) spout_->router().broadcast(rewind);
  for (BoltTask* bolt : bolts_) bolt->on_rewind(rewind);
}

void Executor::fail_tuple(TaskId task, const Tuple& tuple, const Claim& claim,
                          const std::exception_ptr& error) {
  if (is_a<FatalError>(error)) return abort(plan().name_of(task), error);
  wire::Note::Kind kind = wire::Note::THREW;
  if (is_a<BadRecord>(error)) kind = wire::Note::REJECTED;
  if (is_a<Unavailable>(error)) kind = wire::Note::UNAVAILABLE;
  report(task, claim, tuple.origin(), kind, message_of(error),
         claim.links.empty() ? tuple.to_json().text() : "");
}

void Executor::report(TaskId task, const Claim& claim, const Origin& origin, wire::Note::Kind kind,
                      std::string_view reason, std::string_view content) {
  if (claims_.is_stale(claim)) return;
  const TaskId local = bolt(task) != nullptr ? task : tasks_.back()->id();
  worker_.status(local).counter(kind == wire::Note::REJECTED ? "rejected" : "failed").add();
  if (!claim.links.empty()) {
    return claims_.report(claim, origin.sequence, kind, plan().tasks()[task].component, reason);
  }
  store_untracked(local, {.key = origin.key,
                          .component = plan().component_of(task).name,
                          .reason = std::string{reason},
                          .original = std::string{content}});
}

void Executor::store_untracked(TaskId task, DeadLetter letter) {
  worker_.status(task).counter("dead_letters").add();
  worker_.journal().add_letter(letter);
  untracked_letters_.push_back(std::move(letter));
}

}  // namespace freshet::runtime
