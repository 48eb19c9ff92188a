#include <freshet/operators/transform/lua/budget.hpp>

#include <cstdlib>
#include <ctime>
#include <format>

#include <freshet/topology/errors.hpp>

namespace freshet::lua {
namespace {

using namespace std::chrono_literals;

constexpr int instructions_per_tick = 500;
constexpr std::size_t bytes_per_step = 64;
constexpr std::size_t least_memory = std::size_t{1} << 20U;
constexpr std::uint64_t most_instructions = 10'000'000'000;

std::chrono::nanoseconds cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

}  // namespace

Budget::Budget(std::size_t max_memory, std::uint64_t max_instructions)
    : max_memory_{max_memory}, max_instructions_{max_instructions} {
  if (max_memory < least_memory) throw ConfigError{"max_memory must be at least 1MiB"};
  if (max_instructions == 0 || max_instructions > most_instructions) {
    throw ConfigError{std::format("max_instructions must be from 1 to {}", most_instructions)};
  }
}

void* Budget::allocate(void* budget, void* block, std::size_t old_size, std::size_t size) {
  Budget& self = *static_cast<Budget*>(budget);
  if (block == nullptr) old_size = 0;
  if (size == 0) {
    self.memory_ -= old_size;
    std::free(block);
    return nullptr;
  }
  if (size > old_size && self.counting_) {
    const bool fits =
        size <= self.max_memory_ && self.memory_ - old_size <= self.max_memory_ - size;
    // Lua answers a refusal with a whole collection, which a script could provoke without end.
    self.spent_ += (fits ? size : self.memory_) / bytes_per_step;
    if (!fits || self.exhausted()) return nullptr;
  }
  void* const moved = std::realloc(block, size);
  if (moved != nullptr) self.memory_ += size - old_size;
  return moved;
}

Budget& Budget::of(lua_State* state) {
  void* budget = nullptr;
  lua_getallocf(state, &budget);
  return *static_cast<Budget*>(budget);
}

void Budget::start(lua_State* state) {
  // What an earlier record left must not count against this one.
  if (memory_ > max_memory_ / 8) lua_gc(state, LUA_GCCOLLECT);
  spent_ = 0;
  counting_ = true;
  deadline_.reset();
  late_ = false;
  lua_sethook(state, tick, LUA_MASKCOUNT, instructions_per_tick);
}

void Budget::stop(lua_State* state) {
  counting_ = false;
  lua_sethook(state, nullptr, 0, 0);
}

/// One instruction can compare or scan a huge string, so there is a limit on time too. It is some
/// twenty times what ordinary instructions take, and a short script never reads the clock.
void Budget::tick(lua_State* state, lua_Debug* /*event*/) {
  Budget& self = of(state);
  const std::chrono::nanoseconds now = cpu_time();
  if (!self.deadline_) {
    self.deadline_ = now + 1s + (200ns * static_cast<std::int64_t>(self.max_instructions_));
  }
  self.late_ = now > *self.deadline_;
  self.charge(state, self.late_ ? self.max_instructions_ + 1 : instructions_per_tick);
}

std::optional<std::string> Budget::complaint(int status) const {
  if (exhausted()) {
    return std::format(
        "the script took {} than {} instructions: shorten it, or raise max_instructions",
        late_ ? "far longer" : "more", max_instructions_);
  }
  if (status != LUA_ERRMEM) return std::nullopt;
  return std::format("the script and its record need more than {} bytes: raise max_memory",
                     max_memory_);
}

}  // namespace freshet::lua
