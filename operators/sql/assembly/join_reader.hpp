#pragma once

#include <span>
#include <string>
#include <vector>

#include <freshet/operators/sql/join.hpp>
#include <freshet/operators/sql/lookup.hpp>

namespace freshet::sql {

/// Runs a join, and those nested in it, for batches of keys.
///
/// Only the database knows which values are equal, since that depends on types and collations. So
/// no query asks for two keys of one likeness, and a row that the database returns belongs to the
/// key that it is like. If a row is like none, the keys are asked for in halves, down to one.
/// Keys that got no row are asked for once more, apart from those that did.
class JoinReader {
 public:
  /// Throws `ConfigError` as `Join::describe` does.
  JoinReader(Connection& connection, Join join, bool decimals_as_text);

  /// As `Lookup::fetch`.
  void fetch(Connection& connection, std::span<const JsonView> keys, Answers& answers);

  /// What a key without rows gives.
  static JsonView no_rows(const Join& join) { return JsonView::trusted(join.one ? "null" : "[]"); }

 private:
  struct Asked;
  struct Found;

  void learn(const Columns& columns);
  [[nodiscard]] std::vector<Asked> read_keys(std::span<const JsonView> keys) const;
  void ask(Connection& connection, std::span<const Asked> asked, Found& found);
  void ask_again(Connection& connection, std::span<const Asked> asked, std::size_t first_row,
                 Found& found);
  bool try_asking(Connection& connection, std::span<const Asked> asked, Found& found);
  void add_nested(Connection& connection, Found& found);

  Join join_;
  bool decimals_as_text_;
  std::vector<JoinReader> nested_;
  // These follow the columns of the last result.
  std::vector<std::size_t> foreign_key_;
  std::vector<Type> key_types_;
  std::vector<std::size_t> nested_keys_;  // the columns of all of them, in turn
  bool warned_ = false;
};

}  // namespace freshet::sql
