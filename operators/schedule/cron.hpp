#pragma once

#include <bitset>
#include <chrono>
#include <string_view>

namespace freshet {

/// The times that five fields name: minute, hour, day of month, month and day of week.
///
/// When the clocks change, a schedule that names every hour goes by real time. Any other fires once
/// for each of its times: at the jump for those that are skipped, and at the first of two alike.
class Cron {
 public:
  /// Takes lists, ranges, steps, names and `@daily` and its kin, and a zone such as
  /// `Europe/Berlin`. Throws `ConfigError`, also for days that never come.
  explicit Cron(std::string_view expression, std::string_view time_zone = "UTC");

  /// The first of its times that is later than `time`.
  [[nodiscard]] std::chrono::sys_seconds after(std::chrono::sys_seconds time) const;
  [[nodiscard]] const std::chrono::time_zone& zone() const { return *zone_; }

 private:
  using Values = std::bitset<60>;

  [[nodiscard]] bool has_day(std::chrono::local_days day) const;
  [[nodiscard]] std::chrono::local_seconds first_from(std::chrono::local_seconds time) const;

  const std::chrono::time_zone* zone_;
  Values minutes_;
  Values hours_;
  Values days_;
  Values months_;
  Values weekdays_;
  bool either_day_ = false;  // neither day field starts with a star, so one of them is enough
};

}  // namespace freshet
