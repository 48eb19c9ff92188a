#include <freshet/operators/transform/fields/decimal.hpp>

#include <algorithm>
#include <charconv>
#include <format>
#include <tuple>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::transform {

void Decimal::read(std::string_view number) {
  sign_ = number.starts_with('-') ? -1 : 1;
  digits_.clear();
  exponent_ = 0;
  bool whole = true;
  std::size_t at = sign_ < 0 ? 1U : 0U;
  for (; at < number.size() && number[at] <= '9'; ++at) {
    if (number[at] == '.') {
      whole = false;
    } else if (number[at] != '0' || !digits_.empty()) {
      digits_ += number[at];
      if (whole) ++exponent_;
    } else if (!whole) {
      --exponent_;
    }
  }
  digits_.erase(digits_.find_last_not_of('0') + 1);
  if (digits_.empty()) {
    exponent_ = sign_ = 0;
  } else if (at < number.size()) {
    const std::string_view written = number.substr(at + (number[at + 1] == '+' ? 2U : 1U));
    std::int32_t power = 0;
    if (std::from_chars(written.begin(), written.end(), power).ec != std::errc{}) {
      throw BadRecord{std::format("the exponent of {:.40} is too large to compare", number)};
    }
    exponent_ += power;
  }
}

void Decimal::append_key(std::string& out) const {
  out.append(sign_ < 0 ? "-" : "+").append(digits_) += 'e';
  append_json(out, exponent_);
}

std::strong_ordering operator<=>(const Decimal& left, const Decimal& right) {
  if (left.sign_ != right.sign_) return left.sign_ <=> right.sign_;
  const auto left_size = std::tie(left.exponent_, left.digits_);
  const auto right_size = std::tie(right.exponent_, right.digits_);
  return left.sign_ < 0 ? right_size <=> left_size : left_size <=> right_size;
}

}  // namespace freshet::transform
