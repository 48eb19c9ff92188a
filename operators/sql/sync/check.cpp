#include <freshet/operators/sql/sync/check.hpp>

#include <algorithm>
#include <format>
#include <initializer_list>
#include <ranges>

#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/operators/sql/sync/poll/lineage.hpp>
#include <freshet/operators/sql/sync/read/row_reader.hpp>

namespace freshet::sql {
namespace {

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, word);
}

bool holds_objects(std::string_view mapped) {
  return is_any_of(mapped, {"object", "nested", "flattened", "flat_object"});
}

bool holds_scalars(std::string_view mapped) {
  return is_any_of(mapped, {"text", "keyword", "boolean", "date", "date_nanos", "long", "integer",
                            "short", "byte", "unsigned_long", "double", "float", "half_float",
                            "scaled_float", "binary", "ip"});
}

bool fits(Type type, std::string_view mapped) {
  if (type == Type::null || type == Type::json) return true;
  if (holds_objects(mapped)) return false;
  if (is_any_of(mapped, {"long", "integer", "short", "byte", "unsigned_long"})) {
    return type == Type::integer;
  }
  if (is_any_of(mapped, {"double", "float", "half_float", "scaled_float"})) {
    return type == Type::integer || type == Type::decimal || type == Type::real;
  }
  if (is_any_of(mapped, {"date", "date_nanos"})) {
    return type != Type::boolean && type != Type::bytes;
  }
  return mapped != "boolean" || type == Type::boolean;
}

/// Walks the columns and the mapping side by side.
class MappingCheck {
 public:
  /// One field of the mapping, or its root.
  struct Place {
    std::string path;
    std::optional<JsonView> mapping;
    bool strict = false;
  };

  MappingCheck(Connection& connection, const std::function<bool(std::string_view)>& is_changed)
      : connection_{connection}, is_changed_{is_changed} {}

  void check_object(const Place& object, const Columns& columns, std::span<const Join> joins,
                    std::span<const std::string> omitted) {
    for (const Column& column : columns) {
      if (std::ranges::contains(omitted, column.name) ||
          std::ranges::contains(joins, column.name, &Join::into)) {
        continue;
      }
      if (const auto field = descend(object, column.name)) check_value(*field, column.type);
    }
    for (const Join& join : joins) {
      if (const auto field = descend(object, join.into)) check_join(*field, join);
    }
  }

  std::vector<std::string> clashes;

 private:
  static std::string type_of(const Place& field) {
    const std::string type = find_text(*field.mapping, "type");
    return type.empty() ? "object" : type;
  }

  /// Nothing if the mapping does not say what the field must be.
  std::optional<Place> descend(Place place, std::string_view path) {
    const std::string whole =
        std::format("{}{}{}", place.path, place.path.empty() ? "" : ".", path);
    if (is_changed_ && is_changed_(whole)) return std::nullopt;
    for (const auto part : path | std::views::split('.')) {
      const auto properties = place.mapping->find("properties");
      if (const auto enabled = place.mapping->find("enabled")) {
        if (enabled->text() == "false") return std::nullopt;
      }
      if (const auto dynamic = place.mapping->find("dynamic")) {
        place.strict = dynamic->text() == R"("strict")";
      }
      place.mapping = properties ? properties->find(std::string_view{part}) : std::nullopt;
      if (place.mapping) continue;
      if (place.strict) {
        clashes.push_back(std::format("{:?} is not in the mapping, which is strict", whole));
      }
      return std::nullopt;
    }
    place.path = whole;
    return place;
  }

  void check_value(const Place& field, Type type) {
    if (fits(type, type_of(field))) return;
    clashes.push_back(
        std::format("{:?} is {}, but is mapped as {}", field.path, describe(type), type_of(field)));
  }

  void check_join(const Place& field, const Join& join) {
    const Columns columns = join.describe(connection_);
    const std::string mapped = type_of(field);
    if (!join.column.empty()) {
      const auto column = std::ranges::find(columns, join.column, &Column::name);
      if (column != columns.end()) check_value(field, column->type);
    } else if (holds_scalars(mapped)) {
      clashes.push_back(std::format("{:?} holds objects, but is mapped as {}", field.path, mapped));
    } else if (mapped == "object" || mapped == "nested") {
      check_object(field, columns, join.joins, join.foreign_key);
    }
  }

  Connection& connection_;
  const std::function<bool(std::string_view)>& is_changed_;
};

}  // namespace

Columns check_queries(const SourceQuery& source) {
  source.validate();
  Session session{source.database, Access::read, {}};
  const syncing::RowReader reader{session, source};
  session.run([&](Connection& connection) {
    for (const Join& join : source.joins) join.describe(connection);
  });
  syncing::lineages_of(session, source);
  return reader.query().columns();
}

std::vector<std::string> mapping_clashes(const SourceQuery& source, JsonView mappings,
                                         const std::function<bool(std::string_view)>& is_changed) {
  const std::unique_ptr<Connection> connection = connect(source.database);
  const Columns columns = connection->describe(source.query);
  MappingCheck check{*connection, is_changed};
  check.check_object({.mapping = mappings}, columns, source.joins, {});
  for (const Column& column : columns) {
    if (is_any_of(column.name, {"_id", "_index", "_source", "_routing", "_version", "_seq_no"}) &&
        !(is_changed && is_changed(column.name))) {
      check.clashes.push_back(
          std::format("{:?} is a name that the server keeps for itself", column.name));
    }
  }
  return std::move(check.clashes);
}

}  // namespace freshet::sql
