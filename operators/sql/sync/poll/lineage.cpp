#include <freshet/operators/sql/sync/poll/lineage.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <freshet/operators/sql/sync/read/ids.hpp>
#include <freshet/operators/sql/sync/read/row_reader.hpp>

namespace freshet::sql::syncing {
namespace {

constexpr std::size_t ids_per_query = 1000;

void check_changed_column(const Lineage& lineage) {
  if (lineage.changed_column.empty()) return;
  find_column(lineage.rows.columns(), lineage.changed_column, "changed_column");
}

/// `steps` lead from the foreign key of `join` to documents.
void add_lineages(Connection& connection, const Join& join, const std::vector<Lineage::Step>& steps,
                  std::vector<Lineage>& lineages) {
  const std::string query = join.unfiltered(connection.dialect());
  if (!join.changed_column.empty() || !join.table.empty()) {
    check_changed_column(
        lineages.emplace_back(KeyedQuery{connection, query, join.foreign_key, "foreign_key"},
                              join.changed_column, join.table, steps));
  }
  for (const Join& nested : join.joins) {
    if (!nested.is_followed()) continue;
    std::vector<Lineage::Step> longer{{{connection, query, nested.key, "key"}, join.foreign_key}};
    longer.append_range(steps);
    add_lineages(connection, nested, longer, lineages);
  }
}

IdList follow(Session& session, const Lineage::Step& step, IdList ids) {
  IdList reached;
  const std::vector<std::size_t> positions = first_columns(step.gives.size());
  while (!ids.empty()) {
    const std::vector<std::string> some = ids.take(ids_per_query);
    session.run([&](Connection& connection) {
      step.query.matching(connection, connection.quote(step.gives), some, [&](Rows& rows) {
        for (std::string id; const std::optional<Row> row = rows.next(); id.clear()) {
          if (append_id(id, *row, positions)) reached.add(id);
        }
      });
    });
  }
  return reached;
}

}  // namespace

void Lineage::resolve(Session& session, IdList ids, IdList& documents) const {
  for (const Step& step : steps) ids = follow(session, step, std::move(ids));
  ids.move_to(documents);
}

std::vector<Lineage> lineages_of(Session& session, const SourceQuery& source) {
  return made_with(session, [&](Connection& connection) {
    std::vector<Lineage> lineages;
    check_changed_column(lineages.emplace_back(
        KeyedQuery{connection, source.query, source.key, "key"}, source.changed_column));
    for (const Join& join : source.joins) {
      if (!join.is_followed()) continue;
      // Also if the join's key is the source's: a foreign key may be spelled otherwise, and one
      // that leads nowhere must not become a delete.
      const Lineage::Step to_documents{
          {connection, source.query, join.key, std::format("key of the join {:?}", join.into)},
          source.key};
      add_lineages(connection, join, {to_documents}, lineages);
    }
    return lineages;
  });
}

}  // namespace freshet::sql::syncing
