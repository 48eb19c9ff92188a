#pragma once

#include <lua.hpp>

/// In place of Lua's own, whose orders differ from one process to the next.
namespace freshet::lua {

/// In the order of the JSON, then by key.
int ordered_pairs(lua_State* state);
/// By key.
int ordered_next(lua_State* state);
int stable_sort(lua_State* state);

}  // namespace freshet::lua
