#pragma once

#include <memory>

#include <libpq-fe.h>

#include <freshet/operators/sql/database/drivers.hpp>

namespace freshet::sql {

/// A libpq connection whose waits end at a stop or a timeout, and whose errors are exceptions.
class PostgresqlLink {
 public:
  struct Clear {
    void operator()(PGresult* result) const { PQclear(result); }
  };
  using Result = std::unique_ptr<PGresult, Clear>;

  explicit PostgresqlLink(Dial dial);

  [[nodiscard]] const Dial& dial() const { return dial_; }

  /// The handle, once it is free of an earlier statement's results.
  PGconn* ready();
  /// Takes what a `PQsend...` function returned, and waits until all is on its way.
  void sent(int status);
  /// The next result, or null after the last one.
  Result receive();

 private:
  Result take_result();
  void await(short events);
  [[noreturn]] void fail(const PGresult& result);
  [[noreturn]] void lose(std::string_view reason);

  Dial dial_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> handle_{nullptr, PQfinish};
};

}  // namespace freshet::sql
