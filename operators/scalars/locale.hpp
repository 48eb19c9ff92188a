#pragma once

#include <string>

#include <unicode/locid.h>
#include <unicode/unistr.h>

namespace freshet::scalars {

/// English for an empty name. Throws `ConfigError` for one that ICU has no data for.
icu::Locale find_locale(const std::string& name);

/// Throws `FatalError` if ICU could not set something up.
void require_success(UErrorCode status);

/// With no-break spaces as plain ones, since people and programs use them alike.
icu::UnicodeString with_plain_spaces(icu::UnicodeString text);

}  // namespace freshet::scalars
