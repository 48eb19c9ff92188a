#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include <freshet/operators/transform/lua/budget.hpp>

namespace freshet::lua {

/// Lua's string patterns, charged by the step. Lua's own matcher can backtrack for years inside one
/// instruction, where no hook reaches it.
class Matcher {
 public:
  /// `pattern` is without its `^`.
  Matcher(lua_State* state, std::string_view text, std::string_view pattern)
      : state_{state}, budget_{Budget::of(state)}, text_{text}, pattern_{pattern} {}

  /// Whether it matches at `start` exactly.
  bool match_at(std::size_t start);

  // Of the last match.
  [[nodiscard]] std::size_t end() const { return end_; }
  [[nodiscard]] std::string_view matched() const { return text_.substr(start_, end_ - start_); }
  [[nodiscard]] bool has_captures() const { return captured_ > 0; }
  /// Without captures, the whole match stands for the first.
  void push_capture(std::size_t number);
  /// Returns how many.
  int push_captures();

 private:
  struct Capture {
    enum class State : std::uint8_t { open, closed, position };
    std::size_t start;
    std::size_t size;
    State state;
  };
  /// A place in the text, and one in the pattern.
  struct Cursor {
    std::size_t at;
    std::size_t item;
  };

  bool match_rest(Cursor cursor);
  bool match_items(Cursor cursor);
  bool open_capture(Cursor cursor);
  bool close_capture(Cursor cursor);
  bool repeat(Cursor cursor, std::string_view set, char quantifier);
  /// For `%b`, `%f` and `%1`. Moves the cursor past it.
  bool take_special(Cursor& cursor);
  bool take_balanced(Cursor& cursor);
  std::string_view set_at(std::size_t item);
  bool accepts(std::string_view set, std::size_t at);

  lua_State* state_;
  Budget& budget_;
  std::string_view text_;
  std::string_view pattern_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::size_t depth_ = 0;
  std::size_t captured_ = 0;
  std::array<Capture, 32> captures_;
};

}  // namespace freshet::lua
