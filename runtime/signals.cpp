#include <freshet/runtime/signals.hpp>

#include <atomic>
#include <csignal>
#include <mutex>

namespace freshet::runtime {
namespace {

// A process has one set of handlers, however many topologies it runs.
std::atomic<unsigned> received = 0;
std::mutex mutex;
unsigned users = 0;
struct sigaction earlier_term;
struct sigaction earlier_int;

void count_signal(int /*signal*/) { ++received; }

}  // namespace

StopSignals::StopSignals() : count_at_start_{received} {
  const std::scoped_lock lock{mutex};
  if (users++ > 0) return;
  struct sigaction action{};
  action.sa_handler = count_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, &earlier_term);
  sigaction(SIGINT, &action, &earlier_int);
}

StopSignals::~StopSignals() {
  const std::scoped_lock lock{mutex};
  if (--users > 0) return;
  sigaction(SIGTERM, &earlier_term, nullptr);
  sigaction(SIGINT, &earlier_int, nullptr);
}

unsigned StopSignals::count() const { return received - count_at_start_; }

}  // namespace freshet::runtime
