#include <freshet/operators/sql/table/change.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <freshet/operators/sql/database/id_parts.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::sql {
namespace {

using Action = Change::Action;

Action action_of(const Record& record) {
  const std::string_view name = record.action.is_null() ? "index" : record.action.as_text();
  if (name == "index") return Action::replace;
  if (name == "delete") return Action::remove;
  if (name == "create") return Action::create;
  if (name == "update") return Action::update;
  if (name == "upsert") return Action::upsert;
  throw BadRecord{std::format("there is no action {:.40?}", name)};
}

Datum scalar_for(const Column& column, Type type, JsonView json) {
  if (auto value = Datum::from_json(type, json)) return *std::move(value);
  throw BadRecord{std::format("the column {:?} takes {}, not {:.40}", column.name, describe(type),
                              json.text())};
}

/// As PostgreSQL spells an array: {"a",NULL}.
void append_array(std::string& out, const Column& column, JsonView array) {
  out += '{';
  for (json_text::Children element{array.text()}; element.next();) {
    const JsonView value = JsonView::trusted(element.value());
    if (!out.ends_with('{')) out += ',';
    if (value.is_null()) {
      out += "NULL";
    } else if (value.type() == JsonView::Type::array && column.element != Type::json) {
      append_array(out, column, value);
    } else {
      const Datum datum = scalar_for(column, column.element, value);
      out += datum.type == Type::bytes ? R"("\\x)" : "\"";
      for (const char c : datum.text) {
        if (datum.type == Type::bytes) {
          out += std::format("{:02x}", static_cast<unsigned char>(c));
        } else {
          out.append(c == '"' || c == '\\' ? 1 : 0, '\\') += c;
        }
      }
      out += '"';
    }
  }
  out += '}';
}

Datum value_for(const Column& column, JsonView json) {
  if (column.element == Type::null || json.type() != JsonView::Type::array) {
    return scalar_for(column, column.type, json);
  }
  Datum array{Type::text};
  append_array(array.text, column, json);
  return array;
}

}  // namespace

ChangeReader::ChangeReader(const TableLayout& layout)
    : layout_{layout}, key_{find_columns(layout.columns, layout.key, "key")} {}

Change ChangeReader::read(const Record& record) {
  Change change{action_of(record)};
  if (record.source.kind() == Value::Kind::json &&
      record.source.as_json().type() == JsonView::Type::object) {
    read_fields(record.source.as_json(), change);
  }
  const std::optional<Key> named = ids_are_keys_ ? key_of(record.id) : std::nullopt;
  for (const std::size_t column : key_) {
    const auto at = static_cast<std::size_t>(std::ranges::find(change.columns, column) -
                                             change.columns.begin());
    if (at == change.columns.size() && named) {
      change.columns.push_back(column);
      change.values.push_back((*named)[change.key.size()]);
    }
    if (at == change.columns.size() || change.values[at].is_null()) {
      throw BadRecord{std::format(
          "the record has no value for the key's column {:?}{}", layout_.columns[column].name,
          ids_are_keys_ ? "" : ", and the ids of records are not that key")};
    }
    change.key.push_back(change.values[at]);
  }
  if (!record.id.is_null() && ids_are_keys_) {
    ids_are_keys_ = named && std::ranges::equal(*named, change.key, {}, &Datum::text, &Datum::text);
  }
  return change;
}

void ChangeReader::read_fields(JsonView document, Change& change) const {
  const Columns& columns = layout_.columns;
  for (json_text::Children member{document.text()}; member.next();) {
    const auto column = std::ranges::find_if(columns, [&](const Column& candidate) {
      return json_text::spells(member.quoted_name(), candidate.name);
    });
    const auto at = static_cast<std::size_t>(column - columns.begin());
    if (change.action == Action::remove && !std::ranges::contains(key_, at)) continue;
    if (column == columns.end() && !layout_.ignores_other_fields) {
      throw BadRecord{std::format(
          "the table {} has no column {:.60}: add it, or list those to write in `columns`",
          layout_.table, member.quoted_name())};
    }
    if (column == columns.end() || std::ranges::contains(change.columns, at)) continue;
    change.columns.push_back(at);
    change.values.push_back(value_for(*column, JsonView::trusted(member.value())));
  }
}

std::optional<Key> ChangeReader::key_of(Value id) const {
  const auto parts = id.is_null() ? std::nullopt : parts_of(id.to_string(), key_.size());
  if (!parts) return std::nullopt;
  Key key;
  for (const std::size_t column : key_) {
    auto part = Datum::parse(layout_.columns[column].type, (*parts)[key.size()]);
    if (!part) return std::nullopt;
    key.push_back(*std::move(part));
  }
  return key;
}

}  // namespace freshet::sql
