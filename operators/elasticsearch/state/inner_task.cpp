#include <freshet/operators/elasticsearch/state/inner_task.hpp>

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>

namespace freshet::elasticsearch {

struct InnerTask::Mailbox {
  std::mutex mutex;
  std::condition_variable_any arrived;
  std::vector<Callback> callbacks;
};

InnerTask::InnerTask(TaskContext& outer)
    : ForwardingContext{outer},
      mailbox_{std::make_shared<Mailbox>()},
      inputs_{.bolt = outer.task().component} {}

void InnerTask::run_until(const std::function<bool()>& done) {
  const std::stop_token abort = abort_token();
  while (!done()) {
    if (abort.stop_requested()) throw Unavailable{"the run is being given up"};
    if (timers_.fire_one(now(), [this] { return now(); })) continue;
    std::unique_lock lock{mailbox_->mutex};
    const Clock::duration pause =
        timers_.next_due().value_or(now() + std::chrono::hours{1}) - now();
    mailbox_->arrived.wait_for(lock, abort, pause, [&] { return !mailbox_->callbacks.empty(); });
    std::vector<Callback> callbacks = std::exchange(mailbox_->callbacks, {});
    lock.unlock();
    for (Callback& callback : callbacks) callback();
  }
  if (std::exchange(lost_one_, false)) {
    throw FatalError{"a write was dropped before the server had confirmed it"};
  }
}

void InnerTask::execute(Bolt& bolt, const Tuple& tuple) {
  executing_ = &tuple;
  try {
    bolt.execute(tuple, *this);
  } catch (const FatalError&) {
    throw;
  } catch (const Unavailable&) {
    throw;
  } catch (const std::exception& error) {
    // A mapper's answers depend on the tuple alone, so a replay would only block the stream.
    rejections_.push_back({.tuple = &tuple, .reason = error.what()});
  }
}

TimerId InnerTask::after(Clock::duration delay, Callback callback) {
  return timers_.add(now() + delay, std::move(callback));
}

TimerId InnerTask::every(Clock::duration period, Callback callback) {
  return timers_.add(now() + period, std::move(callback), period);
}

Poster InnerTask::poster() {
  return [mailbox = mailbox_](Callback callback) {
    const std::scoped_lock lock{mailbox->mutex};
    mailbox->callbacks.push_back(std::move(callback));
    mailbox->arrived.notify_one();
  };
}

Receipt InnerTask::hold() {
  ++held_;
  // NOLINTNEXTLINE(*-const-cast): a token is only handed back
  return issue(const_cast<Tuple*>(executing_), executing_->origin(), 0);
}

void InnerTask::settle(const Receipt& receipt, Receipt::Outcome outcome, std::string_view reason,
                       std::string_view /*content*/) noexcept {
  --held_;
  if (outcome == Receipt::Outcome::acked) return;
  if (outcome == Receipt::Outcome::rejected) {
    rejections_.push_back(
        {.tuple = static_cast<const Tuple*>(token_of(receipt)), .reason = std::string{reason}});
  } else {
    lost_one_ = true;
  }
}

void InnerTask::send(Values /*values*/, const EmitOptions& /*options*/) {
  throw ConfigError{"a bolt inside a state has no streams to emit to"};
}

void InnerTask::reject_withheld(const Receipt& /*signal*/, std::uint64_t /*sequence*/,
                                std::string_view /*reason*/) {
  throw ConfigError{"a bolt inside a state gets no signals"};
}

}  // namespace freshet::elasticsearch
