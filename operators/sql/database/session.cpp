#include <freshet/operators/sql/session.hpp>

#include <condition_variable>
#include <mutex>
#include <utility>

#include <freshet/topology/backoff.hpp>

namespace freshet::sql {
namespace {

using namespace std::chrono_literals;

void pause(Backoff::Duration time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait_for(lock, stop, time, [] { return false; });
}

}  // namespace

Session::Session(DatabaseConfig config, Access access, std::stop_token stop, WaitListener on_wait)
    : config_{std::move(config)},
      access_{access},
      stop_{std::move(stop)},
      on_wait_{std::move(on_wait)} {}

void Session::run(const std::function<void(Connection&)>& work) {
  Backoff backoff{50ms, 5s};
  bool waited = false;
  const auto end_wait = [&] {
    if (waited && on_wait_) on_wait_({});
  };
  while (!stop_.stop_requested()) {
    try {
      if (!connection_) reconnect();
      work(*connection_);
      return end_wait();
    } catch (const Unavailable& outage) {
      connection_.reset();
      if (stop_.stop_requested()) break;
      if (!reached_) throw FatalError{outage.what()};
      if (on_wait_) on_wait_(outage.what());
      waited = true;
    } catch (...) {
      end_wait();
      throw;
    }
    pause(backoff.next(), stop_);
  }
  throw Cancelled{};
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
