#include <freshet/operators/elasticsearch/rebuild/index_definition.hpp>

#include <algorithm>
#include <array>
#include <cstdint>

#include <fnmatch.h>

#include <freshet/operators/elasticsearch/client/reply_json.hpp>

namespace freshet::elasticsearch {
namespace {

using Type = JsonView::Type;

/// The starts of the names of settings that the server keeps for itself, or that tell a state.
constexpr auto own_settings = std::to_array<std::string_view>({
    "index.blocks.",
    "index.creation_date",
    "index.frozen",
    "index.history.uuid",
    "index.lifecycle.indexing_complete",
    "index.provided_name",
    "index.remote_store.",
    "index.resize.",
    "index.routing.allocation.initial_recovery.",
    "index.shrink.",
    "index.uuid",
    "index.verified_",
    "index.version.",
});

/// The one member of a reply that is keyed by index.
JsonView part_of(JsonView reply, std::string_view part) {
  const auto indices = reply.members();
  return indices.empty() ? JsonView::trusted("{}") : indices.front().second[part];
}

bool covers(JsonView index_template, const std::string& name) {
  const auto patterns = find_typed(index_template, "index_patterns", Type::array);
  return patterns && std::ranges::any_of(patterns->elements(), [&](JsonView pattern) {
           return ::fnmatch(pattern.as_text().c_str(), name.c_str(), 0) == 0;
         });
}

}  // namespace

Json settings_of(const Admin& admin, const std::string& index) {
  const auto reply = admin.call({.path = path_of(index, "/_settings?flat_settings=true")});
  return Json{part_of(reply.body, "settings")};
}

Json definition_of(const Admin& admin, const std::string& index) {
  const Json all = settings_of(admin, index);
  JsonObject settings;
  for (const auto& [name, value] : all.view().members()) {
    const auto starts_name = [&](std::string_view start) { return name.starts_with(start); };
    if (std::ranges::none_of(own_settings, starts_name)) settings.add(name, value);
  }
  const auto mappings = admin.call({.path = admin.dialect().typeless(path_of(index, "/_mapping"))});
  return Json{
      JsonObject{}.add("settings", settings).add("mappings", part_of(mappings.body, "mappings"))};
}

std::optional<Json> templated_definition(const Admin& admin, const std::string& name) {
  const std::initializer_list<int> without_templates{400, 403, 404, 405};
  const auto all =
      admin.call({.path = "/_index_template?filter_path=*.*.index_patterns,*.*.priority,"
                          "*.*.data_stream"},
                 without_templates);
  std::optional<std::pair<std::int64_t, bool>> winner;  // its priority, and if it is of a stream
  for (const JsonView entry : find_typed(all.body, "index_templates", Type::array)
                                  .value_or(JsonView::trusted("[]"))
                                  .elements()) {
    const JsonView candidate = entry["index_template"];
    if (!covers(candidate, name)) continue;
    const auto priority = candidate.find("priority").transform(&JsonView::as_integer);
    winner = std::max(winner, {{priority.value_or(0), candidate.find("data_stream").has_value()}});
  }
  if (!winner) return Json{};
  if (winner->second) return std::nullopt;
  const auto simulated = admin.call(
      {.method = HttpMethod::post, .path = "/_index_template/_simulate_index" + path_of(name)},
      without_templates);
  return Json{simulated.body.find("template").value_or(JsonView{})};
}

Json completed(JsonView given, JsonView fallback) {
  JsonObject definition;
  for (const std::string_view part : {"settings", "mappings"}) {
    const auto value = given.find(part).or_else([&] { return fallback.find(part); });
    if (value) definition.add(part, *value);
  }
  return Json{definition};
}

Admin::Reply put_index(const Admin& admin, const std::string& index, JsonView definition,
                       const Aliases& aliases) {
  JsonObject body{completed(definition, {})};
  JsonObject names;
  for (const auto& [alias, properties] : aliases) names.add(alias, properties);
  if (!aliases.empty()) body.add("aliases", names);
  return admin.call({.method = HttpMethod::put,
                     .path = admin.dialect().typeless(path_of(index)),
                     .body = body.text()},
                    {400, 403, 500});
}

}  // namespace freshet::elasticsearch
