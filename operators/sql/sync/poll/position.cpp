#include <freshet/operators/sql/sync/poll/position.hpp>

#include <format>

#include <freshet/topology/json/json_builder.hpp>

namespace freshet::sql::syncing {
namespace {

JsonArray stored_values(const std::vector<Datum>& values) {
  JsonArray array;
  for (const Datum& value : values) array.add(value.stored());
  return array;
}

std::vector<Datum> values_in(JsonView array) {
  std::vector<Datum> values;
  for (const JsonView value : array.elements()) values.push_back(Datum::restore(value.as_text()));
  return values;
}

}  // namespace

std::string Position::stored() const {
  JsonObject state;
  state.add("source", fingerprint).add("floors", stored_values(floors));
  if (next) state.add("next", stored_values(next->values)).add("next_at", next->clock);
  if (blind_at) state.add("blind_at", *blind_at);
  if (loading) state.add("loading", true);
  if (loaded_through) state.add("loaded_through", stored_values(*loaded_through));
  if (!bounds.empty()) {
    JsonArray keys;
    for (const Key& bound : bounds) keys.add(stored_values(bound));
    state.add("bounds", keys);
  }
  return state.text();
}

Position Position::restore(std::string_view text) {
  try {
    const Json state = Json::parse(text);
    Position position{.fingerprint = state["source"].as_text(),
                      .floors = values_in(state["floors"]),
                      .loading = state.find("loading").has_value()};
    if (const auto next = state.find("next")) {
      position.next = {.values = values_in(*next), .clock = state["next_at"].as_integer()};
    }
    if (const auto clock = state.find("blind_at")) position.blind_at = clock->as_integer();
    if (const auto key = state.find("loaded_through")) position.loaded_through = values_in(*key);
    if (const auto keys = state.find("bounds")) {
      for (const JsonView key : keys->elements()) position.bounds.push_back(values_in(key));
    }
    return position;
  } catch (const BadRecord& fault) {
    throw FatalError{
        std::format("the checkpoint is not that of a SQL source ({}): give the job another name",
                    fault.what())};
  }
}

}  // namespace freshet::sql::syncing
