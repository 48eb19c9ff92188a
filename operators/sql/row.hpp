#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/sql/datum.hpp>

namespace freshet::sql {

struct Column {
  std::string name;
  /// In SQLite this follows from the declared type, and a cell may have another.
  Type type = Type::null;
  /// Unless null, it is a PostgreSQL array of these. That is read as JSON, but must be bound as
  /// text in PostgreSQL's own spelling.
  Type element = Type::null;
  /// A MySQL enum or set, which sorts by its declaration but compares as text.
  bool ranked = false;
};

using Columns = std::vector<Column>;

/// One cell for each column.
using Row = std::span<const Cell>;

/// The position of the column `name`. Throws `ConfigError`, which lists the columns, if there is
/// none. `role` is the setting that named it, such as "key".
std::size_t find_column(const Columns& columns, std::string_view name, std::string_view role);
std::vector<std::size_t> find_columns(const Columns& columns, std::span<const std::string> names,
                                      std::string_view role);

/// Writes the rows of one query as JSON objects, without allocating. NULL is written as null.
class RowWriter {
 public:
  /// Leaves out the columns at the positions `omitted`. Throws `ConfigError` if two others have
  /// one name.
  explicit RowWriter(const Columns& columns, bool decimals_as_text = false,
                     std::span<const std::size_t> omitted = {});

  /// Throws `BadRecord`, which names the column, with `out` as it was, for text that is not UTF-8.
  void append(std::string& out, Row row) const;
  /// As `append`, for the value of one column alone.
  void append_value(std::string& out, Cell cell) const;

 private:
  struct Member {
    std::size_t position;
    std::string name;
    std::string prefix;  // ,"name":
  };

  std::vector<Member> members_;
  bool decimals_as_text_;
};

}  // namespace freshet::sql
