#include <freshet/operators/scalars/instant.hpp>

#include <charconv>
#include <cmath>

#include <freshet/operators/scalars/iso_time.hpp>

namespace freshet::scalars {
namespace {

using namespace std::chrono_literals;
namespace chrono = std::chrono;

/// Seconds, milliseconds or finer: only one of these units gives a year from 1973 to 5138.
std::optional<Instant> read_epoch(std::string_view text) {
  constexpr double most_seconds = 1e11;
  double count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || end != text.end() || !std::isfinite(count)) return std::nullopt;
  while (std::abs(count) >= most_seconds) count /= 1000;
  return Instant{chrono::round<chrono::milliseconds>(chrono::duration<double>{count})};
}

}  // namespace

std::optional<Instant> read_instant(std::string_view text, const chrono::time_zone* zone) {
  const auto iso = read_iso_time(text);
  if (!iso) return read_epoch(text);
  const auto local = chrono::local_days{iso->day} +
                     chrono::floor<chrono::milliseconds>(iso->time_of_day.value_or(24h - 1ms));
  if (!iso->offset && zone != nullptr) return zone->to_sys(local, chrono::choose::latest);
  return Instant{local.time_since_epoch() - iso->offset.value_or(0min)};
}

}  // namespace freshet::scalars
