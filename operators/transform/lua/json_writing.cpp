// The half of JsonTables that writes JSON.

#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>

#include <freshet/operators/transform/lua/budget.hpp>
#include <freshet/operators/transform/lua/json_tables.hpp>
#include <freshet/operators/transform/lua/verbatim.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::lua {
namespace {

void append_text(lua_State* state, std::string& out, std::string_view text) {
  if (!is_utf8(text)) {
    luaL_error(state, "the result has a string that is not UTF-8: cut text at utf8.offset");
  }
  json_text::append_quoted(out, text);
}

void close(std::string& out, char bracket) {
  if (out.back() == ',') out.pop_back();
  out += bracket;
}

}  // namespace

std::vector<JsonTables::Member> JsonTables::keys(int index) {
  index = lua_absindex(state_, index);
  std::vector<Member> members;
  members.reserve(16);
  for (lua_pushnil(state_); lua_next(state_, index) != 0; lua_pop(state_, 1)) {
    members.push_back({.key = key_at(state_, -2)});
  }
  Budget::of(state_).charge(state_, members.size());
  std::ranges::sort(members, {}, &Member::key);

  const std::size_t origin = origin_of(index);
  if (origin == no_node || nodes_[origin].text != "{") return members;
  for (std::size_t node = nodes_[origin].first_child; node != no_node; node = nodes_[node].next) {
    Budget::of(state_).charge(state_, 1);
    const Key name = strings_.try_read(nodes_[node].name).value_or(nodes_[node].name);
    const auto found = std::ranges::lower_bound(members, name, {}, &Member::key);
    if (found != members.end() && found->key == name) found->node = node;
  }
  std::ranges::sort(members, {}, [](const Member& one) { return std::tie(one.node, one.key); });
  return members;
}

bool JsonTables::is_array(int index) {
  index = lua_absindex(state_, index);
  if (lua_rawlen(state_, index) > 0) return true;
  lua_pushnil(state_);
  if (lua_next(state_, index) != 0) {
    lua_pop(state_, 2);
    return false;
  }
  const std::size_t origin = origin_of(index);
  return origin == no_node || nodes_[origin].text == "[";
}

lua_Integer JsonTables::length_of_array() {
  lua_Integer count = 0;
  for (lua_pushnil(state_); lua_next(state_, -2) != 0; lua_pop(state_, 1)) {
    const bool missing = lua_rawgeti(state_, -3, ++count) == LUA_TNIL;
    lua_pop(state_, 1);
    if (missing) {
      luaL_error(state_,
                 "the result has a list with a gap or a named key: use null or table.remove");
    }
  }
  return count;
}

void JsonTables::pop_into(std::string& out, std::size_t max_size) {
  out_ = &out;
  max_size_ = max_size;
  write(no_node, 0);
}

/// `node` is what the JSON had in this place.
void JsonTables::write(std::size_t node, std::size_t depth) {
  if (lua_istable(state_, -1)) {
    if (depth == max_json_depth) luaL_error(state_, "the result nests too deep, or holds itself");
    luaL_checkstack(state_, LUA_MINSTACK, nullptr);
    is_array(-1) ? write_array(depth + 1) : write_object(depth + 1);
  } else if (node != no_node && is_unchanged(nodes_[node].text)) {
    *out_ += nodes_[node].text;
  } else {
    write_scalar();
  }
  lua_pop(state_, 1);
  if (out_->size() > max_size_) luaL_error(state_, "the result is larger than max_memory");
}

bool JsonTables::is_unchanged(std::string_view text) {
  if (text.front() == '"') {
    return lua_type(state_, -1) == LUA_TSTRING && strings_.try_read(text) == check_text(state_, -1);
  }
  if (JsonView::trusted(text).type() != JsonView::Type::number) return false;
  push_scalar(text);
  const bool same =
      lua_rawequal(state_, -1, -2) != 0 && lua_isinteger(state_, -1) == lua_isinteger(state_, -2);
  lua_pop(state_, 1);
  return same;
}

void JsonTables::write_scalar() {
  const int type = lua_type(state_, -1);
  if (type == LUA_TSTRING) return append_text(state_, *out_, check_text(state_, -1));
  if (type == LUA_TBOOLEAN) return append_json(*out_, lua_toboolean(state_, -1) != 0);
  if (type == LUA_TLIGHTUSERDATA) return append_json(*out_, nullptr);
  if (lua_isinteger(state_, -1) != 0) return append_json(*out_, lua_tointeger(state_, -1));
  if (type == LUA_TNUMBER) return write_real(lua_tonumber(state_, -1));
  const std::string_view* const verbatim = verbatim_at(state_, -1);
  if (verbatim == nullptr) luaL_error(state_, "the result has a %s", lua_typename(state_, type));
  *out_ += *verbatim;
}

/// One that was only moved keeps its digits, unless the JSON spells it in two ways.
void JsonTables::write_real(double real) {
  if (!std::isfinite(real)) luaL_error(state_, "the result has an infinity or a NaN");
  if (!std::exchange(reals_sorted_, true)) std::ranges::sort(reals_);
  const auto spellings =
      std::ranges::equal_range(reals_, real, {}, [](auto one) { return one.first; });
  if (spellings.empty() || spellings.front() != spellings.back()) return append_json(*out_, real);
  *out_ += spellings.front().second;
}

void JsonTables::write_array(std::size_t depth) {
  const std::size_t origin = origin_of(-1);
  std::size_t node = origin == no_node ? no_node : nodes_[origin].first_child;
  *out_ += '[';
  for (lua_Integer at = 1, count = length_of_array(); at <= count; ++at) {
    lua_rawgeti(state_, -1, at);
    write(node, depth);
    *out_ += ',';
    if (node != no_node) node = nodes_[node].next;
  }
  close(*out_, ']');
}

void JsonTables::write_object(std::size_t depth) {
  *out_ += '{';
  for (const auto& [key, node] : keys(-1)) {
    if (node != no_node) {
      *out_ += nodes_[node].name;
    } else if (const auto* const name = std::get_if<std::string_view>(&key)) {
      append_text(state_, *out_, *name);
    } else {
      luaL_error(state_,
                 "the result has a list with a gap, or an object with a key that is no string");
    }
    *out_ += ':';
    push_key(state_, key);
    lua_rawget(state_, -2);
    write(node, depth);
    *out_ += ',';
  }
  close(*out_, '}');
}

}  // namespace freshet::lua
