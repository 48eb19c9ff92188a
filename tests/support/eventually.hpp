#pragma once

#include <chrono>
#include <concepts>
#include <thread>

namespace freshet::testing {

/// How long a test waits for what should happen at once. Generous, since machines get busy.
inline constexpr std::chrono::milliseconds default_patience = std::chrono::seconds{60};

/// Polls until `holds()` is true, or returns false at the deadline: `ASSERT_TRUE(eventually(...))`.
template <std::predicate Predicate>
[[nodiscard]] bool eventually(Predicate holds,
                              std::chrono::milliseconds patience = default_patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!holds()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return true;
}

}  // namespace freshet::testing
