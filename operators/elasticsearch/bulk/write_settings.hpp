#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/operators/elasticsearch/es_tuple_mapper.hpp>

namespace freshet::elasticsearch {

/// What a mapper may say about a write besides its action, place and source.
struct WriteSettings {
  std::string_view routing;
  std::string_view pipeline;
  std::optional<std::int64_t> version;
  bool equal_version_wins = false;
  std::optional<std::int64_t> retry_on_conflict;
  bool require_alias = false;
};

/// Gives URL parameters their bulk meaning, in `action` and `settings`, which then borrow from
/// `params`. Returns the ones that can only hold for a whole request, as "&name=value...".
/// A name with no such meaning throws `ConfigError`, and a bad value `BadRecord`.
std::string apply_params(const EsParams& params, EsAction& action, WriteSettings& settings);

/// Throws `ConfigError` for a setting that the server would refuse or ignore with this action.
void check_settings(EsAction action, const WriteSettings& settings);

/// Appends the settings to an action line's object, each after a comma.
void append_settings(std::string& line, EsAction action, const WriteSettings& settings);

}  // namespace freshet::elasticsearch
