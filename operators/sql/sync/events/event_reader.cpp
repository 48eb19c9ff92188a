#include <freshet/operators/sql/sync/events/event_reader.hpp>

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::sql::syncing {
namespace {

using Type = JsonView::Type;

std::vector<JsonView> one_or_many(JsonView value) {
  if (value.is_null()) return {};
  return value.type() == Type::array ? value.elements() : std::vector{value};
}

/// Events often name a table without its schema.
bool names_table(std::string_view setting, std::string_view table) {
  return !table.empty() && (setting == table || setting.ends_with(std::format(".{}", table)));
}

bool has_all(JsonView row, std::span<const std::string> paths) {
  return std::ranges::all_of(paths, [&](const auto& path) { return row.find(path).has_value(); });
}

}  // namespace

EventReader::EventReader(const SourceQuery& source, const EventFormat& format,
                         std::span<const Lineage> lineages)
    : source_{source},
      format_{format},
      lineages_{lineages},
      key_paths_{format.key.empty() ? source.key : format.key} {
  if (key_paths_.size() != source.key.size()) {
    throw ConfigError{std::format("the key has {} columns, so give as many paths to it in events",
                                  source.key.size())};
  }
}

Changes EventReader::read(std::span<const Json> events, bool partials) const {
  Changes changes;
  changes.joined.resize(lineages_.size() - 1);
  for (const Json& event : events) {
    try {
      read_event(event, partials, changes);
    } catch (const BadRecord& fault) {
      changes.unfit.add_unfit({}, std::format("the change event names no row: {}", fault.what()),
                              event.text());
    }
  }
  return changes;
}

void EventReader::read_event(JsonView event, bool partials, Changes& changes) const {
  if (!format_.envelope.empty()) event = event.find(format_.envelope).value_or(event);
  if (event.is_null()) return;
  const auto after = format_.after.empty() ? event : event.find(format_.after);
  const auto before = format_.before.empty() ? std::nullopt : event.find(format_.before);
  const Images images{.before = one_or_many(before.value_or(JsonView{})),
                      .after = one_or_many(after.value_or(JsonView{}))};

  bool is_root = true;
  if (!format_.table.empty()) {
    const std::string table = find_text(event, format_.table);
    if (table.empty()) throw BadRecord{std::format("it has no table at {:?}", format_.table)};
    for (std::size_t at = 1; at < lineages_.size(); ++at) {
      if (!names_table(lineages_[at].table, table)) continue;
      read_joined(images, at, changes);
      is_root = false;
    }
    if (!format_.root_table.empty()) is_root = names_table(format_.root_table, table);
  } else if (!after && !before) {
    throw BadRecord{std::format("it has no {:?}", format_.after)};
  }
  if (is_root) read_root(images, partials, changes);
}

void EventReader::read_root(const Images& images, bool partials, Changes& changes) const {
  if (images.before.empty() && images.after.empty()) changes.unnamed = true;
  std::vector<std::string> present;
  for (const JsonView row : images.after) {
    const bool may_delete = !source_.deleted_column.empty() && row.find(source_.deleted_column);
    for (std::string& id : root_ids(row)) {
      if (partials && !may_delete) {
        changes.partials.emplace_back(id, columns_in(row));
      } else {
        changes.documents.push_back(id);
      }
      present.push_back(std::move(id));
    }
  }
  std::ranges::sort(present);
  for (const JsonView row : images.before) {
    // Some formats give only the columns that have changed.
    if (!present.empty() && !has_all(row, key_paths_)) continue;
    for (std::string& id : root_ids(row)) {
      if (!std::ranges::binary_search(present, id)) changes.documents.push_back(std::move(id));
    }
  }
}

void EventReader::read_joined(const Images& images, std::size_t lineage, Changes& changes) const {
  const KeyedQuery& rows = lineages_[lineage].rows;
  const auto add = [&](JsonView row) {
    if (const auto id = rows.id_in(row, rows.key())) changes.joined[lineage - 1].add(*id);
  };
  std::ranges::for_each(images.after, add);
  bool named = !images.after.empty();
  for (const JsonView row : images.before) {
    if (!has_all(row, rows.key())) continue;
    add(row);
    named = true;
  }
  changes.unnamed = changes.unnamed || !named;
}

std::vector<std::string> EventReader::root_ids(JsonView row) const {
  const KeyedQuery& rows = lineages_.front().rows;
  std::vector<std::string> ids;
  const auto add = [&](JsonView holder) {
    std::optional<std::string> id = rows.id_in(holder, key_paths_);
    if (!id) throw BadRecord{"its key is null"};
    ids.push_back(*std::move(id));
  };
  const auto keys = find_typed(row, key_paths_.front(), Type::array);
  if (!keys || key_paths_.size() > 1) {
    add(row);
    return ids;
  }
  for (const JsonView key : keys->elements()) add(JsonObject{}.add(key_paths_.front(), key));
  return ids;
}

/// An event has all columns of a table, also those that the query keeps out of the index.
Json EventReader::columns_in(JsonView row) const {
  JsonObject fields;
  for (const Column& column : lineages_.front().rows.columns()) {
    if (const auto value = row.find(column.name)) fields.add(column.name, *value);
  }
  return Json{fields};
}

}  // namespace freshet::sql::syncing
