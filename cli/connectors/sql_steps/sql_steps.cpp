#include <freshet/cli/connectors/sql_steps/sql_steps.hpp>

#include <freshet/cli/connectors/sql_steps/lookup_step.hpp>
#include <freshet/cli/pipeline/registry.hpp>
#include <freshet/operators/sql/table_bolt.hpp>

namespace freshet::cli {
namespace {

sql::DatabaseConfig database_for(const DatabaseKeys& own, const TransformContext& context) {
  const auto* const source = dynamic_cast<const DatabaseSource*>(context.source.get());
  if (!own.given() && source == nullptr) {
    throw ConfigError{"needs database or database_file, since the source is no database"};
  }
  return own.given() ? own.config() : own.over(source->database());
}

void try_out(const sql::DatabaseConfig& database,
             const std::function<void(sql::Connection&)>& work) {
  sql::Session{database, sql::Access::read, {}}.run(work);
}

void declare_join(Options& add, sql::Join& join) {
  add.text("query", "SQL", join.query, "A select that has `where FOREIGN_KEY in (:keys)`")
      .required();
  add.text("key", "FIELD", join.key, "The field, or fields, to find rows for").required();
  add.text("foreign_key", "COLUMN", join.foreign_key, "The query's columns that equal the key")
      .required();
  add.text("into", "FIELD", join.into, "The field that gets the rows").required();
  add.boolean("one", join.one, "Give the first row or null, in place of an array");
  add.text("column", "COLUMN", join.column, "Give this column's values, in place of objects");
  add.text("changed_column", "COLUMN", join.changed_column, "Tells when a row last changed");
  add.text("table", "NAME", join.table, "The table whose change events concern this join");
  add.blocks(
      "joins", [&join](Options& nested) { declare_join(nested, join.joins.emplace_back()); },
      "Joins to each of its rows");
}

class JoinStep final : public Transform, public JoiningStep {
 public:
  void declare(Options& add) override {
    declare_join(add, join_);
    database_.declare(add);
    assembly_.declare(add);
  }

  void validate() const override {
    database_.validate(false);
    join_.validate();
    if (database_.given() && join_.is_followed()) {
      throw ConfigError{
          "changed_column and table work only in the source's database: remove them, or database"};
    }
  }

  [[nodiscard]] Effects effects() const override { return assembly_.effects(join_.into); }
  [[nodiscard]] const sql::Join* source_join() const override {
    return database_.given() ? nullptr : &join_;
  }

  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(const TransformContext& context) const override {
    sql::Join join = join_;
    join.cache = assembly_.cache(context);
    return std::make_unique<sql::JoinBolt>(database_for(database_, context), join,
                                           assembly_.options(context));
  }

  void check(const TransformContext& context, EsTransport& /*cluster*/) const override {
    try_out(database_for(database_, context),
            [this](sql::Connection& connection) { join_.describe(connection); });
  }

 private:
  sql::Join join_;
  DatabaseKeys database_;
  AssemblyKeys assembly_;
};

class MapStep final : public LookupStep {
 public:
  void declare(Options& add) override {
    LookupStep::declare(add);
    add.json("values", values_, "Keys and their values");
    add.text("query", "SQL", query_, "A select of the key and then the value");
    database_.declare(add);
  }

  void validate() const override {
    LookupStep::validate();
    database_.validate(false);
    if (query_.empty() == values_.view().is_null())
      throw ConfigError{"give one of values and query"};
  }

  [[nodiscard]] Effects effects() const override {
    Effects effects = LookupStep::effects();
    effects.repeatable = query_.empty();
    return effects;
  }

  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(const TransformContext& context) const override {
    if (query_.empty())
      return std::make_unique<sql::MapBolt>(values_, fields(context), options(context));
    return std::make_unique<sql::MapBolt>(database_for(database_, context), query_, fields(context),
                                          options(context));
  }

  void check(const TransformContext& context, EsTransport& /*cluster*/) const override {
    if (query_.empty()) return;
    try_out(database_for(database_, context), [&](sql::Connection& connection) {
      sql::join_for_map(connection, query_, fields(context)).describe(connection);
    });
  }

 private:
  Json values_;
  std::string query_;
  DatabaseKeys database_;
};

class TableSink final : public Sink, public TableStep {
 public:
  void declare(Options& add) override {
    database_.declare(add);
    add.text("table", "NAME", options_.table, "The table to write to, which must exist").required();
    add.text("key", "COLUMN", options_.key, "The columns of a unique key [the primary key]");
    add.text("columns", "COLUMN", options_.columns, "Write only these, and ignore other fields");
    declare_batches(add, options_.batch);
  }

  void validate() const override { database_.validate(true); }
  [[nodiscard]] SinkNeeds needs() const override { return {.uses_cluster = false}; }
  [[nodiscard]] const sql::DatabaseConfig& database() const override { return database_.config(); }
  [[nodiscard]] const sql::TableOptions& table() const override { return options_; }

  void attach(Flow& flow) const override {
    sql::TableOptions options = options_;
    options.reject_existing = flow.settings().retrying && !flow.settings().overwrite;
    flow.keep_last_letters({});
    flow.add_bolt([database = database_.config(), options] {
      return std::make_unique<sql::TableBolt>(database, options);
    });
  }

  void check(EsTransport& /*cluster*/) const override {
    try_out(database_.config(),
            [this](sql::Connection& connection) { options_.check(connection); });
  }

 private:
  DatabaseKeys database_;
  sql::TableOptions options_;
};

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): declared in the generated list of connectors
void add_sql_steps(Registry& registry) {
  registry.add<JoinStep>("join");
  registry.add<MapStep>("map");
  registry.add<TableSink>("table");
}

}  // namespace freshet::cli
