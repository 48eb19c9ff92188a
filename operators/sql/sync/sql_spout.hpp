#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include <freshet/operators/sql/sync/source_query.hpp>
#include <freshet/operators/sql/sync/sync_options.hpp>
#include <freshet/topology/spout.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet {

/// Keeps a sink equal to the rows of a query. It emits `Record`s: each row as a document, and a
/// delete for each that is gone. Their version is the database's clock from before they were read,
/// so of two writes to a document the newer stays, whichever spouts made them. See docs/sql.md.
///
/// It has one task, except in `Mode::scan`.
class SqlSpout final : public Spout {
 public:
  /// Throws `ConfigError` for settings that do not go together.
  explicit SqlSpout(sql::SourceQuery source, sql::SyncOptions options = {});
  ~SqlSpout() override;

  [[nodiscard]] SpoutDeclaration declare() const override;
  void open(SpoutContext& context) override;
  Next next(SpoutEmitter& out) override;
  void ack(Value message_id) override;
  void describe(const Tuple& record, DeadLetter& letter) const override;
  void close() override;

 private:
  class Task;

  sql::SourceQuery source_;
  sql::SyncOptions options_;
  std::unique_ptr<Task> task_;
};

namespace sql {

/// Adds a `SqlSpout` called `name` and the transforms of its mirror, each with `tasks` tasks as far
/// as it can have them. Returns the name of the last, for the sink to read from.
std::string add_sync(TopologyBuilder& builder, const std::string& name, const SourceQuery& source,
                     const SyncOptions& options, std::size_t tasks = 1);

/// Where the source's changes stand now, and key ranges for a scan by `tasks` tasks. It is the
/// `SyncOptions::seed` of that scan, in every worker, and of the run after it.
std::string position_of(const SourceQuery& source, std::size_t tasks = 1);

}  // namespace sql
}  // namespace freshet
