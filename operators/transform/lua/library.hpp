#pragma once

#include <lua.hpp>

namespace freshet::lua {

/// Pushes a table of all that a script may use. Nothing in it reaches outside the state, can be
/// changed, depends on an address, the time or chance, or loops without charging the `Budget`.
void push_library(lua_State* state);

}  // namespace freshet::lua
