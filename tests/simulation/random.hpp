#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>

#include <freshet/topology/task_context.hpp>

namespace freshet::simulation {

/// The one source of chance in a run.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_{seed} {}

  std::uint64_t bits() { return engine_(); }
  std::size_t below(std::size_t end) { return bits() % end; }
  /// Never, for 0.
  bool one_in(std::size_t odds) { return odds > 0 && below(odds) == 0; }
  Clock::duration up_to(Clock::duration longest) {
    return Clock::duration{below(static_cast<std::size_t>(longest.count()) + 1)};
  }
  template <class Choice>
  Choice pick(std::initializer_list<Choice> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace freshet::simulation
