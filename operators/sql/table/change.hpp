#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <freshet/operators/sql/table/table_layout.hpp>
#include <freshet/topology/record.hpp>

namespace freshet::sql {

/// A record as values for a table's columns.
struct Change {
  enum class Action : std::uint8_t { replace, create, update, upsert, remove };

  Action action = Action::replace;
  Key key;
  std::vector<std::size_t> columns;  ///< Positions in the layout, the key's among them.
  std::vector<Datum> values;         ///< One for each of those.
};

class ChangeReader {
 public:
  explicit ChangeReader(const TableLayout& layout);

  /// The key comes from the document if that has it, and else from the id. Throws `BadRecord`.
  Change read(const Record& record);

 private:
  void read_fields(JsonView document, Change& change) const;
  [[nodiscard]] std::optional<Key> key_of(Value id) const;

  const TableLayout& layout_;
  std::vector<std::size_t> key_;
  bool ids_are_keys_ = true;  // as far as the records so far have shown
};

}  // namespace freshet::sql
