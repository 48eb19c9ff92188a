#pragma once

#include <cstdint>
#include <string_view>

#include <freshet/topology/json/json.hpp>

namespace freshet {

/// The `version` of all that is stored as JSON. Raise it when an earlier release would misread
/// what this one writes, and add samples to tests/formats.
inline constexpr std::int64_t stored_format = 1;

/// Throws `FatalError` if `stored` has a `version` that this release does not know. `subject` names
/// it in the message. Call it before anything is changed on account of `stored`.
void require_known_format(JsonView stored, std::string_view subject);

/// For `fault`, which was found in reading `subject`. Throws `FatalError`.
[[noreturn]] void throw_damaged(std::string_view subject, std::string_view fault);

}  // namespace freshet
