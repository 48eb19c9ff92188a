#include <freshet/operators/sql/sync/compare/patience.hpp>

#include <chrono>

#include <freshet/topology/backoff.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/sleep.hpp>

namespace freshet::sql::syncing {

void log_wait(const std::string& reason) {
  if (!reason.empty()) log::warn("waiting: {}", reason);
}

void Patience::run(const std::function<void()>& work) const {
  Backoff backoff{std::chrono::milliseconds{100}, std::chrono::seconds{5}};
  for (bool waited = false; !stop.stop_requested(); waited = true) {
    try {
      work();
      if (waited) on_wait({});
      return;
    } catch (const Unavailable& outage) {
      if (!stop.stop_requested()) on_wait(outage.what());
    }
    sleep_for(backoff.next(), stop);
  }
  throw Cancelled{};
}

}  // namespace freshet::sql::syncing
