#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <freshet/operators/transform/lua/budget.hpp>
#include <freshet/operators/transform/lua/json_tables.hpp>
#include <freshet/operators/transform/lua_bolt.hpp>

namespace freshet::lua {

/// A compiled script, in a Lua state of its own.
class Script {
 public:
  struct Result {
    std::span<const JsonView> documents;  ///< They last until the next run.
    bool is_list = false;
  };

  /// Throws `ConfigError`.
  explicit Script(const LuaOptions& options);
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;
  ~Script() = default;

  /// Throws `BadRecord` if the script fails.
  Result run(JsonView document, Value id);

 private:
  /// Calls `action` where Lua's errors are caught. Returns Lua's status.
  int protect(auto action);
  std::string pop_message(int status);
  void require_use_of_record();
  /// Pushes the compiled script, with a new table for its globals below it.
  void push_with_globals();
  void execute(JsonView document, Value id);
  void write_result();
  void write_document();

  Budget budget_;
  JsonTables tables_;
  Json params_;
  std::unique_ptr<lua_State, decltype(&lua_close)> state_;
  int function_ = LUA_NOREF;
  int globals_metatable_ = LUA_NOREF;
  std::string text_;
  std::vector<std::size_t> ends_;  // of the documents in that text
  std::vector<JsonView> documents_;
  bool is_list_ = false;
};

}  // namespace freshet::lua
