#include <freshet/operators/sql/sync/source_query.hpp>

#include <algorithm>
#include <format>

namespace freshet::sql {

void SourceQuery::validate() const {
  if (query.empty()) throw ConfigError{"there is no query: give a select"};
  if (key.empty()) throw ConfigError{"there is no key: name the columns that tell rows apart"};
  for (const std::string& column : key) {
    if (std::ranges::count(key, column) == 1) continue;
    throw ConfigError{std::format("the key has the column {:?} twice: name it once", column)};
  }
}

}  // namespace freshet::sql
