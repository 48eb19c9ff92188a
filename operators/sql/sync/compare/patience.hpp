#pragma once

#include <functional>
#include <stop_token>

#include <freshet/operators/sql/session.hpp>

namespace freshet::sql::syncing {

/// A `WaitListener` for where there is no task to show the reason.
void log_wait(const std::string& reason);

/// Waits out outages of what is not the database, as a `Session` does for that.
struct Patience {
  std::stop_token stop;
  WaitListener on_wait;

  /// Calls `work` for as long as it throws `Unavailable`. Throws `Cancelled` once stopped.
  void run(const std::function<void()>& work) const;
};

}  // namespace freshet::sql::syncing
