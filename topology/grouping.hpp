#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include <freshet/topology/tuple.hpp>

namespace freshet {

/// Chooses a tuple's receivers. Each sending task has its own instance.
class CustomGrouping {
 public:
  CustomGrouping() = default;
  CustomGrouping(const CustomGrouping&) = default;
  CustomGrouping& operator=(const CustomGrouping&) = default;
  virtual ~CustomGrouping() = default;

  /// Adds to `chosen`, which starts empty, indices below `tasks`. An exception counts as the
  /// receiving bolt's.
  virtual void choose(const Tuple& tuple, std::size_t tasks, std::vector<std::size_t>& chosen) = 0;
};

/// Which of a bolt's tasks gets each tuple of a stream.
struct Grouping {
  enum class Kind : std::uint8_t {
    forward,           ///< The task with the sender's index if both have as many; else a shuffle.
    shuffle,           ///< Any task, evenly.
    local_or_shuffle,  ///< Any task in the sender's worker, if there is one.
    fields,            ///< The same task for equal values of `fields`.
    partial_key,       ///< The less used of two tasks that `fields` picks.
    all,               ///< Every task.
    global,            ///< The first task.
    direct,            ///< The task that the sender names.
    custom,            ///< Those that `make_custom`'s object chooses.
  };

  Kind kind = Kind::forward;
  Fields fields;
  std::function<std::unique_ptr<CustomGrouping>()> make_custom;
  /// For a custom grouping: it picks exactly one task, by a key, as `fields` does. It is not
  /// consulted when there is only one task.
  bool keyed = false;

  [[nodiscard]] bool is_keyed() const { return kind == Kind::fields || keyed; }
};

}  // namespace freshet
