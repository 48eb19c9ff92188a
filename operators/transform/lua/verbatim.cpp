#include <freshet/operators/transform/lua/verbatim.hpp>

#include <array>
#include <memory>

#include <freshet/operators/transform/lua/json_tables.hpp>

namespace freshet::lua {
namespace {

constexpr const char* type_name = "verbatim JSON";

int to_text(lua_State* state) {
  const std::string_view* const json = verbatim_at(state, 1);
  push_text(state, json == nullptr ? "null" : *json);
  return 1;
}

int join(lua_State* state) {
  for (const int side : {1, 2}) {
    const std::string_view* const json = verbatim_at(state, side);
    push_text(state, json == nullptr ? check_text(state, side) : *json);
  }
  lua_concat(state, 2);
  return 1;
}

int equals(lua_State* state) {
  const std::string_view* const left = verbatim_at(state, 1);
  const std::string_view* const right = verbatim_at(state, 2);
  lua_pushboolean(state, left != nullptr && right != nullptr && *left == *right);
  return 1;
}

}  // namespace

void register_verbatim(lua_State* state) {
  constexpr std::array<luaL_Reg, 4> methods{
      {{"__tostring", to_text}, {"__concat", join}, {"__eq", equals}, {}}};
  luaL_newmetatable(state, type_name);
  luaL_setfuncs(state, methods.data(), 0);

  lua_pushlightuserdata(state, nullptr);
  lua_newtable(state);
  lua_pushcfunction(state, to_text);
  lua_setfield(state, -2, "__tostring");
  lua_setmetatable(state, -2);
  lua_pop(state, 2);
}

void push_verbatim(lua_State* state, std::string_view json) {
  void* const memory = lua_newuserdatauv(state, sizeof(std::string_view), 0);
  std::construct_at(static_cast<std::string_view*>(memory), json);
  luaL_setmetatable(state, type_name);
}

const std::string_view* verbatim_at(lua_State* state, int index) {
  return static_cast<const std::string_view*>(luaL_testudata(state, index, type_name));
}

}  // namespace freshet::lua
