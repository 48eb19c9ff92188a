#include <freshet/operators/transform/lua/patterns.hpp>

#include <algorithm>
#include <array>
#include <cstring>

#include <freshet/operators/transform/lua/json_tables.hpp>
#include <freshet/operators/transform/lua/matcher.hpp>

namespace freshet::lua {
namespace {

constexpr std::size_t npos = std::string_view::npos;

void push_size(lua_State* state, std::size_t size) {
  lua_pushinteger(state, static_cast<lua_Integer>(size));
}

/// The third argument, which counts from 1 or back from the end, as an offset.
std::size_t start_of(lua_State* state, std::string_view text) {
  const lua_Integer given = luaL_optinteger(state, 3, 1);
  const lua_Integer place = given < 0 ? std::ssize(text) + given + 1 : given;
  return static_cast<std::size_t>(std::max<lua_Integer>(place, 1) - 1);
}

bool take_anchor(std::string_view& pattern) {
  const bool anchored = pattern.starts_with('^');
  if (anchored) pattern.remove_prefix(1);
  return anchored;
}

int no_match(lua_State* state) {
  lua_pushnil(state);
  return 1;
}

int search(lua_State* state, bool with_place) {
  const std::string_view text = check_text(state, 1);
  std::string_view pattern = check_text(state, 2);
  const bool anchored = take_anchor(pattern);
  Matcher matcher{state, text, pattern};
  for (std::size_t at = start_of(state, text); at <= text.size(); ++at) {
    if (matcher.match_at(at)) {
      if (!with_place) return matcher.push_captures();
      push_size(state, at + 1);
      push_size(state, matcher.end());
      return 2 + (matcher.has_captures() ? matcher.push_captures() : 0);
    }
    if (anchored) break;
  }
  return no_match(state);
}

int match(lua_State* state) { return search(state, false); }

int find(lua_State* state) {
  const std::string_view text = check_text(state, 1);
  const std::string_view part = check_text(state, 2);
  if (lua_toboolean(state, 4) == 0 && part.find_first_of("^$*+?.([%-") != npos) {
    return search(state, true);
  }
  const std::size_t start = start_of(state, text);
  if (start > text.size()) return no_match(state);
  const auto* const found = static_cast<const char*>(
      ::memmem(text.begin() + start, text.size() - start, part.data(), part.size()));
  const auto at = static_cast<std::size_t>((found == nullptr ? text.end() : found) - text.begin());
  Budget::of(state).charge(state, (at - start + part.size()) / 16);
  if (found == nullptr) return no_match(state);
  push_size(state, at + 1);
  push_size(state, at + part.size());
  return 2;
}

/// Its upvalues are the text, the pattern, where to go on, and where the last match ended.
int next_match(lua_State* state) {
  const auto size_at = [&](int upvalue) {
    return static_cast<std::size_t>(lua_tointeger(state, lua_upvalueindex(upvalue)));
  };
  const std::string_view text = check_text(state, lua_upvalueindex(1));
  Matcher matcher{state, text, check_text(state, lua_upvalueindex(2))};
  for (std::size_t at = size_at(3); at <= text.size(); ++at) {
    if (!matcher.match_at(at) || matcher.end() == size_at(4)) continue;
    push_size(state, matcher.end());
    lua_copy(state, -1, lua_upvalueindex(3));
    lua_replace(state, lua_upvalueindex(4));
    return matcher.push_captures();
  }
  return 0;
}

int gmatch(lua_State* state) {
  const std::size_t start = start_of(state, check_text(state, 1));
  check_text(state, 2);
  lua_settop(state, 2);
  push_size(state, start);
  push_size(state, npos);
  lua_pushcclosure(state, next_match, 4);
  return 1;
}

void add_text(luaL_Buffer& out, std::string_view text) {
  luaL_addlstring(&out, text.data(), text.size());
}

void add_expansion(lua_State* state, Matcher& matcher, luaL_Buffer& out) {
  std::string_view rest = check_text(state, 3);
  Budget::of(state).charge(state, rest.size());
  for (std::size_t escape = rest.find('%'); escape != npos; escape = rest.find('%')) {
    add_text(out, rest.substr(0, escape));
    const char letter = escape + 1 < rest.size() ? rest[escape + 1] : '\0';
    if (letter == '%' || letter == '0') {
      add_text(out, letter == '%' ? "%" : matcher.matched());
    } else if (letter >= '1' && letter <= '9') {
      matcher.push_capture(static_cast<std::size_t>(letter - '1'));
      luaL_addvalue(&out);
    } else {
      luaL_error(state, "in a replacement, %% needs a digit or another %% after it");
    }
    rest.remove_prefix(escape + 2);
  }
  add_text(out, rest);
}

void add_replacement(lua_State* state, Matcher& matcher, luaL_Buffer& out) {
  if (lua_isstring(state, 3) != 0) return add_expansion(state, matcher, out);
  if (lua_istable(state, 3)) {
    matcher.push_capture(0);
    lua_gettable(state, 3);
  } else {
    lua_pushvalue(state, 3);
    lua_call(state, matcher.push_captures(), 1);
  }
  if (lua_isstring(state, -1) != 0) return luaL_addvalue(&out);
  if (lua_toboolean(state, -1) != 0) {
    luaL_error(state, "a replacement is a %s", luaL_typename(state, -1));
  }
  lua_pop(state, 1);
  add_text(out, matcher.matched());
}

int gsub(lua_State* state) {
  const std::string_view text = check_text(state, 1);
  std::string_view pattern = check_text(state, 2);
  luaL_argexpected(state,
                   lua_isstring(state, 3) || lua_istable(state, 3) || lua_isfunction(state, 3), 3,
                   "string, table or function");
  const lua_Integer most = luaL_optinteger(state, 4, LUA_MAXINTEGER);
  const bool anchored = take_anchor(pattern);
  Matcher matcher{state, text, pattern};
  luaL_Buffer out;
  luaL_buffinit(state, &out);
  lua_Integer count = 0;
  std::size_t at = 0;
  for (std::size_t last_end = npos; count < most;) {
    if (matcher.match_at(at) && matcher.end() != last_end) {
      ++count;
      add_replacement(state, matcher, out);
      at = last_end = matcher.end();
    } else if (at < text.size()) {
      add_text(out, text.substr(at++, 1));
    } else {
      break;
    }
    if (anchored) break;
  }
  add_text(out, text.substr(at));
  luaL_pushresult(&out);
  lua_pushinteger(state, count);
  return 2;
}

}  // namespace

void set_pattern_functions(lua_State* state) {
  constexpr std::array<luaL_Reg, 5> functions{
      {{"find", find}, {"gmatch", gmatch}, {"gsub", gsub}, {"match", match}, {}}};
  luaL_setfuncs(state, functions.data(), 0);
}

}  // namespace freshet::lua
