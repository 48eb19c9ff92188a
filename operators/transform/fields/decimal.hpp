#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace freshet::transform {

/// The exact value of a JSON number of any length, so that `1`, `1.0` and `10e-1` are equal.
class Decimal {
 public:
  Decimal() = default;
  explicit Decimal(std::string_view number) { read(number); }
  /// Takes another value, in the memory that it has.
  void read(std::string_view number);
  /// Appends a text that equal values share, and no others.
  void append_key(std::string& out) const;

  friend std::strong_ordering operator<=>(const Decimal& left, const Decimal& right);

 private:
  // The value is sign * 0.digits * 10^exponent.
  int sign_ = 0;
  std::int64_t exponent_ = 0;
  std::string digits_;  // with no zero at either end
};

}  // namespace freshet::transform
