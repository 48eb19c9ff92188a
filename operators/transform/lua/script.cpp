#include <freshet/operators/transform/lua/script.hpp>

#include <format>
#include <new>

#include <freshet/operators/transform/lua/library.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::lua {

int Script::protect(auto action) {
  lua_State* const state = state_.get();
  lua_pushcfunction(state, [](lua_State* inner) {
    auto& called = *static_cast<decltype(action)*>(lua_touserdata(inner, 1));
    lua_settop(inner, 0);
    called();
    return 0;
  });
  lua_pushlightuserdata(state, &action);
  return lua_pcall(state, 1, 0, 0);
}

Script::Script(const LuaOptions& options)
    : budget_{options.max_memory, options.max_instructions},
      params_{options.params},
      state_{lua_newstate(Budget::allocate, &budget_), lua_close} {
  lua_State* const state = state_.get();
  if (state == nullptr) throw std::bad_alloc{};
  const std::string name = "=" + options.name;
  const int status = protect([&] {
    tables_.attach(state);
    lua_newtable(state);
    push_library(state);
    lua_setfield(state, -2, "__index");
    globals_metatable_ = luaL_ref(state, LUA_REGISTRYINDEX);
    const std::string& source = options.script;
    if (luaL_loadbufferx(state, source.data(), source.size(), name.c_str(), "t") != LUA_OK) {
      lua_error(state);
    }
    function_ = luaL_ref(state, LUA_REGISTRYINDEX);
  });
  if (status != LUA_OK) throw ConfigError{pop_message(status)};
  require_use_of_record();
}

/// Other tools call a function that the script defines. Here that would quietly do nothing.
void Script::require_use_of_record() {
  lua_State* const state = state_.get();
  bool has_effect = false;
  budget_.start(state);
  const int status = protect([&] {
    push_with_globals();
    lua_newtable(state);
    lua_pushcfunction(state, lua_error);  // at the first read of any global that it has not set
    lua_setfield(state, -2, "__index");
    lua_setmetatable(state, 1);
    lua_call(state, 0, LUA_MULTRET);
    lua_pushliteral(state, "record");
    has_effect = lua_gettop(state) > 2 || lua_rawget(state, 1) != LUA_TNIL;
  });
  budget_.stop(state);
  lua_settop(state, 0);
  if (status != LUA_OK || has_effect) return;
  throw ConfigError{
      "the script does nothing: it runs whole for each record, so have it change the global "
      "`record`, or call the function that it defines"};
}

void Script::push_with_globals() {
  lua_State* const state = state_.get();
  lua_createtable(state, 0, 4);
  lua_rawgeti(state, LUA_REGISTRYINDEX, globals_metatable_);
  lua_setmetatable(state, -2);
  lua_rawgeti(state, LUA_REGISTRYINDEX, function_);
  lua_pushvalue(state, -2);
  lua_setupvalue(state, -2, 1);
}

Script::Result Script::run(JsonView document, Value id) {
  lua_State* const state = state_.get();
  text_.clear();
  ends_.clear();
  budget_.start(state);
  const int status = protect([&] { execute(document, id); });
  budget_.stop(state);
  // Lets go of this record's tables.
  lua_rawgeti(state, LUA_REGISTRYINDEX, function_);
  lua_pushnil(state);
  lua_setupvalue(state, -2, 1);
  lua_pop(state, 1);
  tables_.release();
  if (status != LUA_OK) throw BadRecord{pop_message(status)};

  documents_.clear();
  for (std::size_t start = 0; const std::size_t end : ends_) {
    documents_.push_back(JsonView::trusted(std::string_view{text_}.substr(start, end - start)));
    start = end;
  }
  return {.documents = documents_, .is_list = is_list_};
}

void Script::execute(JsonView document, Value id) {
  lua_State* const state = state_.get();
  tables_.reset();
  push_with_globals();
  tables_.push(document);
  lua_setfield(state, 1, "record");
  if (!id.is_null()) {
    id.borrows() ? push_text(state, id.data()) : push_text(state, id.to_string());
    lua_setfield(state, 1, "id");
  }
  if (!params_.view().is_null()) {
    tables_.push(params_);
    lua_setfield(state, 1, "params");
  }
  lua_call(state, 0, LUA_MULTRET);

  if (lua_gettop(state) > 2) luaL_error(state, "the script returned several values: return a list");
  if (lua_gettop(state) == 1 || (lua_isboolean(state, 2) && lua_toboolean(state, 2) != 0)) {
    lua_getfield(state, 1, "record");
  }
  if (lua_toboolean(state, -1) != 0) write_result();
}

void Script::write_result() {
  lua_State* const state = state_.get();
  is_list_ = lua_istable(state, -1) && tables_.is_array(-1);
  if (!is_list_) return write_document();
  for (lua_Integer at = 1, count = tables_.length_of_array(); at <= count; ++at) {
    lua_rawgeti(state, -1, at);
    write_document();
  }
}

void Script::write_document() {
  lua_State* const state = state_.get();
  if (!lua_istable(state, -1) || tables_.is_array(-1)) {
    luaL_error(state, "a document must be an object, but the script gave %s",
               lua_istable(state, -1) ? "a list"
                                      : lua_pushfstring(state, "a %s", luaL_typename(state, -1)));
  }
  tables_.pop_into(text_, budget_.max_memory());
  ends_.push_back(text_.size());
}

std::string Script::pop_message(int status) {
  lua_State* const state = state_.get();
  const std::string_view given = lua_type(state, -1) == LUA_TSTRING
                                     ? check_text(state, -1)
                                     : "the script raised an error that is no string";
  std::string message = budget_.complaint(status).value_or(log::printable(given.substr(0, 500)));
  lua_settop(state, 0);
  return message;
}

}  // namespace freshet::lua
