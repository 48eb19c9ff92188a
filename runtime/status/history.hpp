#pragma once

#include <cstddef>
#include <deque>

#include <freshet/runtime/status/job.hpp>

namespace freshet::runtime {

/// What a status server remembers of the last minutes, over all of its runs.
struct History {
  static constexpr std::size_t most_points = 300;
  static constexpr std::size_t most_events = 20;

  /// The whole job in one second.
  struct Point {
    double time;  ///< Seconds since 1970.
    Flow flow;
    double back_pressure;
  };

  struct Event {
    wire::Event event;
    std::size_t worker;
    std::size_t repeats = 1;
  };

  void add_point(const Job& job, double time);
  /// An error that was seen before moves to the front, and is counted.
  void add_event(std::size_t worker, const wire::Event& event);

  std::deque<Point> points;  ///< The oldest first.
  // The newest first.
  std::deque<Event> errors;
  std::deque<Event> dead_letters;
};

}  // namespace freshet::runtime
