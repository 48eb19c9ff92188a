// Threads, waits, clocks and chance, on top of the scheduler. The linker sends the product's calls
// of each NAME to __wrap_NAME. Names from the C++ library are mangled.

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <ctime>
#include <memory>
#include <thread>

#include <pthread.h>

#include <freshet/tests/simulation/machine/scheduler.hpp>

namespace freshet::simulation {
namespace {

using std::chrono::nanoseconds;
using std::chrono::seconds;

/// How far the calendar is ahead of the steady clock.
constexpr auto calendar_offset =
    std::chrono::sys_days{std::chrono::year{2030} / 1 / 1}.time_since_epoch();

Scheduler& scheduler() { return Scheduler::current(); }

nanoseconds duration_of(const timespec& time) {
  return seconds{time.tv_sec} + nanoseconds{time.tv_nsec};
}

int wait_unlocked(const void* condition, Clock::time_point deadline) {
  Scheduler::note_lock(-1);
  const bool woken = scheduler().wait(condition, deadline);
  Scheduler::note_lock(1);
  return woken ? 0 : ETIMEDOUT;
}

void set_id(std::thread& thread, Scheduler::ThreadId id) {
  static_assert(sizeof thread == sizeof id);
  std::memcpy(static_cast<void*>(&thread), &id, sizeof id);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage)
extern "C" {

Clock::rep __wrap__ZNSt6chrono3_V212steady_clock3nowEv() {
  scheduler().tick();
  return scheduler().now().time_since_epoch().count();
}
Clock::rep __wrap__ZNSt6chrono3_V212system_clock3nowEv() {
  return (scheduler().now() + calendar_offset).time_since_epoch().count();
}
int __wrap_nanosleep(const timespec* time, timespec* /*left*/) {
  scheduler().sleep(duration_of(*time));
  return 0;
}

void __wrap__ZNSt13random_device7_M_initERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE() {}
void __wrap__ZNSt13random_device7_M_finiEv() {}
unsigned __wrap__ZNSt13random_device9_M_getvalEv() {
  return static_cast<unsigned>(scheduler().random().bits());
}

void __wrap__ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE(
    std::thread& thread, std::unique_ptr<std::thread::_State> body) {
  set_id(thread,
         scheduler().spawn(*scheduler().process(), [state = std::move(body)] { state->_M_run(); }));
}
// It is called through a member pointer too, where an odd address would mean "virtual".
[[gnu::aligned(2)]] void __wrap__ZNSt6thread4joinEv(std::thread& thread) {
  scheduler().join(thread.native_handle());
  set_id(thread, 0);
}
void __wrap__ZNSt6thread6detachEv(std::thread& thread) { set_id(thread, 0); }
int __wrap_pthread_setname_np() { return 0; }

int __wrap_pthread_mutex_lock() {
  Scheduler::note_lock(1);
  return 0;
}
int __wrap_pthread_mutex_unlock() {
  Scheduler::note_lock(-1);
  return 0;
}

// A condition variable has the address of its pthread_cond_t.
void __wrap__ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE(const void* condition) {
  wait_unlocked(condition, Scheduler::never);
}
int __wrap_pthread_cond_timedwait(const void* condition, void* /*mutex*/, const timespec* until) {
  return wait_unlocked(condition, Clock::time_point{duration_of(*until) - calendar_offset});
}
int __wrap_pthread_cond_clockwait(const void* condition, void* /*mutex*/, clockid_t /*steady*/,
                                  const timespec* until) {
  return wait_unlocked(condition, Clock::time_point{duration_of(*until)});
}
void __wrap__ZNSt18condition_variable10notify_oneEv(const void* condition) {
  scheduler().wake(condition);
}
void __wrap__ZNSt18condition_variable10notify_allEv(const void* condition) {
  scheduler().wake(condition);
}

// What std::future waits with.
bool __wrap__ZNSt28__atomic_futex_unsigned_base26_M_futex_wait_until_steadyEPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE(
    void* /*self*/, const unsigned* word, unsigned seen, bool timed, seconds whole,
    nanoseconds rest) {
  return *word != seen ||
         scheduler().wait(word, timed ? Clock::time_point{whole + rest} : Scheduler::never);
}
bool __wrap__ZNSt28__atomic_futex_unsigned_base19_M_futex_wait_untilEPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE(
    void* /*self*/, const unsigned* word, unsigned seen, bool timed, seconds whole,
    nanoseconds rest) {
  const Clock::time_point deadline{whole + rest - calendar_offset};
  return *word != seen || scheduler().wait(word, timed ? deadline : Scheduler::never);
}
void __wrap__ZNSt28__atomic_futex_unsigned_base19_M_futex_notify_allEPj(const unsigned* word) {
  scheduler().wake(word);
}

// Files are real. Only processes die, not hosts, so nothing has to reach the disk.
int __wrap_fsync() { return 0; }
int __wrap_fdatasync() { return 0; }

int __real_flock(int file, int operation);
int __wrap_flock(int file, int operation) {
  scheduler().process()->locked_files.insert(file);
  return __real_flock(file, operation);
}
int __real_close(int file);
int __wrap_close(int file) {
  if (Process* const process = scheduler().process()) process->locked_files.erase(file);
  return __real_close(file);
}
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

}  // namespace freshet::simulation
