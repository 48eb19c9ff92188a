#include <freshet/operators/elasticsearch/bulk/write_settings.hpp>

#include <algorithm>
#include <format>
#include <initializer_list>

#include <freshet/operators/elasticsearch/bulk/mapped_values.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::elasticsearch {
namespace {

using Words = std::initializer_list<std::string_view>;

struct Param {
  std::string_view name;
  std::string_view value;

  void expect(bool fits, std::string_view wanted) const {
    if (fits) return;
    throw BadRecord{std::format(R"(the parameter "{}" must be {}, not "{}")", name, wanted,
                                log::printable(value.substr(0, 40)))};
  }
  [[nodiscard]] bool is_any_of(Words words) const { return std::ranges::contains(words, value); }
  /// Whether the value is a short number with one of these units.
  [[nodiscard]] bool is_number_of(Words units) const {
    const std::size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
    return digits > 0 && digits < 10 && std::ranges::contains(units, value.substr(digits));
  }
};

bool is_update(EsAction action) { return action == EsAction::update || action == EsAction::upsert; }

/// False if `param` is not one for a single write.
bool apply_to_write(const Param& param, EsAction& action, WriteSettings& settings) {
  if (param.name == "routing") {
    settings.routing = param.value;
  } else if (param.name == "pipeline") {
    settings.pipeline = param.value;
  } else if (param.name == "version") {
    settings.version = whole_number(param.value, "version");
  } else if (param.name == "version_type") {
    param.expect(param.is_any_of({"external", "external_gt", "external_gte"}),
                 "external or external_gte");
    param.expect(settings.version.has_value(), "given with a version");
    settings.equal_version_wins = param.value == "external_gte";
  } else if (param.name == "op_type") {
    param.expect(param.is_any_of({"index", "create"}), "index or create");
    param.expect(action == EsAction::index || parse_es_action(param.value) == action,
                 "left out for this action");
    action = *parse_es_action(param.value);
  } else if (param.name == "retry_on_conflict") {
    param.expect(param.is_number_of({""}), "a number");
    settings.retry_on_conflict = whole_number(param.value, param.name);
  } else if (param.name == "require_alias") {
    param.expect(param.is_any_of({"", "true", "false"}), "true or false");
    settings.require_alias = param.value != "false";
  } else {
    return false;
  }
  return true;
}

void check_for_request(const Param& param) {
  if (param.name == "refresh") {
    param.expect(param.is_any_of({"", "true", "false", "wait_for"}), "true, false or wait_for");
  } else if (param.name == "timeout") {
    param.expect(param.is_number_of({"ms", "s", "m", "h", "d"}), "a time such as 30s");
  } else if (param.name == "wait_for_active_shards") {
    param.expect(param.value == "all" || param.is_number_of({""}), "a number or all");
  } else if (param.name == "if_seq_no" || param.name == "if_primary_term") {
    throw ConfigError{std::format(
        R"(the parameter "{}" would make a resent write conflict with itself: use a version)",
        param.name)};
  } else {
    throw ConfigError{std::format(
        R"(the parameter "{}" has no meaning in a bulk request: use only routing, pipeline, )"
        "version, version_type, op_type, retry_on_conflict, require_alias, refresh, timeout and "
        "wait_for_active_shards",
        log::printable(param.name.substr(0, 40)))};
  }
}

}  // namespace

std::string apply_params(const EsParams& params, EsAction& action, WriteSettings& settings) {
  std::string query;
  // In the order of their names, so a version is known before its type.
  for (const auto& [name, value] : params) {
    const Param param{.name = name, .value = value};
    if (apply_to_write(param, action, settings)) continue;
    check_for_request(param);
    query += std::format("&{}={}", name, value);
  }
  return query;
}

void check_settings(EsAction action, const WriteSettings& settings) {
  if (settings.version && (is_update(action) || action == EsAction::create)) {
    throw ConfigError{"only index and delete take a version: change the action, or give none"};
  }
  if (!settings.pipeline.empty() && is_update(action)) {
    throw ConfigError{
        "the server runs no ingest pipeline on an update or upsert: use index, or give none"};
  }
  if (settings.retry_on_conflict && !is_update(action)) {
    throw ConfigError{"only update and upsert take retry_on_conflict: leave it out"};
  }
}

void append_settings(std::string& line, EsAction action, const WriteSettings& settings) {
  const auto append = [&](std::string_view member, Value value) {
    line += member;
    append_json(line, value);
  };
  const bool deletes = action == EsAction::delete_;
  if (!settings.routing.empty()) append(R"(,"routing":)", settings.routing);
  if (!settings.pipeline.empty() && !deletes) append(R"(,"pipeline":)", settings.pipeline);
  if (settings.version) {
    append(R"(,"version":)", *settings.version);
    // A delete often carries the version of what it deletes. It wins that tie in either order.
    line += deletes || settings.equal_version_wins ? R"(,"version_type":"external_gte")"
                                                   : R"(,"version_type":"external")";
  }
  if (settings.retry_on_conflict) append(R"(,"retry_on_conflict":)", *settings.retry_on_conflict);
  if (settings.require_alias) line += R"(,"require_alias":true)";
}

}  // namespace freshet::elasticsearch
