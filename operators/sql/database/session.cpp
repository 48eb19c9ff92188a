#include <freshet/operators/sql/session.hpp>

#include <utility>

#include <freshet/operators/sql/database/persist.hpp>
#include <freshet/topology/backoff.hpp>
#include <freshet/topology/sleep.hpp>
#include <freshet/topology/unreachable.hpp>

namespace freshet::sql {

using namespace std::chrono_literals;

void persist(const std::stop_token& stop, const WaitListener& on_wait,
             const std::function<void()>& attempt) {
  Backoff backoff{50ms, 5s};
  bool waited = false;
  const auto end_wait = [&] {
    if (waited && on_wait) on_wait({});
  };
  while (!stop.stop_requested()) {
    try {
      attempt();
      return end_wait();
    } catch (const Unavailable& outage) {
      if (stop.stop_requested()) break;
      if (on_wait) on_wait(outage.what());
      waited = true;
    } catch (...) {
      end_wait();
      throw;
    }
    sleep_for(backoff.next(), stop);
  }
  throw Cancelled{};
}

Session::Session(DatabaseConfig config, Access access, std::stop_token stop, WaitListener on_wait)
    : config_{std::move(config)},
      access_{access},
      stop_{std::move(stop)},
      on_wait_{std::move(on_wait)} {}

void Session::run(const std::function<void(Connection&)>& work) {
  persist(stop_, on_wait_, [&] {
    try {
      if (!connection_) reconnect();
      work(*connection_);
    } catch (const Unavailable& outage) {
      connection_.reset();
      if (reached_ || stop_.stop_requested()) throw;
      throw Unreachable{outage.what()};
    }
  });
}

void Session::reconnect() {
  try {
    connection_ = connect(config_, access_, stop_);
  } catch (const ConfigError& refusal) {
    if (!reached_) throw;
    throw Unavailable{refusal.what()};
  }
  reached_ = true;
}

}  // namespace freshet::sql
