#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <lua.hpp>

namespace freshet::lua {

/// Holds one Lua state to its limits. Work that Lua does in C counts as instructions too: memory
/// that is allocated, and the steps that our library functions charge.
class Budget {
 public:
  Budget(std::size_t max_memory, std::uint64_t max_instructions);

  /// The allocator of the state, whose user data is its budget.
  static void* allocate(void* budget, void* block, std::size_t old_size, std::size_t size);
  static Budget& of(lua_State* state);

  /// Starts to count, for one record.
  void start(lua_State* state);
  void stop(lua_State* state);

  /// Raises a Lua error past the limit, and again at each later call.
  void charge(lua_State* state, std::uint64_t steps) {
    spent_ += std::min(steps, max_instructions_ + 1);
    if (exhausted()) luaL_error(state, "over the limit");
  }
  [[nodiscard]] bool exhausted() const { return spent_ > max_instructions_; }
  [[nodiscard]] std::size_t max_memory() const { return max_memory_; }
  /// Which limit a run that ended with `status` went past, if any.
  [[nodiscard]] std::optional<std::string> complaint(int status) const;

 private:
  static void tick(lua_State* state, lua_Debug* event);

  std::size_t max_memory_;
  std::uint64_t max_instructions_;
  std::size_t memory_ = 0;
  std::uint64_t spent_ = 0;
  bool counting_ = false;
  std::optional<std::chrono::nanoseconds> deadline_;  // in the thread's CPU time
  bool late_ = false;
};

}  // namespace freshet::lua
