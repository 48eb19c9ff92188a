#pragma once

#include <memory>
#include <string>
#include <vector>

#include <freshet/operators/sql/batch_bolt.hpp>
#include <freshet/operators/sql/database.hpp>

namespace freshet::sql {

struct TableOptions {
  /// NAME or SCHEMA.NAME, in the case that the database has it in. It must exist.
  std::string table;
  /// The columns of a primary or unique key. By default the primary key's.
  std::vector<std::string> key;
  /// If not empty, only these and the key are written, and other fields are ignored.
  std::vector<std::string> columns;
  BatchOptions batch;
  /// Every record whose row exists becomes a dead letter, for input that may be out of date.
  bool reject_existing = false;

  /// Throws `ConfigError` if the table, its key or a column is not there. It changes nothing.
  void check(Connection& connection) const;
};

/// Applies each `Record` to a table, in order, with one transaction for each batch. A field goes
/// to the column of its name. A row that the database refuses becomes a dead letter.
class TableBolt final : public BatchBolt {
 public:
  TableBolt(DatabaseConfig database, TableOptions options);

  [[nodiscard]] BoltDeclaration declare() const override;
  void check(const BoltInputs& inputs) const override;

 private:
  std::unique_ptr<BatchWork> make_work(BoltContext& context, const LookupContext& thread) override;

  DatabaseConfig database_;
  TableOptions options_;
};

}  // namespace freshet::sql
