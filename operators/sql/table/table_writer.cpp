#include <freshet/operators/sql/table/table_writer.hpp>

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include <freshet/operators/sql/database/spelling.hpp>

namespace freshet::sql {
namespace {

using Action = Change::Action;

constexpr std::size_t rows_per_statement = 1000;

Parameters listing(std::string name, std::span<const Change> changes, Key Change::* values) {
  Parameters parameters;
  parameters.set_list(std::move(name),
                      changes | std::views::transform(values) | std::ranges::to<std::vector>());
  return parameters;
}

/// The changes from the first on that fit one statement, in which no row may be written twice.
std::span<const Change> alike(std::span<const Change> changes) {
  const Change& first = changes.front();
  const std::size_t most =
      std::min(rows_per_statement, Parameters::most_values / first.values.size());
  std::set<const Key*, decltype([](const Key* a, const Key* b) { return *a < *b; })> keys;
  const auto fits = [&](const Change& change) {
    return keys.size() < most && change.action == first.action &&
           (change.action == Action::remove || change.columns == first.columns) &&
           keys.insert(&change.key).second;
  };
  return {changes.begin(), std::ranges::find_if_not(changes, fits)};
}

}  // namespace

void TableWriter::write(std::span<const Change> changes) {
  connection_.execute(connection_.dialect() == Dialect::sqlite ? "begin immediate" : "begin");
  try {
    while (!changes.empty()) changes = changes.subspan(write_some(changes));
    connection_.execute("commit");
  } catch (const BadRecord&) {
    // A trigger may have rolled SQLite back already, which then refuses to do so again.
    if (connection_.dialect() == Dialect::sqlite) connection_.execute("savepoint undone");
    connection_.execute("rollback");
    throw;
  }
}

std::size_t TableWriter::write_some(std::span<const Change> changes) {
  const Action action = changes.front().action;
  if (reject_existing_ || (action != Action::replace && action != Action::remove)) {
    write_one(changes.front());
    return 1;
  }
  changes = alike(changes);
  action == Action::remove ? remove(changes) : replace(changes);
  return changes.size();
}

void TableWriter::write_one(const Change& change) {
  const std::span one{&change, 1};
  if (count_existing(one) == 0) {
    if (change.action == Action::update) throw BadRecord{"there is no row to update"};
    if (change.action != Action::remove) insert(one);
  } else if (reject_existing_) {
    throw BadRecord{"its row exists, and may be newer: give --overwrite to change it all the same"};
  } else if (change.action != Action::create) {
    update(change);
  }
}

void TableWriter::replace(std::span<const Change> changes) {
  const bool mysql = connection_.dialect() == Dialect::mysql;
  std::string assignments;
  for (const std::string& name : layout_.replaced) {
    const std::string column = connection_.quote(name);
    assignments += assignments.empty() ? "" : ", ";
    assignments += mysql ? std::format("{0} = values({0})", column)
                         : std::format("{0} = excluded.{0}", column);
  }
  if (!mysql) {
    return insert(changes,
                  std::format("on conflict ({}) do {}", connection_.quote(layout_.key),
                              assignments.empty() ? "nothing" : "update set " + assignments));
  }
  if (assignments.empty())
    assignments = std::format("{0} = {0}", connection_.quote(layout_.key.front()));
  insert(changes, "on duplicate key update " + assignments);
  // MySQL takes a clash in any unique key for the row to update.
  if (layout_.has_other_keys && count_existing(changes) != changes.size()) {
    throw BadRecord{
        std::format("another row of {} has the same value in a unique column", layout_.table)};
  }
}

void TableWriter::update(const Change& change) {
  Parameters parameters = listing("keys", {&change, 1}, &Change::key);
  std::string assignments;
  for (const auto& [at, name] : std::views::enumerate(names_of(change))) {
    if (std::ranges::contains(layout_.key, name)) continue;
    assignments +=
        std::format("{}{} = :v{}", assignments.empty() ? "" : ", ", connection_.quote(name), at);
    parameters.set(std::format("v{}", at), change.values[static_cast<std::size_t>(at)]);
  }
  if (assignments.empty()) return;
  connection_.execute(std::format("update {} set {} {}", layout_.table, assignments, by_key()),
                      parameters);
}

void TableWriter::insert(std::span<const Change> changes, std::string_view on_conflict) {
  const bool postgresql = connection_.dialect() == Dialect::postgresql;
  connection_.execute(std::format("insert into {} ({}) {}values :rows {}", layout_.table,
                                  connection_.quote(names_of(changes.front())),
                                  postgresql ? "overriding system value " : "", on_conflict),
                      listing("rows", changes, &Change::values));
}

void TableWriter::remove(std::span<const Change> changes) {
  connection_.execute(std::format("delete from {} {}", layout_.table, by_key()),
                      listing("keys", changes, &Change::key));
}

std::size_t TableWriter::count_existing(std::span<const Change> changes) {
  const auto rows =
      connection_.query(std::format("select count(*) from {} {}", layout_.table, by_key()),
                        listing("keys", changes, &Change::key));
  return to_number<std::size_t>(rows->next().value().front().text).value();
}

std::vector<std::string> TableWriter::names_of(const Change& change) const {
  std::vector<std::string> names;
  names.reserve(change.columns.size());
  for (const std::size_t at : change.columns) names.push_back(layout_.columns[at].name);
  return names;
}

std::string TableWriter::by_key() const {
  return std::format("where ({}) in (:keys)", connection_.quote(layout_.key));
}

}  // namespace freshet::sql
