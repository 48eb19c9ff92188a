#include <freshet/operators/elasticsearch/es_tuple_mapper.hpp>

#include <algorithm>
#include <format>

#include <freshet/operators/elasticsearch/bulk/mapped_values.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_checker.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {

std::optional<EsAction> parse_es_action(std::string_view name) {
  constexpr auto names =
      std::to_array<std::string_view>({"index", "create", "update", "upsert", "delete"});
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<EsAction>(found - names.begin());
}

void DefaultEsTupleMapper::check(const Schema& input) const {
  const auto require = [&](std::string_view field, std::string_view other_fix) {
    if (input.fields.position(field)) return;
    throw ConfigError{std::format(
        R"(DefaultEsTupleMapper needs the field "{}", but "{}" emits {}: emit that field, or {})",
        field, input.component, input.fields.to_string(), other_fix)};
  };
  constexpr std::string_view own_mapper = "derive a mapper from EsTupleMapper";
  const bool deletes = mapping_.action == EsAction::delete_;
  if (!deletes) require("source", own_mapper);
  if (deletes || mapping_.action == EsAction::update) require("id", own_mapper);
  if (mapping_.index.empty()) require("index", R"(name the index: DefaultEsTupleMapper{"name"})");
}

void DefaultEsTupleMapper::locate_fields(const Schema& schema) const {
  constexpr auto names = std::to_array<std::string_view>(
      {"source", "index", "type", "id", "action", "routing", "version", "pipeline", "params"});
  std::ranges::transform(names, positions_.begin(),
                         [&](std::string_view name) { return schema.fields.position(name); });
  schema_ = &schema;
}

EsValue DefaultEsTupleMapper::version_in_source(const Tuple& tuple) const {
  thread_local JsonChecker checker;
  const EsValue document = source(tuple);
  const auto checked = checker.check(document.value().data(), mapping_.version_field);
  if (checked && checked->member) return elasticsearch::whole_number(*checked->member, "version");
  throw BadRecord{std::format(R"(the source has no "{}" to take the version from{})",
                              mapping_.version_field, checked ? "" : ": " + checked.error())};
}

EsAction DefaultEsTupleMapper::action_named(Value name) {
  std::string scratch;
  const std::string_view text = elasticsearch::spell(name, "action", scratch);
  if (const auto action = parse_es_action(text)) return *action;
  throw BadRecord{
      std::format(R"(the action must be index, create, update, upsert or delete, not "{}")",
                  log::printable(text.substr(0, 40)))};
}

EsParams DefaultEsTupleMapper::params_in(Value object) {
  const auto json = Json::try_parse(object.data());
  if (!json || json->view().type() != JsonView::Type::object) {
    throw BadRecord{"the params must be a JSON object"};
  }
  EsParams params;
  for (const auto& [name, value] : json->view().members()) {
    if (value.type() == JsonView::Type::string) {
      params[name] = value.as_text();
    } else {
      params[name] = value.is_null() ? "" : value.text();
    }
  }
  return params;
}

}  // namespace freshet
