// The half of JsonTables that reads JSON.

#include <freshet/operators/transform/lua/json_tables.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include <freshet/operators/transform/lua/verbatim.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::lua {

Key key_at(lua_State* state, int index) {
  const int type = lua_type(state, index);
  if (type == LUA_TSTRING) return check_text(state, index);
  if (type == LUA_TBOOLEAN) return lua_toboolean(state, index) != 0;
  if (type != LUA_TNUMBER) {
    luaL_error(state, "a key is a %s, and those have no order", lua_typename(state, type));
  }
  if (lua_isinteger(state, index) != 0) return lua_tointeger(state, index);
  return lua_tonumber(state, index);
}

void push_key(lua_State* state, const Key& key) {
  if (const auto* const text = std::get_if<std::string_view>(&key)) return push_text(state, *text);
  if (const auto* const whole = std::get_if<lua_Integer>(&key))
    return lua_pushinteger(state, *whole);
  if (const auto* const real = std::get_if<lua_Number>(&key)) return lua_pushnumber(state, *real);
  lua_pushboolean(state, std::get<bool>(key));
}

void JsonTables::attach(lua_State* state) {
  state_ = state;
  *static_cast<JsonTables**>(lua_getextraspace(state)) = this;
  register_verbatim(state);
  release();
}

JsonTables& JsonTables::of(lua_State* state) {
  return **static_cast<JsonTables**>(lua_getextraspace(state));
}

void JsonTables::reset() {
  nodes_.assign({{.text = "{"}});  // the origin of tables that are marked as objects
  reals_.clear();
  out_ = nullptr;
  lua_createtable(state_, 0, 4);
  lua_rawsetp(state_, LUA_REGISTRYINDEX, this);
}

void JsonTables::release() {
  lua_pushboolean(state_, 0);
  lua_rawsetp(state_, LUA_REGISTRYINDEX, this);
}

void JsonTables::mark_as_object() { remember(0); }

void JsonTables::remember(std::size_t node) {
  lua_rawgetp(state_, LUA_REGISTRYINDEX, this);
  lua_pushvalue(state_, -2);
  lua_pushinteger(state_, static_cast<lua_Integer>(node));
  lua_rawset(state_, -3);
  lua_pop(state_, 1);
}

std::size_t JsonTables::origin_of(int index) {
  index = lua_absindex(state_, index);
  lua_rawgetp(state_, LUA_REGISTRYINDEX, this);
  lua_pushvalue(state_, index);
  const bool known = lua_rawget(state_, -2) != LUA_TNIL;
  const auto node = static_cast<std::size_t>(lua_tointeger(state_, -1));
  lua_pop(state_, 2);
  return known ? node : no_node;
}

void JsonTables::push(JsonView json) {
  rest_ = json.text();
  reals_sorted_ = false;
  push_value({});
}

void JsonTables::push_value(std::string_view name) {
  if (rest_.front() != '{' && rest_.front() != '[') {
    return push_scalar(nodes_.emplace_back(name, take_scalar()).text);
  }
  nodes_.emplace_back(name, rest_.substr(0, 1));
  rest_.remove_prefix(1);
  push_children(nodes_.size() - 1);
}

void JsonTables::push_children(std::size_t parent) {
  const auto skip_separators = [this] {
    while (rest_.front() == ',' || rest_.front() == ':' || json_text::is_space(rest_.front())) {
      rest_.remove_prefix(1);
    }
  };
  const bool is_object = nodes_[parent].text == "{";
  luaL_checkstack(state_, LUA_MINSTACK, nullptr);
  lua_createtable(state_, 0, is_object && nodes_[parent].name.empty() ? 8 : 0);
  remember(parent);
  std::size_t last = no_node;
  for (lua_Integer count = 1; skip_separators(), rest_.front() != '}' && rest_.front() != ']';
       ++count) {
    const std::string_view name = is_object ? take_scalar() : std::string_view{};
    skip_separators();
    is_object ? push_name(name) : lua_pushinteger(state_, count);
    lua_pushvalue(state_, -1);
    const bool repeated = lua_rawget(state_, -3) != LUA_TNIL;
    lua_pop(state_, 1);
    const std::size_t child = nodes_.size();
    push_value(name);
    if (repeated) {  // the first counts, as for `JsonView::find`
      lua_pop(state_, 2);
      continue;
    }
    lua_rawset(state_, -3);
    (last == no_node ? nodes_[parent].first_child : nodes_[last].next) = child;
    last = child;
  }
  rest_.remove_prefix(1);
}

std::string_view JsonTables::take_scalar() {
  std::size_t size = 1;
  if (rest_.front() == '"') {
    while (rest_[size] != '"') size += rest_[size] == '\\' ? 2U : 1U;
    ++size;
  } else {
    size = std::min(rest_.find_first_of(",]} \t"), rest_.size());
  }
  const std::string_view text = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return text;
}

void JsonTables::push_name(std::string_view quoted) {
  push_text(state_, strings_.try_read(quoted).value_or(quoted));
}

void JsonTables::push_scalar(std::string_view text) {
  const JsonView value = JsonView::trusted(text);
  if (value.is_null()) return lua_pushlightuserdata(state_, nullptr);
  if (value.type() == JsonView::Type::boolean) return lua_pushboolean(state_, value.as_bool());
  if (value.type() == JsonView::Type::string) {
    if (const auto content = strings_.try_read(text)) return push_text(state_, *content);
    return push_verbatim(state_, text);
  }
  lua_Integer whole = 0;
  if (const auto [end, error] = std::from_chars(text.begin(), text.end(), whole);
      end == text.end()) {
    return error == std::errc{} ? lua_pushinteger(state_, whole) : push_verbatim(state_, text);
  }
  lua_Number real = 0;
  if (std::from_chars(text.begin(), text.end(), real).ec != std::errc{}) {
    return push_verbatim(state_, text);
  }
  if (out_ == nullptr) reals_.emplace_back(real, text);
  lua_pushnumber(state_, real);
}

}  // namespace freshet::lua
