#include <freshet/operators/scalars/iso_time.hpp>

#include <algorithm>
#include <charconv>

namespace freshet::scalars {
namespace {

namespace chrono = std::chrono;

bool take(std::string_view& text, std::string_view any_of) {
  const bool found = !text.empty() && any_of.contains(text.front());
  if (found) text.remove_prefix(1);
  return found;
}

/// Takes exactly `size` digits that make at most `most`.
std::optional<unsigned> take_digits(std::string_view& text, std::size_t size, unsigned most) {
  const std::string_view digits = text.substr(0, size);
  unsigned number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number).ptr != digits.end() ||
      digits.size() != size || number > most) {
    return std::nullopt;
  }
  text.remove_prefix(size);
  return number;
}

std::optional<chrono::nanoseconds> take_time_of_day(std::string_view& text) {
  const auto hour = take_digits(text, 2, 23);
  const auto minute = take(text, ":") ? take_digits(text, 2, 59) : std::nullopt;
  if (!hour || !minute) return std::nullopt;
  const chrono::minutes minutes = chrono::hours{*hour} + chrono::minutes{*minute};
  if (!take(text, ":")) return minutes;
  const auto second = take_digits(text, 2, 59);
  if (!second) return std::nullopt;
  if (!take(text, ".")) return minutes + chrono::seconds{*second};
  std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  if (digits == 0 || digits > 9) return std::nullopt;
  chrono::nanoseconds fraction{*take_digits(text, digits, 999'999'999)};
  for (; digits < 9; ++digits) fraction *= 10;
  return minutes + chrono::seconds{*second} + fraction;
}

std::optional<chrono::minutes> read_offset(std::string_view text) {
  if (text == "Z") return chrono::minutes{0};
  const int sign = text.starts_with('-') ? -1 : 1;
  const auto hours = take(text, "+-") ? take_digits(text, 2, 18) : std::nullopt;
  std::optional<unsigned> minutes = 0;
  if (!text.empty()) {
    take(text, ":");
    minutes = take_digits(text, 2, 59);
  }
  if (!hours || !minutes || !text.empty()) return std::nullopt;
  return sign * (chrono::hours{*hours} + chrono::minutes{*minutes});
}

}  // namespace

std::optional<IsoTime> read_iso_time(std::string_view text) {
  const auto year = take_digits(text, 4, 9999);
  const auto month = take(text, "-/") ? take_digits(text, 2, 12) : std::nullopt;
  const auto day = take(text, "-/") ? take_digits(text, 2, 31) : std::nullopt;
  if (!year || !month || !day) return std::nullopt;
  IsoTime time{.day = chrono::year{static_cast<int>(*year)} / chrono::month{*month} /
                      chrono::day{*day}};
  if (!time.day.ok()) return std::nullopt;
  if (text.empty()) return time;
  if (take(text, "T ")) time.time_of_day = take_time_of_day(text);
  if (!time.time_of_day) return std::nullopt;
  if (text.empty()) return time;
  time.offset = read_offset(text);
  return time.offset ? std::optional{time} : std::nullopt;
}

}  // namespace freshet::scalars
