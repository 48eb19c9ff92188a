#pragma once

#include <string_view>

#include <lua.hpp>

/// A JSON value that Lua cannot hold, such as an integer past 64 bits. A script can move it,
/// compare it with another, and take its text with `tostring` or `..`.
namespace freshet::lua {

/// Also lets `tostring` name JSON's null.
void register_verbatim(lua_State* state);
/// `json` must outlive its use.
void push_verbatim(lua_State* state, std::string_view json);
/// Null for any other value.
const std::string_view* verbatim_at(lua_State* state, int index);

}  // namespace freshet::lua
