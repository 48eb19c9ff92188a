#pragma once

#include <string>
#include <vector>

#include <freshet/operators/sql/session.hpp>
#include <freshet/operators/sql/sync/id_list.hpp>
#include <freshet/operators/sql/sync/read/keyed_query.hpp>
#include <freshet/operators/sql/sync/source_query.hpp>

namespace freshet::sql::syncing {

/// Rows that documents are made of, and the way from one of them to the documents that hold it.
struct Lineage {
  /// From the rows of `query` that match some ids, to the ids that their columns `gives` make.
  struct Step {
    KeyedQuery query;
    std::vector<std::string> gives;
  };

  /// Its key is the source's or, for a join, the foreign key.
  KeyedQuery rows;
  std::string changed_column;
  std::string table;
  std::vector<Step> steps;

  /// Takes ids of `rows`, and adds those of the documents that hold them.
  void resolve(Session& session, IdList ids, IdList& documents) const;
};

/// The source's own first, then one for each join that has a `changed_column` or a `table`. Throws
/// `ConfigError` for a column that is missing.
std::vector<Lineage> lineages_of(Session& session, const SourceQuery& source);

}  // namespace freshet::sql::syncing
