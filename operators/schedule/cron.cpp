#include <freshet/operators/schedule/cron.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <ranges>
#include <sstream>
#include <string>
#include <vector>

#include <freshet/operators/scalars/readers.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet {
namespace {

using namespace std::chrono_literals;
namespace chrono = std::chrono;

constexpr std::size_t npos = std::string_view::npos;

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> shorthands{{
    {"@hourly", "0 * * * *"},
    {"@daily", "0 0 * * *"},
    {"@midnight", "0 0 * * *"},
    {"@weekly", "0 0 * * 0"},
    {"@monthly", "0 0 1 * *"},
    {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
}};

struct Field {
  std::string_view title;
  unsigned least;
  unsigned most;
  std::string_view names;  ///< Of the values from `least` on.

  [[nodiscard]] std::bitset<60> read(std::string_view text) const {
    std::bitset<60> values;
    for (const auto item : std::views::split(text, ','))
      values |= read_item(std::string_view{item});
    return values;
  }

 private:
  [[nodiscard]] std::bitset<60> read_item(std::string_view item) const {
    const std::size_t slash = item.find('/');
    const std::string_view range = item.substr(0, slash);
    const std::size_t dash = range.find('-');
    const unsigned first = range == "*" ? least : read_value(range.substr(0, dash));
    unsigned last = range == "*" || slash != npos ? most : first;
    if (dash != npos) last = read_value(range.substr(dash + 1));
    if (most == 7 && last == 0 && first > 0) last = 7;  // as in sat-sun
    if (last < first) {
      throw ConfigError{
          std::format("the {} range {:.20} runs backwards: write it as two", title, range)};
    }
    const unsigned step = slash == npos ? 1 : read_number(item.substr(slash + 1), "step", 1);
    std::bitset<60> values;
    for (unsigned value = first; value <= last; value += step) values.set(value);
    return values;
  }

  [[nodiscard]] unsigned read_value(std::string_view text) const {
    for (unsigned value = least; const auto name : std::views::split(names, ' ')) {
      if (text.size() >= 3 && std::string_view{name}.starts_with(text)) return value;
      ++value;
    }
    return read_number(text, "value", least);
  }

  [[nodiscard]] unsigned read_number(std::string_view text, std::string_view role,
                                     unsigned lowest) const {
    unsigned number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || end != text.end() || number < lowest || number > most) {
      throw ConfigError{std::format("{:.20?} is no {} for the {}: give a number from {} to {}",
                                    text, role, title, lowest, most)};
    }
    return number;
  }
};

constexpr Field minute_field{"minute", 0, 59};
constexpr Field hour_field{"hour", 0, 23};
constexpr Field day_field{"day of the month", 1, 31};
constexpr Field month_field{
    "month", 1, 12,
    "january february march april may june july august september october november december"};
constexpr Field weekday_field{"day of the week", 0, 7,
                              "sunday monday tuesday wednesday thursday friday saturday"};

std::vector<std::string> fields_of(std::string_view expression) {
  std::istringstream words{scalars::fold_case(expression)};
  auto fields = std::views::istream<std::string>(words) | std::ranges::to<std::vector>();
  for (const auto& [name, meaning] : shorthands) {
    if (fields.size() == 1 && fields.front() == name) return fields_of(meaning);
  }
  if (fields.size() == 5) return fields;
  throw ConfigError{std::format(
      R"(it has {} fields, and needs five: minute, hour, day, month and weekday, as in "30 2 * * *")",
      fields.size())};
}

const chrono::time_zone* find_zone(std::string_view name) {
  const chrono::tzdb& zones = chrono::get_tzdb();
  try {
    return zones.locate_zone(name);
  } catch (const std::runtime_error&) {
    throw ConfigError{std::format(
        "the time zone {:.60?} is unknown: give a name such as UTC or Europe/Berlin", name)};
  }
}

}  // namespace

Cron::Cron(std::string_view expression, std::string_view time_zone) : zone_{find_zone(time_zone)} {
  const std::vector<std::string> fields = fields_of(expression);
  minutes_ = minute_field.read(fields[0]);
  hours_ = hour_field.read(fields[1]);
  days_ = day_field.read(fields[2]);
  months_ = month_field.read(fields[3]);
  weekdays_ = weekday_field.read(fields[4]);
  if (weekdays_[7]) weekdays_.set(0);
  either_day_ = !fields[2].starts_with('*') && !fields[4].starts_with('*');

  // In 28 years, each date falls on each day of the week.
  const chrono::local_days start{2000y / 1 / 1};
  const auto comes = [&](int offset) { return has_day(start + chrono::days{offset}); };
  if (std::ranges::none_of(std::views::iota(0, 28 * 366), comes)) {
    throw ConfigError{"its months have no such day, so it would never run"};
  }
}

bool Cron::has_day(chrono::local_days day) const {
  const chrono::year_month_day date{day};
  const bool by_date = days_[static_cast<unsigned>(date.day())];
  const bool by_weekday = weekdays_[chrono::weekday{day}.c_encoding()];
  return months_[static_cast<unsigned>(date.month())] &&
         (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

chrono::local_seconds Cron::first_from(chrono::local_seconds time) const {
  for (auto minute = chrono::ceil<chrono::minutes>(time);;) {
    const auto day = chrono::floor<chrono::days>(minute);
    const auto of_day = static_cast<std::size_t>((minute - day).count());
    if (!has_day(day)) {
      minute = day + chrono::days{1};
    } else if (hours_[of_day / 60] && minutes_[of_day % 60]) {
      return minute;
    } else {
      ++minute;
    }
  }
}

chrono::sys_seconds Cron::after(chrono::sys_seconds time) const {
  const bool by_real_time = hours_.count() == 24;
  // From `time`, through each period in which the zone keeps its offset.
  chrono::sys_info period = zone_->get_info(time);
  for (chrono::sys_seconds from = time + 1s;;) {
    const chrono::local_seconds wanted =
        first_from(chrono::local_seconds{from.time_since_epoch() + period.offset});
    const chrono::sys_seconds due{wanted.time_since_epoch() - period.offset};
    if (due < period.end) {
      if (by_real_time || zone_->to_sys(wanted, chrono::choose::earliest) == due) return due;
      from = due + 1s;
      continue;
    }
    from = period.end;
    period = zone_->get_info(from);
    const bool jumped_over = wanted.time_since_epoch() < from.time_since_epoch() + period.offset;
    if (jumped_over && !by_real_time) return from;
  }
}

}  // namespace freshet
