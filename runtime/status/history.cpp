#include <freshet/runtime/status/history.hpp>

#include <algorithm>
#include <utility>

namespace freshet::runtime {

void History::add_point(const Job& job, double time) {
  // The first and last samples of a run would give a point of no duration, or a spike.
  constexpr double shortest_seconds = 0.15;
  const std::deque<wire::WorkerSample>& own = job.workers[job.own_worker].samples;
  if (own.size() < 2 || own.back().seconds() - own[own.size() - 2].seconds() < shortest_seconds) {
    return;
  }
  if (points.size() == most_points) points.pop_front();
  points.push_back({.time = time,
                    .flow = job.flow(&Job::Task::latest),
                    .back_pressure = job.back_pressure(&Job::Task::latest)});
}

void History::add_event(std::size_t worker, const wire::Event& event) {
  const bool is_letter = event.kind() == wire::Event::DEAD_LETTER;
  std::deque<Event>& events = is_letter ? dead_letters : errors;
  Event entry{.event = event, .worker = worker};
  const auto same = std::ranges::find_if(events, [&](const Event& earlier) {
    return !is_letter && earlier.worker == worker && earlier.event.message() == event.message();
  });
  if (same != events.end()) {
    entry.repeats += same->repeats;
    events.erase(same);
  }
  events.push_front(std::move(entry));
  if (events.size() > most_events) events.pop_back();
}

}  // namespace freshet::runtime
