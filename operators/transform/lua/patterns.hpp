#pragma once

#include <lua.hpp>

namespace freshet::lua {

/// Sets `find`, `match`, `gmatch` and `gsub` in the table on top. They use the `Matcher`.
void set_pattern_functions(lua_State* state);

}  // namespace freshet::lua
