#pragma once

// PostgreSQL, MySQL or MariaDB, and SQLite behind one interface. Every call blocks, and throws:
//   `Unavailable`  for an outage, a lost connection, a deadlock or a timeout. Connect anew.
//   `Cancelled`    once the connection's stop token is set.
//   `BadRecord`    for a value that the database refuses. The connection stays usable.
//   `ConfigError`  for bad SQL, an unknown table or column, or refused credentials.

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/http/secret.hpp>
#include <freshet/operators/sql/row.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::sql {

struct DatabaseConfig {
  /// postgresql://..., mysql://..., mariadb://... or sqlite:PATH. Read anew for each connection.
  Secret url;
  /// Unless it is empty, used in place of the URL's.
  Secret password;
  /// A server that is silent for this long, while a reply is due, counts as lost.
  std::chrono::milliseconds timeout = std::chrono::minutes{10};
  /// Documents get decimals as strings, for readers that would make doubles of them.
  bool decimals_as_text = false;

  /// Which database this is, free of secrets: "postgresql://host:5432/name". Does no I/O other
  /// than reading `url`, and throws `ConfigError` if that is malformed.
  [[nodiscard]] std::string display() const;
};

enum class Dialect : std::uint8_t { postgresql, mysql, sqlite };
enum class Access : std::uint8_t { read, write };

class Cancelled : public Unavailable {
 public:
  Cancelled() : Unavailable{"the query was cancelled"} {}
};

/// What the `:name`s in a statement stand for. Values are bound, never pasted into the text. A name
/// may occur several times, or not at all.
class Parameters {
 public:
  /// The most values that one statement may have, in all its lists.
  static constexpr std::size_t most_values = 32'000;

  Parameters& set(std::string name, Datum value) {
    return set_list(std::move(name), {Key{std::move(value)}});
  }
  /// For `id in (:name)`, or with composite keys `(a, b) in (:name)`. There must be at least one
  /// key; one of nulls matches nothing. `values :name` takes the rows of an insert.
  Parameters& set_list(std::string name, std::vector<Key> keys) {
    lists_.insert_or_assign(std::move(name), std::move(keys));
    return *this;
  }

  /// Null if `name` was not set.
  [[nodiscard]] const std::vector<Key>* find(std::string_view name) const {
    const auto found = lists_.find(name);
    return found == lists_.end() ? nullptr : &found->second;
  }

 private:
  std::map<std::string, std::vector<Key>, std::less<>> lists_;
};

/// The result of a query, which is read as it arrives, in bounded memory. It must be destroyed
/// before its connection is used again, which then first reads past any rows that were left.
class Rows {
 public:
  Rows() = default;
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  virtual ~Rows() = default;

  [[nodiscard]] virtual const Columns& columns() const = 0;
  /// Valid until the next call. Nothing only once the database has said that the result is whole.
  virtual std::optional<Row> next() = 0;
};

/// For one thread at a time. Its zone is UTC. Outside a transaction, which `execute("begin")`
/// starts, each statement sees all that was committed before it.
class Connection {
 public:
  Connection() = default;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection() = default;

  [[nodiscard]] virtual Dialect dialect() const = 0;

  [[nodiscard]] std::unique_ptr<Rows> query(std::string_view sql,
                                            const Parameters& parameters = {});
  /// For one statement whose rows, if any, are of no interest.
  void execute(std::string_view sql, const Parameters& parameters = {});
  /// The columns that a `select` would give. It reads no rows.
  [[nodiscard]] Columns describe(std::string_view sql, const Parameters& parameters = {});

  /// The database's clock, in microseconds since 1970. For SQLite, this host's.
  [[nodiscard]] virtual std::int64_t clock() = 0;
  /// When, by `clock`, the oldest transaction of others began that is still open and may yet
  /// commit a write; `clock()` if there is none. Nothing if the database cannot tell, or will not
  /// tell this user. Not for use inside a transaction.
  [[nodiscard]] virtual std::optional<std::int64_t> oldest_transaction() = 0;

  /// `name` as one identifier, whatever it holds.
  [[nodiscard]] std::string quote(std::string_view name) const;
  /// Each of `names` quoted, with commas between them.
  [[nodiscard]] std::string quote(std::span<const std::string> names) const;

 protected:
  // `sql` has the database's own placeholders, one for each of `values`, whose texts end in NUL.
  virtual std::unique_ptr<Rows> start(const std::string& sql, std::span<const Cell> values) = 0;
  virtual void complete(const std::string& sql, std::span<const Cell> values);
  virtual Columns columns_of(const std::string& sql, std::span<const Cell> values) = 0;
};

/// Setting `stop`, from any thread, ends the call that is under way. An SQLite file must exist.
std::unique_ptr<Connection> connect(const DatabaseConfig& config, Access access = Access::read,
                                    std::stop_token stop = {});

/// `(sql) alias`, to select from, even if `sql` ends in a semicolon or a comment.
std::string subquery(Dialect dialect, std::string_view sql, std::string_view alias);

}  // namespace freshet::sql
