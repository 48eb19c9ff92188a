#pragma once

#include <array>
#include <cstddef>

#include <ucontext.h>

#include <freshet/topology/task_context.hpp>

namespace freshet::simulation {

/// A call with a stack of its own, which can be paused. Destroying one that has not returned runs
/// none of its destructors, as when a process is killed.
class Fiber {
 public:
  explicit Fiber(Callback body);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  /// From outside any fiber. Returns when the body pauses or returns.
  void resume();
  /// From within the body.
  void pause();
  [[nodiscard]] bool returned() const { return returned_; }

 private:
  static void enter();
  void swap_exceptions();

  Callback body_;
  void* stack_;
  ucontext_t own_{};
  ucontext_t caller_{};
  const void* caller_stack_ = nullptr;
  std::size_t caller_stack_size_ = 0;
  /// The C++ ABI's record, for one thread, of the exceptions that are being handled.
  std::array<std::byte, sizeof(void*) + sizeof(unsigned)> exceptions_{};
  bool returned_ = false;
};

}  // namespace freshet::simulation
