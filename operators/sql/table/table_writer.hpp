#pragma once

#include <span>
#include <string>
#include <vector>

#include <freshet/operators/sql/table/change.hpp>

namespace freshet::sql {

/// Turns changes into statements. Neighbours of one kind share a statement.
class TableWriter {
 public:
  TableWriter(Connection& connection, const TableLayout& layout, bool reject_existing)
      : connection_{connection}, layout_{layout}, reject_existing_{reject_existing} {}

  /// Applies all of `changes` in order, or none: a `BadRecord` leaves the table as it was.
  void write(std::span<const Change> changes);

 private:
  /// Returns how many of `changes` it has applied, from their start.
  std::size_t write_some(std::span<const Change> changes);
  void write_one(const Change& change);
  void replace(std::span<const Change> changes);
  void update(const Change& change);
  void insert(std::span<const Change> changes, std::string_view on_conflict = {});
  void remove(std::span<const Change> changes);
  std::size_t count_existing(std::span<const Change> changes);
  [[nodiscard]] std::vector<std::string> names_of(const Change& change) const;
  /// `where (KEY) in (:keys)`
  [[nodiscard]] std::string by_key() const;

  Connection& connection_;
  const TableLayout& layout_;
  bool reject_existing_;
};

}  // namespace freshet::sql
