// An expression is refused, or its times rise and do not depend on when they are asked for.

#include <array>

#include <freshet/operators/schedule/cron.hpp>
#include <freshet/topology/errors.hpp>

#include "fuzzer.hpp"

namespace freshet::fuzz {

void test(std::string_view input) {
  using namespace std::chrono;
  // Each starts shortly before its clocks change: by an hour, at midnight, by half an hour or by a
  // whole day.
  constexpr auto starts = std::to_array<std::pair<std::string_view, sys_days>>({
      {"UTC", 2024y / 2 / 28},
      {"Europe/Berlin", 2026y / 3 / 29},
      {"Europe/Berlin", 2026y / 10 / 25},
      {"America/Havana", 2026y / 3 / 8},
      {"Australia/Lord_Howe", 2026y / 4 / 4},
      {"Pacific/Apia", 2011y / 12 / 30},
  });
  const auto [zone, start] = starts.at(choose(input, starts.size()));
  std::optional<Cron> cron;
  try {
    cron.emplace(input, zone);
  } catch (const ConfigError&) {
    return;
  }
  sys_seconds time = start;
  for (int run = 0; run < 6; ++run) {
    const sys_seconds due = cron->after(time);
    require(due > time && due == floor<minutes>(due), "a time is a later minute");
    require(cron->after(due - 1s) == due && cron->after(time + ((due - time) / 2)) == due,
            "it is the next one from any time before it");
    time = due;
  }
}

}  // namespace freshet::fuzz
