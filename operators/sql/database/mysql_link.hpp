#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include <mysql.h>

#include <freshet/operators/sql/database/drivers.hpp>

namespace freshet::sql {

/// A connection of MariaDB Connector/C whose waits end at a stop or a timeout, and whose errors
/// are exceptions.
class MysqlLink {
 public:
  explicit MysqlLink(Dial dial);
  MysqlLink(const MysqlLink&) = delete;
  MysqlLink& operator=(const MysqlLink&) = delete;
  ~MysqlLink();

  [[nodiscard]] const Dial& dial() const { return dial_; }

  /// Runs a statement that has no values.
  void run(const std::string& sql);
  /// The statement lasts until the next call of either function.
  MYSQL_STMT* prepare(const std::string& sql);
  /// Throws the last error. One that is not known to mean something else counts as `otherwise`.
  [[noreturn]] void fail(Fault otherwise);

 private:
  void set_options();
  void begin_call();

  Dial dial_;
  std::unique_ptr<MYSQL, decltype(&mysql_close)> handle_{nullptr, mysql_close};
  std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)> statement_{nullptr, mysql_stmt_close};
  int socket_ = -1;  // a duplicate, since the library closes its own whenever it fails
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

}  // namespace freshet::sql
