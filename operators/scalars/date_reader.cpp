#include <algorithm>
#include <array>
#include <chrono>
#include <format>
#include <iterator>
#include <vector>

#include <unicode/dtptngen.h>
#include <unicode/gregocal.h>
#include <unicode/smpdtfmt.h>

#include <freshet/operators/scalars/iso_time.hpp>
#include <freshet/operators/scalars/locale.hpp>
#include <freshet/operators/scalars/readers.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::scalars {
namespace {

constexpr std::size_t longest_date = 100;
constexpr std::size_t iso_day_size = 10;

/// Year first, a date means the same everywhere. It is only respelled, so no digit is lost.
bool append_iso(std::string& out, std::string_view cell) {
  if (!read_iso_time(cell)) return false;
  out += '"';
  std::ranges::replace_copy(cell.substr(0, iso_day_size), std::back_inserter(out), '/', '-');
  if (cell.size() > iso_day_size) out.append("T").append(cell.substr(iso_day_size + 1));
  out += '"';
  return true;
}

/// One way to write a date.
class Pattern {
 public:
  Pattern(const icu::UnicodeString& pattern, const icu::Locale& locale) {
    UErrorCode status = U_ZERO_ERROR;
    icu::DateTimePatternGenerator::staticGetSkeleton(pattern, status).toUTF8String(fields_);
    format_ = std::make_unique<icu::SimpleDateFormat>(with_plain_spaces(pattern), locale, status);
    require_success(status);
    format_->setTimeZone(*icu::TimeZone::getGMT());
    format_->setLenient(0);
    format_->setBooleanAttribute(UDAT_PARSE_MULTIPLE_PATTERNS_FOR_MATCH, 1, status);
    // ISO 8601 has no Julian calendar before 1582.
    std::unique_ptr<icu::Calendar> calendar{format_->getCalendar()->clone()};
    if (auto* const gregorian = dynamic_cast<icu::GregorianCalendar*>(calendar.get())) {
      gregorian->setGregorianChange(U_DATE_MIN, status);
      format_->adoptCalendar(calendar.release());
    }
  }

  [[nodiscard]] bool has_any(std::string_view letters) const {
    return fields_.find_first_of(letters) != std::string::npos;
  }

  bool append(std::string& out, const icu::UnicodeString& text) const {
    namespace chrono = std::chrono;
    constexpr chrono::sys_days first{chrono::year{1000} / 1 / 1};
    constexpr chrono::sys_days last{chrono::year{9999} / 12 / 31};
    icu::ParsePosition position;
    const chrono::duration<double, std::milli> since_epoch{format_->parse(text, position)};
    // A year outside these is a slip, or a day that was taken for the year.
    if (position.getIndex() != text.length() || since_epoch < first.time_since_epoch() ||
        since_epoch >= (last + chrono::days{1}).time_since_epoch()) {
      return false;
    }
    const chrono::sys_time time{chrono::round<chrono::milliseconds>(since_epoch)};
    const auto sink = std::back_inserter(out);
    std::format_to(sink, "\"{:%F}", time);
    if (has_any("S")) {
      std::format_to(sink, "T{:%T}", time);
    } else if (has_any("HhKkzZOvVXx")) {
      std::format_to(sink, "T{:%T}", chrono::floor<chrono::seconds>(time));
    }
    out += has_any("zZOvVXx") ? "Z\"" : "\"";
    return true;
  }

 private:
  std::string fields_;
  std::unique_ptr<icu::SimpleDateFormat> format_;
};

/// The locale's own ways to write a day, alone and with a time. Without a locale, only those that
/// spell the month out in English.
std::vector<Pattern> usual_patterns(const std::string& name) {
  const icu::Locale locale = find_locale(name);
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<icu::DateTimePatternGenerator> generator{
      icu::DateTimePatternGenerator::createInstance(locale, status)};
  require_success(status);
  const auto best = [&](const char16_t* fields) {
    return generator->getBestPattern(fields, status);
  };

  std::vector<icu::UnicodeString> days{best(u"yMMMd"), best(u"yMMMMd"), u"d MMM y", u"d-MMM-y"};
  if (!name.empty()) days.insert(days.begin(), best(u"yMd"));
  const std::array times{best(u"Hms"), best(u"Hm"), best(u"hms"), best(u"hm")};
  require_success(status);
  std::vector<Pattern> patterns;
  for (const icu::UnicodeString& day : days) {
    patterns.emplace_back(day, locale);
    for (const icu::UnicodeString& time : times) {
      patterns.emplace_back(day + icu::UnicodeString{u" "} + time, locale);
      patterns.emplace_back(day + icu::UnicodeString{u", "} + time, locale);
    }
  }
  return patterns;
}

class IcuDateReader final : public DateReader {
 public:
  IcuDateReader(std::string locale, std::string pattern)
      : locale_{std::move(locale)}, pattern_{std::move(pattern)} {
    if (pattern_.empty()) return;
    const Pattern& given =
        patterns_.emplace_back(icu::UnicodeString::fromUTF8(pattern_), find_locale(locale_));
    if (!given.has_any("yu") || !given.has_any("ML") || given.has_any("YD") ||
        pattern_.contains('%')) {
      throw ConfigError{std::format(
          "--date-format: \"{}\" needs y for the year, M for the month and d for the day, as in "
          "dd/MM/yyyy HH:mm",
          pattern_)};
    }
  }

  CellResult append(std::string& out, std::string_view cell) override {
    if (pattern_.empty() && append_iso(out, cell)) return {};
    if (cell.size() <= longest_date && append_by_pattern(out, cell)) return {};
    if (!pattern_.empty() && append_iso(out, cell)) return {};
    if (!pattern_.empty())
      return std::unexpected{std::format("does not fit --date-format {}", pattern_)};
    if (!locale_.empty()) {
      return std::unexpected{std::format(
          "is not a date in --locale {}: name another, or give a --date-format such as dd/MM/yyyy",
          locale_)};
    }
    return std::unexpected{
        "is not a date such as 2024-01-31: name its --locale, such as en-GB, or give a "
        "--date-format such as dd/MM/yyyy"};
  }

 private:
  bool append_by_pattern(std::string& out, std::string_view cell) {
    if (patterns_.empty()) patterns_ = usual_patterns(locale_);
    const icu::UnicodeString text = with_plain_spaces(icu::UnicodeString::fromUTF8(cell));
    // A column mostly keeps to one pattern, so the search starts at the last that fitted.
    for (std::size_t tried = 0; tried < patterns_.size(); ++tried) {
      if (patterns_[current_].append(out, text)) return true;
      current_ = (current_ + 1) % patterns_.size();
    }
    return false;
  }

  std::string locale_;
  std::string pattern_;
  std::vector<Pattern> patterns_;
  std::size_t current_ = 0;
};

}  // namespace

std::unique_ptr<DateReader> date_reader(const std::string& locale, const std::string& pattern) {
  return std::make_unique<IcuDateReader>(locale, pattern);
}

}  // namespace freshet::scalars
