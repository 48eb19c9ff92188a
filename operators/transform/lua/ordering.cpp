#include <freshet/operators/transform/lua/ordering.hpp>

#include <algorithm>
#include <optional>
#include <vector>

#include <freshet/operators/transform/lua/budget.hpp>
#include <freshet/operators/transform/lua/json_tables.hpp>

namespace freshet::lua {
namespace {

/// Its upvalues are the table, a list of its keys, and how many of those were taken.
int next_pair(lua_State* state) {
  lua_Integer taken = lua_tointeger(state, lua_upvalueindex(3));
  do {
    lua_settop(state, 0);
    lua_pushinteger(state, ++taken);
    lua_replace(state, lua_upvalueindex(3));
    if (lua_rawgeti(state, lua_upvalueindex(2), taken) == LUA_TNIL) return 1;
    lua_pushvalue(state, 1);
  } while (lua_rawget(state, lua_upvalueindex(1)) == LUA_TNIL);
  return 2;
}

}  // namespace

int ordered_pairs(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  lua_settop(state, 1);
  const auto members = JsonTables::of(state).keys(1);
  lua_createtable(state, static_cast<int>(members.size()), 0);
  for (lua_Integer count = 0; const auto& member : members) {
    push_key(state, member.key);
    lua_rawseti(state, 2, ++count);
  }
  lua_pushinteger(state, 0);
  lua_pushcclosure(state, next_pair, 3);
  return 1;
}

int ordered_next(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  const auto last = lua_isnoneornil(state, 2) ? std::nullopt : std::optional{key_at(state, 2)};
  std::optional<Key> least;
  for (lua_pushnil(state); lua_next(state, 1) != 0; lua_pop(state, 1)) {
    Budget::of(state).charge(state, 1);
    const Key key = key_at(state, -2);
    if ((!last || key > *last) && (!least || key < *least)) least = key;
  }
  if (!least) {
    lua_pushnil(state);
    return 1;
  }
  push_key(state, *least);
  lua_pushvalue(state, -1);
  lua_rawget(state, 1);
  return 2;
}

int stable_sort(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  const bool custom = !lua_isnoneornil(state, 2);
  if (custom) luaL_checktype(state, 2, LUA_TFUNCTION);
  lua_settop(state, 2);
  lua_newtable(state);  // a copy, at 3, which the comparison cannot change
  std::vector<lua_Integer> order;
  for (lua_Integer at = 1; lua_rawgeti(state, 1, at) != LUA_TNIL; ++at) {
    lua_rawseti(state, 3, order.emplace_back(at));
  }
  const auto before = [&](lua_Integer left, lua_Integer right) {
    Budget::of(state).charge(state, 1);
    lua_settop(state, 3);
    lua_pushvalue(state, 2);
    lua_rawgeti(state, 3, left);
    lua_rawgeti(state, 3, right);
    if (!custom) return lua_compare(state, -2, -1, LUA_OPLT) != 0;
    lua_call(state, 2, 1);
    return lua_toboolean(state, -1) != 0;
  };
  // Unlike std::stable_sort, a plain merge stays in bounds whatever the comparison answers.
  std::vector<lua_Integer> merged(order.size());
  const auto at = [&](std::ptrdiff_t place) {
    return order.begin() + std::min(place, std::ssize(order));
  };
  for (std::ptrdiff_t run = 1; run < std::ssize(order); run *= 2) {
    for (std::ptrdiff_t start = 0; start < std::ssize(order); start += 2 * run) {
      std::merge(at(start), at(start + run), at(start + run), at(start + (2 * run)),
                 merged.begin() + start, before);
    }
    order.swap(merged);
  }
  for (lua_Integer place = 0; const lua_Integer from : order) {
    lua_rawgeti(state, 3, from);
    lua_rawseti(state, 1, ++place);
  }
  return 0;
}

}  // namespace freshet::lua
