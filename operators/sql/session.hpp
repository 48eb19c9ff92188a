#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include <freshet/operators/sql/database.hpp>

namespace freshet::sql {

/// Hears the reason for each wait, and empty text once the waiting is over.
using WaitListener = std::function<void(std::string reason)>;

/// A connection that is made when first needed, and again whenever it is lost. For one thread at
/// a time, which it blocks.
class Session {
 public:
  Session(DatabaseConfig config, Access access, std::stop_token stop, WaitListener on_wait = {});

  /// Calls `work`, and again on a new connection, with back-off, for as long as it throws
  /// `Unavailable`. So `work` must start afresh each time. Throws `Cancelled` once stopped.
  ///
  /// A database that this session has never reached is a mistake, not an outage: `FatalError`.
  /// After that, even refused credentials are waited out.
  void run(const std::function<void(Connection&)>& work);

  [[nodiscard]] const DatabaseConfig& config() const { return config_; }

 private:
  void reconnect();

  DatabaseConfig config_;
  Access access_;
  std::stop_token stop_;
  WaitListener on_wait_;
  std::unique_ptr<Connection> connection_;
  bool reached_ = false;
};

}  // namespace freshet::sql
