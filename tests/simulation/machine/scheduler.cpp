#include <freshet/tests/simulation/machine/scheduler.hpp>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <unistd.h>

#include <freshet/topology/value.hpp>

namespace freshet::simulation {
namespace {

using namespace std::chrono_literals;

Scheduler* instance = nullptr;
int held_locks = 0;

}  // namespace

Scheduler::Scheduler(Random& random)
    : random_{random},
      longest_tick_{random.pick({4us, 40us, 400us})},
      preemption_odds_{random.pick({3UZ, 10UZ, 40UZ})} {
  instance = this;
}

Scheduler::~Scheduler() {
  while (!threads_.empty()) kill(*threads_.front().process);
  events_.clear();
  instance = nullptr;
}

Scheduler& Scheduler::current() {
  if (instance == nullptr) throw std::logic_error{"no simulation is running"};
  return *instance;
}

Scheduler::ThreadId Scheduler::spawn(Process& process, Callback body) {
  return threads_.emplace_back(++last_id_, process, std::move(body)).id;
}

void Scheduler::kill(Process& process) {
  process.killed_at = now_;
  threads_.remove_if([&](const Thread& thread) { return thread.process == &process; });
  for (const int file : std::exchange(process.locked_files, {})) ::close(file);
}

void Scheduler::wake(const void* signal) {
  for (Thread& thread : threads_) {
    if (thread.signal != signal) continue;
    thread.signal = nullptr;
    thread.due = {};
  }
}

bool Scheduler::step() {
  if (events_.fire_one(now_, {})) return true;
  Clock::time_point next = events_.next_due().value_or(never);
  runnable_.clear();
  for (Thread& thread : threads_) {
    const Clock::time_point due = std::max(thread.due, thread.process->frozen_until);
    if (due <= now_) runnable_.push_back(&thread);
    next = std::min(next, due);
  }
  if (next == never) return false;
  now_ = std::max(now_, next);
  if (!runnable_.empty()) run(*runnable_[random_.below(runnable_.size())]);
  return true;
}

void Scheduler::run(Thread& thread) {
  digest_ = Value{now_.time_since_epoch().count()}.hash(digest_ + thread.id);
  running_ = &thread;
  thread.fiber.resume();
  running_ = nullptr;
  if (!thread.fiber.returned()) return;
  wake(&thread);
  threads_.remove_if([&](const Thread& each) { return &each == &thread; });
}

Process* Scheduler::process() const { return running_ != nullptr ? running_->process : nullptr; }

bool Scheduler::wait(const void* signal, Clock::time_point deadline) {
  if (running_ == nullptr || held_locks > 0) {
    throw std::logic_error{"only a thread that holds no mutex can wait in a simulation"};
  }
  Thread& thread = *running_;
  thread.signal = signal;
  thread.due = deadline;
  thread.fiber.pause();
  return std::exchange(thread.signal, nullptr) == nullptr;
}

void Scheduler::join(ThreadId thread) {
  const auto found = std::ranges::find(threads_, thread, &Thread::id);
  if (found != threads_.end()) wait(&*found, never);
}

void Scheduler::tick() {
  if (running_ == nullptr || held_locks > 0) return;
  now_ += random_.up_to(longest_tick_);
  if (random_.one_in(preemption_odds_)) sleep(random_.one_in(50) ? random_.up_to(30ms) : 0ms);
}

void Scheduler::note_lock(int change) { held_locks += change; }

}  // namespace freshet::simulation
