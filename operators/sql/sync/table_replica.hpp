#pragma once

#include <string>
#include <vector>

#include <freshet/operators/sql/sync/replica.hpp>
#include <freshet/operators/sql/table_bolt.hpp>

namespace freshet::sql {

/// What a `TableBolt` with these settings writes to. Rows are known by the columns `source_key`
/// or, if the table lacks one of those, by its own key. Only columns that a document has count.
ReplicaFactory table_replica(DatabaseConfig database, TableOptions table,
                             std::vector<std::string> source_key);

}  // namespace freshet::sql
