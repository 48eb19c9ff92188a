#include <freshet/cli/connectors/sql/sql_source.hpp>

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include <freshet/operators/elasticsearch/client/dialect.hpp>
#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/sql/sync/check.hpp>
#include <freshet/operators/sql/sync/sql_spout.hpp>
#include <freshet/operators/sql/sync/table_replica.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::cli {
namespace {

using Mode = sql::SyncOptions::Mode;

const sql::Join* join_of(const Transform& transform) {
  const auto* const joining = dynamic_cast<const JoiningStep*>(&transform);
  return joining == nullptr ? nullptr : joining->source_join();
}

/// The source of events reads for itself, and never for a rebuild.
SourceContext for_events(const SourceContext& context) {
  return {.once = context.once,
          .target = context.target,
          .needs_ids = false,
          .cluster = context.cluster,
          .store = context.store,
          .checkpoint_index = context.checkpoint_index};
}

/// The mappings of the index or, if there is none yet, those that the sink will give it.
Json mappings_of(const SourceContext& context) {
  EsClient client{context.cluster};
  const elasticsearch::Dialect server{client.connect()};
  const EsResult reply =
      client.call({.path = server.typeless("/" + percent_encode(context.index) + "/_mapping")});
  Json index = context.sink->index_definition();
  if (reply && reply->ok()) {
    for (const Json all = Json::parse(reply->body); const auto& one : all.view().members()) {
      index = Json{one.second};
    }
  }
  return Json{index.find("mappings").value_or(JsonView{})};
}

/// Each join must find its key in the row, or be after a transform that may set it.
void check_join_keys(const SourceContext& context, const sql::Columns& columns) {
  std::vector<Effects> earlier;
  for (const auto& transform : context.transforms) {
    const sql::Join* const join = join_of(*transform);
    for (const std::string& field : join != nullptr ? join->key : std::vector<std::string>{}) {
      const auto sets = [&](const Effects& effects) { return effects.may_change(field); };
      const auto holds = [&](const sql::Column& column) {
        return field.starts_with(column.name + '.');
      };
      if (std::ranges::any_of(earlier, sets) || std::ranges::any_of(columns, holds)) continue;
      sql::find_column(columns, field, std::format("key of the join {:?}", join->into));
    }
    earlier.push_back(transform->effects());
  }
}

}  // namespace

void SqlSource::declare(Options& add) {
  database_.declare(add);
  add.text("query", "SQL", query_.query, "Selects one row for each document").required();
  add.text("key", "COLUMN", query_.key, "The columns that name a row").required();
  add.text("changed_column", "COLUMN", query_.changed_column, "Rises when a row changes");
  add.text("deleted_column", "COLUMN", query_.deleted_column, "Marks a row as deleted");
  add.duration("every", options_.every, "Between polls [5s]");
  add.duration("overlap", options_.overlap, "How late a change may commit unseen [10s]");
  add.boolean("sweep", options_.sweep, "Compare all documents from time to time [true]");
  add.duration("sweep_every", options_.sweep_every, "Between sweeps");
  const auto read_tolerance = [this](std::string_view text) {
    if (!text.ends_with('%')) throw ConfigError{"it takes a share such as 10%"};
    text.remove_suffix(1);
    options_.mirror.tolerance = static_cast<double>(parse_count(text, 0, 100)) / 100;
  };
  add.parsed("tolerance", "N%", read_tolerance, "The most that a sweep or repair deletes [10%]");
  add.text("ignore_fields", "FIELD", options_.mirror.ignored_fields, "Never count as differences");
  add.boolean("index_time", options_.index_time, "A rebuild adds _indexTime [true]");
  add.duration("gc_deletes", options_.gc_deletes, "How long the index remembers a delete [15m]");
  add.source("events", events_, "Messages that say which rows have changed");
  add.block(
      "event_format", [this](Options& keys) { declare_event_format(keys); }, "Where they say so");
}

void SqlSource::declare_event_format(Options& add) {
  has_event_format_ = true;
  sql::EventFormat& format = options_.events.format;
  const auto read_preset = [this](const std::string& name) {
    if (name != "debezium") throw ConfigError{"the one preset is debezium"};
    debezium_ = true;
  };
  add.parsed("preset", "NAME", read_preset, "Sets the paths for Debezium's envelope");
  add.text("envelope", "PATH", format.envelope, "Where the other paths start, if it is there");
  add.text("after", "PATH", format.after, "The row after the change");
  add.text("before", "PATH", format.before, "The row before the change");
  add.text("table", "PATH", format.table, "The name of the row's table");
  add.text("root_table", "NAME", format.root_table, "The table that the query reads");
  add.text("key", "PATH", format.key, "The key, within a row");
  add.boolean("partial", format.partial, "Update the event's columns, without a query");
}

