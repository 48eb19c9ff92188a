#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/sql/database.hpp>

namespace freshet::sql::syncing {

/// The keys above `after`, up to and including `through`, in the database's order.
struct KeyRange {
  std::optional<Key> after;
  std::optional<Key> through;
};

/// A user's query, and the statements that pick its rows by some of its columns.
class KeyedQuery {
 public:
  /// Throws `ConfigError`, which names `role`, if the query lacks a column of `key`.
  KeyedQuery(Connection& connection, std::string_view query, std::vector<std::string> key,
             std::string_view role);

  [[nodiscard]] const Columns& columns() const { return columns_; }
  [[nodiscard]] const std::vector<std::string>& key() const { return key_; }
  /// What to write after `from`.
  [[nodiscard]] const std::string& from() const { return from_; }
  /// The key's columns, as a select list.
  [[nodiscard]] const std::string& key_list() const { return key_list_; }

  /// The first `limit` rows of `range`, in order. None has a null in its key.
  std::unique_ptr<Rows> page(Connection& connection, std::string_view select, const KeyRange& range,
                             std::size_t limit) const;
  /// The rows that have a null in their key.
  std::unique_ptr<Rows> keyless(Connection& connection) const;
  /// The last key of each but the last of up to `parts` ranges with about as many rows.
  std::vector<Key> split(Connection& connection, std::size_t parts) const;

  /// Calls `read`, any number of times, with the rows whose keys the database takes to equal `ids`.
  /// It must read each result to its end. An id that is no value of the key's type has no row.
  void matching(Connection& connection, std::string_view select, std::span<const std::string> ids,
                const std::function<void(Rows&)>& read) const;

  /// Every key that `id` can stand for: in SQLite, a value need not have its column's type.
  [[nodiscard]] std::vector<Key> keys_for(std::string_view id) const;
  /// The id of the row that an object holds the key of. Nothing if a part of that is null.
  /// Throws `BadRecord` if one is missing, or cannot be of its column's type.
  [[nodiscard]] std::optional<std::string> id_in(JsonView object,
                                                 std::span<const std::string> paths) const;

 private:
  [[nodiscard]] std::string beyond(std::string_view name, const Key& key, bool above,
                                   Parameters& parameters) const;
  [[nodiscard]] std::string ordered(std::string_view select, const KeyRange& range,
                                    Parameters& parameters) const;
  [[nodiscard]] std::vector<Datum> values_for(Type type, std::string_view text) const;

  Dialect dialect_;
  std::string from_;
  Columns columns_;
  std::vector<std::string> key_;
  std::vector<Type> types_;
  std::vector<std::string> quoted_;
  std::string key_list_;
  std::string has_key_;
};

/// 0, 1, ... for the columns of a select list.
std::vector<std::size_t> first_columns(std::size_t count);
Key key_in(Row row, std::span<const std::size_t> positions);

}  // namespace freshet::sql::syncing
