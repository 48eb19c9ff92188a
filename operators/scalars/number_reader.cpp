#include <algorithm>
#include <format>
#include <optional>

#include <unicode/dcfmtsym.h>
#include <unicode/numfmt.h>

#include <freshet/operators/scalars/locale.hpp>
#include <freshet/operators/scalars/readers.hpp>
#include <freshet/topology/json/json_grammar.hpp>

namespace freshet::scalars {
namespace {

constexpr std::size_t npos = std::string_view::npos;
/// ICU's time grows faster than the length of a number.
constexpr std::size_t longest_number = 400;
/// A whole number that is longer is no longer exact as a double.
constexpr std::size_t exact_digits = 15;

bool is_digits(std::string_view text) { return text.find_first_not_of("0123456789") == npos; }

/// Such as `1,234`, which is a thousand times more in some countries than in others.
bool could_be_thousands(std::string_view digits, char separator) {
  const std::size_t at = digits.find_first_not_of("0123456789");
  return at >= 1 && at <= 3 && digits.size() == at + 4 && digits[at] == separator &&
         digits.front() != '0' && is_digits(digits.substr(at + 1));
}

/// Turns `1.25E+6`, as ICU writes large numbers, into `1250000`.
std::string without_exponent(std::string number) {
  const std::size_t mark = number.find("E+");
  if (mark == npos || number.size() > mark + 4) return number;
  const std::size_t whole_digits = std::stoul(number.substr(mark + 2)) + 1;
  number.resize(mark);
  std::erase(number, '.');
  if (number.size() > whole_digits) return number.insert(whole_digits, ".");
  return number.append(whole_digits - number.size(), '0');
}

class IcuNumberReader final : public NumberReader {
 public:
  IcuNumberReader(const std::string& locale, char delimiter)
      : locale_{locale}, point_is_doubtful_{delimiter == ';'} {
    UErrorCode status = U_ZERO_ERROR;
    const icu::Locale found = find_locale(locale);
    format_.reset(icu::NumberFormat::createInstance(found, status));
    const icu::DecimalFormatSymbols symbols{found, status};
    require_success(status);
    format_->setLenient(0);
    point_is_decimal_ =
        symbols.getSymbol(icu::DecimalFormatSymbols::kDecimalSeparatorSymbol) == u".";
    const icu::UnicodeString group =
        symbols.getSymbol(icu::DecimalFormatSymbols::kGroupingSeparatorSymbol);
    if (with_plain_spaces(group) == u" ") space_ = group;
  }

  CellResult append(std::string& out, std::string_view cell, ColumnType type) override {
    const bool negative = take_sign(cell);
    if (locale_.empty() &&
        (could_be_thousands(cell, ',') || (point_is_doubtful_ && could_be_thousands(cell, '.')))) {
      return std::unexpected{
          "could have thousands or decimals: settle it with --locale, such as en or de"};
    }
    std::string converted;
    if (cell.starts_with('-') || !is_json_number(cell) ||
        (!point_is_decimal_ && cell.contains('.'))) {
      converted = convert(cell);
      if (converted.empty()) {
        return std::unexpected{
            locale_.empty()
                ? "is not a plain number: name its --locale, such as de-DE, or change --types"
                : std::format("is not a number in --locale {}: name another, or change --types",
                              locale_)};
      }
      cell = converted;
    }

    if (type == ColumnType::integer) {
      if (cell.find_first_of("eE") != npos) cell = converted = convert_exponent(cell);
      const std::size_t point = std::min(cell.find('.'), cell.size());
      if (cell.empty() || cell.find_first_not_of(".0", point) != npos || cell.contains('E')) {
        return std::unexpected{
            "is not a whole number: check --locale, or make it a number in --types"};
      }
      cell = cell.substr(0, point);
    }
    if (negative) out += '-';
    out += cell;
    // A server that first sees `12` maps the field as an integer, and truncates a later 12.5.
    if (type == ColumnType::number && cell.size() <= exact_digits && is_digits(cell)) {
      out += ".0";
    }
    return {};
  }

 private:
  /// Locales disagree on the minus sign, and files follow none of them.
  static bool take_sign(std::string_view& cell) {
    for (const std::string_view sign : {"-", "\u2212", "+"}) {
      if (!cell.starts_with(sign)) continue;
      cell.remove_prefix(sign.size());
      return sign != "+";
    }
    return false;
  }

  /// The plain digits of a JSON number that has an exponent. Empty if ICU cannot hold it.
  static std::string convert_exponent(std::string_view number) {
    UErrorCode status = U_ZERO_ERROR;
    if (number.size() > longest_number) return {};
    icu::Formattable value{icu::StringPiece{number}, status};
    return U_SUCCESS(status) ? spelled(value) : "";
  }

  /// The cell as a JSON number without a sign, or empty if it is none.
  [[nodiscard]] std::string convert(std::string_view cell) const {
    if (cell.size() > longest_number) return {};
    icu::UnicodeString text = icu::UnicodeString::fromUTF8(cell);
    if (space_) text = with_plain_spaces(text).findAndReplace(u' ', *space_);
    icu::Formattable value;
    icu::ParsePosition position;
    format_->parse(text, value, position);
    return position.getIndex() > 0 && position.getIndex() == text.length() ? spelled(value) : "";
  }

  static std::string spelled(icu::Formattable& value) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::StringPiece digits = value.getDecimalNumber(status);
    const std::string_view number{digits.data(), static_cast<std::size_t>(digits.size())};
    if (U_FAILURE(status) || number.starts_with('-') || !is_json_number(number)) return {};
    return without_exponent(std::string{number});
  }

  std::string locale_;
  bool point_is_doubtful_;  // semicolons come from countries with a decimal comma
  bool point_is_decimal_ = true;
  std::optional<icu::UnicodeString> space_;  // the one that separates thousands
  std::unique_ptr<icu::NumberFormat> format_;
};

}  // namespace

std::unique_ptr<NumberReader> number_reader(const std::string& locale, char delimiter) {
  return std::make_unique<IcuNumberReader>(locale, delimiter);
}

}  // namespace freshet::scalars
