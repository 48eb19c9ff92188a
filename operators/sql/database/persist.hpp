#pragma once

#include <functional>
#include <stop_token>

#include <freshet/operators/sql/session.hpp>

namespace freshet::sql {

/// Calls `attempt`, and again with back-off for as long as it throws `Unavailable`. Throws
/// `Cancelled` once stopped. `on_wait` may be empty.
void persist(const std::stop_token& stop, const WaitListener& on_wait,
             const std::function<void()>& attempt);

}  // namespace freshet::sql
