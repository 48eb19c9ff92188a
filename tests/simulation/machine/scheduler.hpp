#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <set>
#include <vector>

#include <freshet/tests/simulation/machine/fiber.hpp>
#include <freshet/tests/simulation/random.hpp>
#include <freshet/topology/timer_queue.hpp>

namespace freshet::simulation {

struct Process {
  std::size_t host = 0;
  Clock::time_point frozen_until;
  std::optional<Clock::time_point> killed_at;
  std::set<int> locked_files;  ///< Descriptors, which its death closes.
};

/// Runs the threads of all simulated processes on one real thread, in a random order, and keeps
/// their clock. A thread runs until it waits, or is preempted at a `tick`.
class Scheduler {
 public:
  using ThreadId = std::uint64_t;
  static constexpr Clock::time_point never = Clock::time_point::max();
  /// Far from zero, which the product takes for "long ago".
  static constexpr Clock::time_point start{std::chrono::hours{24}};

  explicit Scheduler(Random& random);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  /// There is one at a time.
  static Scheduler& current();

  [[nodiscard]] Random& random() { return random_; }
  [[nodiscard]] Clock::time_point now() const { return now_; }
  /// The most that a `tick` takes, apart from the time that others run.
  [[nodiscard]] Clock::duration longest_tick() const { return longest_tick_; }
  /// `event` runs outside any thread, so it must not wait.
  void at(Clock::time_point time, Callback event) { events_.add(time, std::move(event)); }
  void after(Clock::duration delay, Callback event) { at(now_ + delay, std::move(event)); }

  ThreadId spawn(Process& process, Callback body);
  /// Its threads never run again. From outside any thread.
  void kill(Process& process);
  /// Ends the waits for `signal`, which is any address.
  void wake(const void* signal);

  /// Runs one event or thread, or else moves the clock to the next. False if none will ever come.
  bool step();
  /// Differs between two runs in which anything has happened in another order.
  [[nodiscard]] std::uint64_t digest() const { return digest_; }

  // For the running thread.

  /// Null outside any thread.
  [[nodiscard]] Process* process() const;
  /// False if the deadline came first.
  bool wait(const void* signal, Clock::time_point deadline);
  void sleep(Clock::duration time) { wait(nullptr, now_ + time); }
  void join(ThreadId thread);
  /// Lets a little time pass, and perhaps others run. Not while the thread holds a mutex, which is
  /// why no thread ever has to wait for one.
  void tick();
  static void note_lock(int change);

 private:
  struct Thread {
    Thread(ThreadId number, Process& owner, Callback body)
        : id{number}, process{&owner}, fiber{std::move(body)} {}

    ThreadId id;
    Process* process;
    const void* signal = nullptr;
    Clock::time_point due;
    Fiber fiber;
  };

  void run(Thread& thread);

  Random& random_;
  Clock::duration longest_tick_;
  std::size_t preemption_odds_;
  Clock::time_point now_ = start;
  TimerQueue events_;
  std::list<Thread> threads_;
  std::vector<Thread*> runnable_;
  Thread* running_ = nullptr;
  ThreadId last_id_ = 0;
  std::uint64_t digest_ = 0;
};

}  // namespace freshet::simulation
