#include <algorithm>
#include <format>
#include <unordered_map>
#include <utility>

#include <freshet/operators/sql/assembly/join_reader.hpp>
#include <freshet/operators/sql/database/tokens.hpp>
#include <freshet/operators/sql/lookup_bolt.hpp>

namespace freshet::sql {
namespace {

class QueryLookup final : public Lookup {
 public:
  using JoinMaker = std::function<Join(Connection&)>;

  QueryLookup(DatabaseConfig database, JoinMaker join)
      : database_{std::move(database)}, join_{std::move(join)} {}

  void open(const LookupContext& context) override {
    session_.emplace(database_, Access::read, context.stop, context.on_wait);
    session_->run([this](Connection& connection) {
      reader_.emplace(connection, join_(connection), database_.decimals_as_text);
    });
  }

  void fetch(std::span<const JsonView> keys, Answers& answers) override {
    session_->run([&](Connection& connection) { reader_->fetch(connection, keys, answers); });
  }

 private:
  DatabaseConfig database_;
  JoinMaker join_;
  std::optional<Session> session_;
  std::optional<JoinReader> reader_;
};

class TableLookup final : public Lookup {
 public:
  explicit TableLookup(JsonView values) {
    for (const auto& [key, value] : values.members()) values_.emplace(key, value);
  }

  void fetch(std::span<const JsonView> keys, Answers& answers) override {
    for (std::size_t at = 0; at < keys.size(); ++at) {
      const auto found = values_.find(Datum::from_json(Type::text, keys[at])->text);
      if (found != values_.end()) answers.set(at, found->second);
    }
  }

 private:
  std::unordered_map<std::string, Json> values_;
};

LookupMaker querying(const DatabaseConfig& database, const QueryLookup::JoinMaker& join) {
  return [database, join] { return std::make_unique<QueryLookup>(database, join); };
}

LookupFields fields_of(const Join& join) {
  join.validate();
  return {.key = join.key,
          .into = join.into,
          .otherwise = Json{JoinReader::no_rows(join)},
          .cache = join.cache};
}

}  // namespace

JoinBolt::JoinBolt(const DatabaseConfig& database, const Join& join, AssemblyOptions options)
    : LookupBolt{querying(database, [join](Connection&) { return join; }), fields_of(join),
                 options} {}

MapBolt::MapBolt(JsonView values, const LookupFields& fields, AssemblyOptions options)
    : LookupBolt{[table = Json{values}] { return std::make_unique<TableLookup>(table); }, fields,
                 options} {
  if (values.type() != JsonView::Type::object)
    throw ConfigError{"values must be a map of keys to values"};
  if (fields.key.size() > 1) throw ConfigError{"a map from values takes a key of one field"};
}

MapBolt::MapBolt(const DatabaseConfig& database, const std::string& query,
                 const LookupFields& fields, AssemblyOptions options)
    : LookupBolt{querying(database,
                          [query, fields](Connection& connection) {
                            return join_for_map(connection, query, fields);
                          }),
                 fields, options} {}

Join join_for_map(Connection& connection, const std::string& query, const LookupFields& fields) {
  const std::size_t parts = fields.key.size();
  const Columns columns = connection.describe(query, Parameters{}.set_list("keys", {Key(parts)}));
  if (columns.size() != parts + 1) {
    throw ConfigError{
        std::format("the query of a map must give {} columns, the key and then the value, not {}",
                    parts + 1, columns.size())};
  }
  [[maybe_unused]] const RowWriter refuses_repeated_names{columns};
  Join join{.query = query,
            .key = fields.key,
            .into = fields.into,
            .one = true,
            .column = columns.back().name};
  for (std::size_t at = 0; at < parts; ++at) join.foreign_key.push_back(columns[at].name);
  if (!std::ranges::contains(tokenize(connection.dialect(), query), ":keys", &Token::text)) {
    join.query = std::format("select * from {} where ({}) in (:keys)",
                             subquery(connection.dialect(), query, "mapped"),
                             connection.quote(join.foreign_key));
  }
  return join;
}

}  // namespace freshet::sql
