#include <freshet/operators/sql/sync/read/keyed_query.hpp>

#include <algorithm>
#include <format>
#include <numeric>
#include <ranges>
#include <utility>

#include <freshet/operators/sql/database/id_parts.hpp>
#include <freshet/operators/sql/sync/read/ids.hpp>

namespace freshet::sql::syncing {
namespace {

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator) += part;
  return text;
}

Parameters with_keys(std::span<const Key> keys) {
  return std::move(Parameters{}.set_list("keys", {keys.begin(), keys.end()}));
}

/// Adds to `taken` the keys that the database takes as values for `sql`, without running that.
void keep_bindable(Connection& connection, const std::string& sql, std::span<const Key> keys,
                   std::vector<Key>& taken) {
  try {
    connection.execute(sql + " limit 0", with_keys(keys));
    taken.append_range(keys);
  } catch (const BadRecord&) {
    if (keys.size() == 1) return;
    keep_bindable(connection, sql, keys.first(keys.size() / 2), taken);
    keep_bindable(connection, sql, keys.subspan(keys.size() / 2), taken);
  }
}

/// A refusal that no key explains is the query's own, and must not read as "no rows". `sql` is
/// `unfiltered` with a condition on the keys.
void read_keys(Connection& connection, const std::string& unfiltered, const std::string& sql,
               std::span<const Key> keys, const std::function<void(Rows&)>& read) {
  try {
    read(*connection.query(sql, with_keys(keys)));
  } catch (const BadRecord& refusal) {
    std::vector<Key> taken;
    keep_bindable(connection, sql, keys, taken);
    if (taken.size() == keys.size()) {
      throw FatalError{std::format("the query fails on a row: {}", refusal.what())};
    }
    if (!taken.empty()) return read_keys(connection, unfiltered, sql, taken, read);
    try {
      connection.execute(unfiltered + " limit 0");
    } catch (const BadRecord& fault) {
      throw FatalError{std::format("the query fails: {}", fault.what())};
    }
  }
}

}  // namespace

std::vector<std::size_t> first_columns(std::size_t count) {
  std::vector<std::size_t> positions(count);
  std::ranges::iota(positions, 0);
  return positions;
}

Key key_in(Row row, std::span<const std::size_t> positions) {
  Key key;
  for (const std::size_t at : positions) key.push_back(Datum::of(row[at]));
  return key;
}

KeyedQuery::KeyedQuery(Connection& connection, std::string_view query, std::vector<std::string> key,
                       std::string_view role)
    : dialect_{connection.dialect()},
      from_{subquery(dialect_, query, "freshet_rows")},
      columns_{connection.describe(query)},
      key_{std::move(key)} {
  for (const std::size_t at : find_columns(columns_, key_, role)) {
    types_.push_back(columns_[at].type);
    const std::string name = connection.quote(columns_[at].name);
    quoted_.push_back(columns_[at].ranked ? std::format("concat({})", name) : name);
  }
  key_list_ = joined(quoted_, ", ");
  has_key_ = joined(quoted_, " is not null and ") + " is not null";
}

/// The condition that a row's key is above `key`, or else not above it.
std::string KeyedQuery::beyond(std::string_view name, const Key& key, bool above,
                               Parameters& parameters) const {
  std::vector<std::string> values;
  for (const Datum& part : key) {
    values.push_back(std::format(":{}{}", name, values.size()));
    parameters.set(values.back().substr(1), part);
  }
  const std::string_view last = above ? ">" : "<=";
  if (dialect_ != Dialect::mysql) {
    return std::format("({}) {} ({})", key_list_, last, joined(values, ", "));
  }
  // MySQL uses no index for a comparison of rows.
  std::string condition = std::format("{} {} {}", quoted_.back(), last, values.back());
  for (std::size_t at = key.size() - 1; at-- > 0;) {
    condition = std::format("({0} {1} {2} or ({0} = {2} and {3}))", quoted_[at], last.front(),
                            values[at], condition);
  }
  return condition;
}