sql::EventFormat SqlSource::event_format() const {
  sql::EventFormat format = options_.events.format;
  if (!debezium_) return format;
  using Format = sql::EventFormat;
  for (const auto path : {&Format::envelope, &Format::after, &Format::before, &Format::table}) {
    if ((format.*path).empty()) format.*path = Format::debezium().*path;
  }
  return format;
}

void SqlSource::validate() const {
  database_.validate(true);
  if (has_event_format_ && !events_) throw ConfigError{"event_format needs events"};
  const SqlSpout refuses_bad_options{query_, options_};
}

std::string SqlSource::id_field() const { return query_.key.size() == 1 ? query_.key.front() : ""; }

bool SqlSource::needs_order(const SourceContext& context) const {
  return options_.events.format.partial && !context.scan;
}

std::optional<std::string> SqlSource::position(const SourceContext& context) const {
  return sql::position_of(query(context), context.parallelism);
}

std::size_t SqlSource::tasks(const SourceContext& context) const {
  return context.scan && context.seed ? context.parallelism : 1;
}

sql::SourceQuery SqlSource::query(const SourceContext& context) const {
  sql::SourceQuery source = query_;
  source.database = database();
  for (const auto& transform : context.transforms) {
    if (const sql::Join* const join = join_of(*transform)) source.joins.push_back(*join);
  }
  return source;
}

sql::Mirror SqlSource::mirror(const SourceContext& context) const {
  if (context.exact) {
    throw ConfigError{"a row comes again when it changes, so it cannot feed an aggregate"};
  }
  sql::Mirror mirror = options_.mirror;
  if (context.force) mirror.tolerance = 1;
  for (const auto& transform : context.transforms) {
    mirror.transforms.emplace_back(
        [transform, told = context.transform_context] { return transform->make_bolt(told); });
  }
  if (const auto* const table = dynamic_cast<const TableStep*>(context.sink.get())) {
    mirror.replica = sql::table_replica(table->database(), table->table(), query_.key);
  }
  if (context.index.empty()) return mirror;

  const SinkNeeds sink = context.sink->needs();
  if (sink.order || !sink.version_field.empty() ||
      (!sink.id_field.empty() && sink.id_field != id_field())) {
    throw ConfigError{
        "a SQL source gives each document its id, action and version, and deletes it by that id "
        "alone: remove the sink's id_field, action, version_field and routing_field"};
  }
  mirror.replica = sql::index_replica(context.cluster, context.index);
  return mirror;
}

std::unique_ptr<Spout> SqlSource::make_spout(const SourceContext& context) const {
  sql::SyncOptions options = options_;
  options.mode = options.ids    ? Mode::ids
                 : context.scan ? Mode::scan
                 : context.once ? Mode::once
                                : Mode::follow;
  options.mirror = mirror(context);
  options.seed = context.seed;
  // A preview changes nothing, not even gc_deletes.
  if (context.scan && !context.seed) options.mirror.replica = nullptr;
  options.events.format = event_format();
  // Events are for the live index, so the catching up of a rebuild must leave them in their queue.
  if (events_ && (options.mode == Mode::follow || (options.mode == Mode::once && !context.seed))) {
    options.events.spout = [events = events_, told = for_events(context)] {
      return events->make_spout(told);
    };
  }
  options.events.pending_index = context.pending_index;
  return std::make_unique<SqlSpout>(query(context), std::move(options));
}

std::shared_ptr<const Source> SqlSource::limited_to(std::shared_ptr<sql::IdList> ids) const {
  auto limited = std::make_shared<SqlSource>();
  limited->database_ = database_;
  limited->query_ = query_;
  limited->options_ = options_;
  limited->options_.ids = std::move(ids);
  return limited;
}

void SqlSource::check(const SourceContext& context) const {
  const sql::SourceQuery source = query(context);
  check_join_keys(context, sql::check_queries(source));
  if (!context.index.empty()) check_mapping(context, source);
  if (events_) events_->check(for_events(context));
}

void SqlSource::check_mapping(const SourceContext& context, const sql::SourceQuery& source) const {
  const Json mappings = mappings_of(context);
  const auto is_changed = [&](std::string_view field) {
    return std::ranges::any_of(context.transforms, [&](const auto& transform) {
      return join_of(*transform) == nullptr && transform->effects().may_change(field);
    });
  };
  const std::vector<std::string> clashes = sql::mapping_clashes(source, mappings, is_changed);
  if (!clashes.empty()) {
    throw ConfigError{std::format(
        "the rows do not fit the mapping of {:?}, so cast these in the query, or change the "
        "mapping "
        "and rebuild: {}",
        context.index,
        clashes | std::views::join_with(std::string_view{"; "}) | std::ranges::to<std::string>())};
  }
  if (options_.index_time &&
      mappings.find("dynamic").value_or(JsonView{}).text() == R"("strict")" &&
      !mappings.find(std::format("properties.{}", sql::index_time_field))) {
    log::warn(
        "the mapping is strict, so before a rebuild map {} as a date, or set index_time: false",
        sql::index_time_field);
  }
}

}  // namespace freshet::cli
