#include <freshet/operators/transform/lua/library.hpp>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string>

#include <freshet/operators/transform/lua/budget.hpp>
#include <freshet/operators/transform/lua/json_tables.hpp>
#include <freshet/operators/transform/lua/ordering.hpp>
#include <freshet/operators/transform/lua/patterns.hpp>
#include <freshet/operators/transform/lua/verbatim.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::lua {
namespace {

constexpr std::uint64_t steps_of_an_error = 200;
constexpr std::uint64_t steps_of_a_print = 10'000;

/// The function that the running one wraps.
int call_original(lua_State* state) { return lua_tocfunction(state, lua_upvalueindex(1))(state); }

/// Replaces `name`, in the table on top, with `wrapper`.
void wrap(lua_State* state, const char* name, lua_CFunction wrapper) {
  lua_getfield(state, -1, name);
  lua_pushcclosure(state, wrapper, 1);
  lua_setfield(state, -2, name);
}

void remove(lua_State* state, std::initializer_list<const char*> names) {
  for (const char* const name : names) {
    lua_pushnil(state);
    lua_setfield(state, -2, name);
  }
}

int call_for_range(lua_State* state, lua_Integer first, lua_Integer last) {
  if (last > first) {
    Budget::of(state).charge(state,
                             static_cast<lua_Unsigned>(last) - static_cast<lua_Unsigned>(first));
  }
  return call_original(state);
}

lua_Integer length_of_list(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  return luaL_len(state, 1);
}

// An empty string repeats, and a table with gaps shifts, for ever without allocating.
int repeat(lua_State* state) { return call_for_range(state, 0, luaL_checkinteger(state, 2) / 8); }
int move(lua_State* state) {
  return call_for_range(state, luaL_checkinteger(state, 2), luaL_checkinteger(state, 3));
}
int concat(lua_State* state) {
  return call_for_range(state, luaL_optinteger(state, 3, 1),
                        luaL_optinteger(state, 4, length_of_list(state)));
}
int insert(lua_State* state) {
  const lua_Integer length = length_of_list(state);
  return call_for_range(state, lua_gettop(state) > 2 ? luaL_checkinteger(state, 2) : length,
                        length);
}
int erase(lua_State* state) {
  const lua_Integer length = length_of_list(state);
  return call_for_range(state, luaL_optinteger(state, 2, length), length);
}

/// Replaces each argument that would be shown with its address by the name of its type.
void hide_addresses(lua_State* state) {
  for (int index = 1; index <= lua_gettop(state); ++index) {
    if (lua_type(state, index) < LUA_TTABLE || verbatim_at(state, index) != nullptr) continue;
    lua_pushstring(state, luaL_typename(state, index));
    lua_replace(state, index);
  }
}

int to_string(lua_State* state) {
  hide_addresses(state);
  return call_original(state);
}

int format(lua_State* state) {
  const std::string_view text = check_text(state, 1);
  for (std::size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%', at + 1)) {
    at = std::min(text.find_first_not_of("-0123456789", at + 1), text.size());
    if (text.substr(at).starts_with('p')) luaL_error(state, "%%p would differ from run to run");
  }
  return to_string(state);
}

int print(lua_State* state) {
  Budget::of(state).charge(state, steps_of_a_print);
  hide_addresses(state);
  std::string line;
  for (int index = 1; index <= lua_gettop(state) && line.size() < 1000; ++index) {
    luaL_tolstring(state, index, nullptr);
    line.append(" ").append(check_text(state, -1).substr(0, 1000));
    lua_pop(state, 1);
  }
  log::info("the script prints:{}", line);
  return 0;
}

/// As Lua's `pcall`, except that going past a limit cannot be caught.
int protected_call(lua_State* state) {
  luaL_checkany(state, 1);
  const int status = lua_pcall(state, lua_gettop(state) - 1, LUA_MULTRET, 0);
  if (status == LUA_ERRMEM) lua_error(state);
  luaL_checkstack(state, 2, nullptr);
  if (status != LUA_OK) Budget::of(state).charge(state, steps_of_an_error);
  lua_pushboolean(state, status == LUA_OK);
  lua_insert(state, 1);
  return lua_gettop(state);
}

int object(lua_State* state) {
  luaL_argcheck(state, lua_gettop(state) == 0, 1, "it takes none, and gives an empty object");
  lua_newtable(state);
  JsonTables::of(state).mark_as_object();
  return 1;
}

int refuse_change(lua_State* state) {
  return luaL_error(state, "Lua's libraries cannot be changed: define a function of your own");
}

/// Pops a library, and sets a read-only view of it as `name` in the table below.
void add_library(lua_State* state, const char* name) {
  lua_newuserdatauv(state, 0, 0);
  lua_newtable(state);
  lua_rotate(state, -3, -1);
  lua_setfield(state, -2, "__index");
  lua_pushcfunction(state, refuse_change);
  lua_setfield(state, -2, "__newindex");
  lua_setmetatable(state, -2);
  lua_setfield(state, -2, name);
}

void open(lua_State* state, lua_CFunction library) {
  lua_pushcfunction(state, library);
  lua_call(state, 0, 1);
}

}  // namespace

void push_library(lua_State* state) {
  // Metatables are left out too: finalizers run with hooks off, and weak tables show the collector.
  lua_newtable(state);
  open(state, luaopen_base);
  for (const char* const name :
       {"assert", "error", "ipairs", "select", "tonumber", "tostring", "type"}) {
    lua_getfield(state, -1, name);
    lua_setfield(state, -3, name);
  }
  lua_pop(state, 1);
  wrap(state, "tostring", to_string);
  constexpr std::array<luaL_Reg, 6> own{{{"next", ordered_next},
                                         {"object", object},
                                         {"pairs", ordered_pairs},
                                         {"pcall", protected_call},
                                         {"print", print},
                                         {}}};
  luaL_setfuncs(state, own.data(), 0);
  lua_pushlightuserdata(state, nullptr);
  lua_setfield(state, -2, "null");

  open(state, luaopen_string);
  remove(state, {"dump"});
  set_pattern_functions(state);
  wrap(state, "format", format);
  wrap(state, "rep", repeat);
  add_library(state, "string");

  open(state, luaopen_table);
  wrap(state, "concat", concat);
  wrap(state, "insert", insert);
  wrap(state, "move", move);
  wrap(state, "remove", erase);
  wrap(state, "sort", stable_sort);
  add_library(state, "table");

  open(state, luaopen_math);
  remove(state, {"random", "randomseed"});
  add_library(state, "math");

  open(state, luaopen_utf8);
  add_library(state, "utf8");
}

}  // namespace freshet::lua
