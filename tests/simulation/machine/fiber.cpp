#include <freshet/tests/simulation/machine/fiber.hpp>

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include <cxxabi.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace freshet::simulation {
namespace {

constexpr std::size_t stack_size = std::size_t{512} * 1024;

std::vector<void*> spare_stacks;
Fiber* resumed = nullptr;

#ifdef __SANITIZE_ADDRESS__
constexpr auto start_switch = __sanitizer_start_switch_fiber;
constexpr auto finish_switch = __sanitizer_finish_switch_fiber;
#else
void start_switch(void** /*saved*/, const void* /*stack*/, std::size_t /*size*/) {}
void finish_switch(void* /*saved*/, const void** /*stack*/, std::size_t* /*size*/) {}
#endif

void* take_stack() {
  if (!spare_stacks.empty()) {
    void* const stack = spare_stacks.back();
    spare_stacks.pop_back();
    return stack;
  }
  const auto guard = static_cast<std::size_t>(::getpagesize());
  void* const memory = ::mmap(nullptr, guard + stack_size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED || ::mprotect(memory, guard, PROT_NONE) != 0) throw std::bad_alloc{};
  return static_cast<std::byte*>(memory) + guard;
}

}  // namespace

Fiber::Fiber(Callback body) : body_{std::move(body)}, stack_{take_stack()} {
  ::getcontext(&own_);
  own_.uc_stack = {.ss_sp = stack_, .ss_size = stack_size};
  ::makecontext(&own_, &enter, 0);
  own_.uc_stack = {};  // or AddressSanitizer would forget what it knows of it at each switch
}

Fiber::~Fiber() {
#ifdef __SANITIZE_ADDRESS__
  __asan_unpoison_memory_region(stack_, stack_size);
#endif
  spare_stacks.push_back(stack_);
}

void Fiber::enter() {
  Fiber& fiber = *resumed;
  finish_switch(nullptr, &fiber.caller_stack_, &fiber.caller_stack_size_);
  std::exchange(fiber.body_, nullptr)();
  fiber.returned_ = true;
  fiber.pause();
}

void Fiber::resume() {
  resumed = this;
  swap_exceptions();
  void* saved = nullptr;
  start_switch(&saved, stack_, stack_size);
  ::swapcontext(&caller_, &own_);
  finish_switch(saved, nullptr, nullptr);
  swap_exceptions();
}

void Fiber::pause() {
  void* saved = nullptr;
  start_switch(returned_ ? nullptr : &saved, caller_stack_, caller_stack_size_);
  ::swapcontext(&own_, &caller_);
  finish_switch(saved, nullptr, nullptr);
}

void Fiber::swap_exceptions() {
  std::swap_ranges(exceptions_.begin(), exceptions_.end(),
                   reinterpret_cast<std::byte*>(abi::__cxa_get_globals()));
}

}  // namespace freshet::simulation
