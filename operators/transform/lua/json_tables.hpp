#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <lua.hpp>

#include <freshet/topology/json/json_unquoting.hpp>

namespace freshet::lua {

/// The string at `index`, which lasts as long as Lua keeps it.
inline std::string_view check_text(lua_State* state, int index) {
  std::size_t size = 0;
  const char* const data = luaL_checklstring(state, index, &size);
  return {data, size};
}
inline void push_text(lua_State* state, std::string_view text) {
  lua_pushlstring(state, text.data(), text.size());
}

/// A table's key, in an order that is the same in every process, which Lua's own is not.
using Key = std::variant<lua_Integer, lua_Number, std::string_view, bool>;
Key key_at(lua_State* state, int index);
void push_key(lua_State* state, const Key& key);

/// Turns JSON into plain Lua tables and back. It remembers where each table came from, so that
/// members keep their order and unchanged values their text. All errors are Lua's.
///
/// JSON's null is a light userdata. A number or string that Lua cannot hold is a full one.
class JsonTables {
 public:
  static constexpr std::size_t no_node = std::numeric_limits<std::size_t>::max();

  struct Member {
    Key key;
    std::size_t node = no_node;
  };

  /// Sets up `state`, whose extra space then points here.
  void attach(lua_State* state);
  static JsonTables& of(lua_State* state);

  /// Begins a record. The texts that are pushed must last until `release`.
  void reset();
  /// Lets its tables be collected. It raises no error.
  void release();
  void push(JsonView json);
  /// Has the table on top written as `{}` when it is empty, in place of `[]`.
  void mark_as_object();

  /// Whether the table at `index` is written as an array.
  bool is_array(int index);
  /// Of the table on top, which must have no gap and no named key.
  lua_Integer length_of_array();
  /// Appends the value on top, and pops it. `out` may not grow past `max_size`.
  void pop_into(std::string& out, std::size_t max_size);
  /// The keys of the table at `index`: as they were in the JSON, then new ones, sorted.
  std::vector<Member> keys(int index);

 private:
  /// A value of the JSON. An object or array has only its first character as its text.
  struct Node {
    std::string_view name;  ///< With its quotes.
    std::string_view text;
    std::size_t first_child = no_node;
    std::size_t next = no_node;
  };

  void push_value(std::string_view name);
  void push_children(std::size_t parent);
  void push_scalar(std::string_view text);
  void push_name(std::string_view quoted);
  std::string_view take_scalar();
  void remember(std::size_t node);
  std::size_t origin_of(int index);

  void write(std::size_t node, std::size_t depth);
  bool is_unchanged(std::string_view text);
  void write_scalar();
  void write_real(double real);
  void write_array(std::size_t depth);
  void write_object(std::size_t depth);

  lua_State* state_ = nullptr;
  std::vector<Node> nodes_;
  std::vector<std::pair<double, std::string_view>> reals_;
  bool reals_sorted_ = false;
  Unquoter strings_;
  std::string_view rest_;  // of what is being pushed
  std::string* out_ = nullptr;
  std::size_t max_size_ = 0;
};

}  // namespace freshet::lua