std::string KeyedQuery::ordered(std::string_view select, const KeyRange& range,
                                Parameters& parameters) const {
  std::string condition = has_key_;
  if (range.after) condition += " and " + beyond("after", *range.after, true, parameters);
  if (range.through) condition += " and " + beyond("through", *range.through, false, parameters);
  return std::format("select {} from {} where {} order by {}", select, from_, condition, key_list_);
}

std::unique_ptr<Rows> KeyedQuery::page(Connection& connection, std::string_view select,
                                       const KeyRange& range, std::size_t limit) const {
  Parameters parameters;
  const std::string sql = std::format("{} limit {}", ordered(select, range, parameters), limit);
  return connection.query(sql, parameters);
}

std::unique_ptr<Rows> KeyedQuery::keyless(Connection& connection) const {
  return connection.query(
      std::format("select * from {} where {} is null", from_, joined(quoted_, " is null or ")));
}

std::vector<Key> KeyedQuery::split(Connection& connection, std::size_t parts) const {
  std::vector<Key> bounds;
  if (parts < 2) return bounds;
  std::size_t count = 0;
  for (auto rows = connection.query("select count(*) from " + from_); auto row = rows->next();) {
    count = std::stoull(std::string{row->front().text});
  }
  for (KeyRange rest; bounds.size() + 1 < parts; rest.after = bounds.back()) {
    Parameters parameters;
    const std::string sql =
        std::format("{} limit 1 offset {}", ordered(key_list_, rest, parameters),
                    std::max(count / parts, 1UZ) - 1);
    const std::size_t before = bounds.size();
    for (auto rows = connection.query(sql, parameters); auto row = rows->next();) {
      bounds.push_back(key_in(*row, first_columns(key_.size())));
    }
    if (bounds.size() == before) break;
  }
  return bounds;
}

void KeyedQuery::matching(Connection& connection, std::string_view select,
                          std::span<const std::string> ids,
                          const std::function<void(Rows&)>& read) const {
  std::vector<Key> keys;
  for (const std::string& id : ids) keys.append_range(keys_for(id) | std::views::as_rvalue);
  const std::string unfiltered = std::format("select {} from {}", select, from_);
  const std::string sql = std::format("{} where ({}) in (:keys)", unfiltered, key_list_);
  const auto most = static_cast<std::ptrdiff_t>(Parameters::most_values / key_.size());
  for (const auto some : keys | std::views::chunk(most)) {
    read_keys(connection, unfiltered, sql, some, read);
  }
}

std::vector<Datum> KeyedQuery::values_for(Type type, std::string_view text) const {
  std::vector<Datum> values;
  const auto add = [&](Type as) {
    if (auto value = Datum::parse(as, text)) values.push_back(*std::move(value));
  };
  add(type);
  if (dialect_ != Dialect::sqlite) return values;
  if (values.empty()) add(Type::text);
  if (type == Type::null) {
    add(Type::integer);
    if (values.size() == 1) add(Type::real);
    add(Type::bytes);
  }
  return values;
}

std::vector<Key> KeyedQuery::keys_for(std::string_view id) const {
  const auto parts = parts_of(id, key_.size());
  if (!parts) return {};
  std::vector<Key> keys(1);
  for (const auto& [type, text] : std::views::zip(types_, *parts)) {
    std::vector<Key> longer;
    for (const Datum& value : values_for(type, text)) {
      for (const Key& start : keys) longer.emplace_back(start).push_back(value);
    }
    keys = std::move(longer);
  }
  return keys;
}

std::optional<std::string> KeyedQuery::id_in(JsonView object,
                                             std::span<const std::string> paths) const {
  Key key;
  for (const auto& [type, path] : std::views::zip(types_, paths)) {
    const std::optional<JsonView> member = object.find(path);
    if (!member) throw BadRecord{std::format("it has no {:?}", path)};
    if (member->is_null()) return std::nullopt;
    std::optional<Datum> value = Datum::from_json(type, *member);
    if (!value) throw BadRecord{std::format("its {:?} is not {}", path, describe(type))};
    key.push_back(*std::move(value));
  }
  return id_of(key);
}

}  // namespace freshet::sql::syncing
