#include <freshet/operators/scalars/locale.hpp>

#include <algorithm>
#include <format>
#include <span>

#include <freshet/operators/scalars/readers.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::scalars {

icu::Locale find_locale(const std::string& name) {
  const auto locale = icu::Locale::createCanonical(name.empty() ? "en" : name.c_str());
  std::int32_t count = 0;
  const icu::Locale* const available = icu::Locale::getAvailableLocales(count);
  const auto same_language = [&](const icu::Locale& other) {
    return std::string_view{other.getLanguage()} == locale.getLanguage();
  };
  const std::span known{available, static_cast<std::size_t>(count)};
  const auto same_country = [&](const icu::Locale& other) {
    return std::string_view{other.getCountry()} == locale.getCountry();
  };
  // ICU would fall back without a word, and read the dates of a misspelt `en-GB` in the American
  // order.
  if (std::ranges::none_of(known, same_language) || std::ranges::none_of(known, same_country)) {
    throw ConfigError{
        std::format("--locale: \"{}\" is unknown; try a name such as en-GB or de-DE", name)};
  }
  return locale;
}

void require_success(UErrorCode status) {
  if (U_FAILURE(status)) throw FatalError{std::format("ICU failed: {}", u_errorName(status))};
}

icu::UnicodeString with_plain_spaces(icu::UnicodeString text) {
  text.findAndReplace(u'\u00a0', u' ').findAndReplace(u'\u202f', u' ');
  return text;
}

std::string fold_case(std::string_view text) {
  std::string folded;
  return icu::UnicodeString::fromUTF8(text).foldCase().toUTF8String(folded);
}

}  // namespace freshet::scalars
