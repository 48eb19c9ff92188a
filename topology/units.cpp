#include <freshet/topology/units.hpp>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <format>
#include <initializer_list>
#include <optional>

#include <freshet/topology/errors.hpp>

namespace freshet {
namespace {

struct Unit {
  std::initializer_list<std::string_view> names;
  double factor;
};

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> names) {
  const auto lower = [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); };
  return std::ranges::any_of(
      names, [&](std::string_view name) { return std::ranges::equal(text, name, {}, lower); });
}

/// A number that is not negative, times the unit after it.
std::optional<double> parse_quantity(std::string_view text, std::initializer_list<Unit> units) {
  const char* const end = std::to_address(text.end());
  double number = 0;
  const auto [rest, error] =
      std::from_chars(std::to_address(text.begin()), end, number, std::chars_format::fixed);
  if (error != std::errc{} || !std::isfinite(number) || number < 0) return std::nullopt;
  std::string_view name{rest, end};
  if (name.starts_with(' ')) name.remove_prefix(1);
  for (const Unit& unit : units) {
    if (is_one_of(name, unit.names)) return number * unit.factor;
  }
  return std::nullopt;
}

}  // namespace

bool parse_boolean(std::string_view text) {
  if (is_one_of(text, {"true", "yes", "on"})) return true;
  if (is_one_of(text, {"false", "no", "off"})) return false;
  throw ConfigError{"it takes true or false"};
}

std::size_t parse_count(std::string_view text, std::size_t least, std::size_t most) {
  const char* const end = std::to_address(text.end());
  std::size_t count = 0;
  const auto [rest, error] = std::from_chars(std::to_address(text.begin()), end, count);
  if (error == std::errc{} && rest == end && count >= least && count <= most) return count;
  throw ConfigError{
      std::format("it takes a whole number from {} to {}, in digits alone", least, most)};
}

std::size_t parse_size(std::string_view text) {
  constexpr double gibibyte = 1U << 30U;
  const auto bytes =
      parse_quantity(text, {{.names = {"", "b"}, .factor = 1},
                            {.names = {"k", "kb", "ki", "kib"}, .factor = 1024},
                            {.names = {"m", "mb", "mi", "mib"}, .factor = 1U << 20U},
                            {.names = {"g", "gb", "gi", "gib"}, .factor = gibibyte}});
  if (bytes && *bytes >= 1 && *bytes <= gibibyte) return static_cast<std::size_t>(*bytes);
  throw ConfigError{"it takes a size from 1B to 1GiB, such as 512KiB or 2MiB"};
}

std::chrono::milliseconds parse_duration(std::string_view text) {
  constexpr double day = 86'400'000;
  if (text == "0") return {};
  const auto time =
      parse_quantity(text, {{.names = {"ms"}, .factor = 1},
                            {.names = {"s", "sec", "second", "seconds"}, .factor = 1000},
                            {.names = {"m", "min", "minute", "minutes"}, .factor = 60'000},
                            {.names = {"h", "hour", "hours"}, .factor = 3'600'000},
                            {.names = {"d", "day", "days"}, .factor = day}});
  if (time && *time <= 30 * day) return std::chrono::milliseconds{std::llround(*time)};
  throw ConfigError{"it takes a time with its unit, such as 500ms, 5s, 2m or 1h, up to 30d"};
}

}  // namespace freshet
