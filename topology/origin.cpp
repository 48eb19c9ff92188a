#include <freshet/topology/origin.hpp>

#include <array>
#include <bit>
#include <random>
#include <string_view>

#include <freshet/topology/value.hpp>

namespace freshet {
namespace {

void append_hex(std::string& out, std::uint64_t number) {
  static constexpr std::string_view alphabet = "0123456789abcdef";
  std::array<char, 16> digits{};
  for (char& digit : digits) {
    number = std::rotl(number, 4);
    digit = alphabet[number & 0xfU];
  }
  out.append(digits.data(), digits.size());
}

}  // namespace

RecordKey RecordKey::random() {
  std::random_device device;
  std::uniform_int_distribution<std::uint64_t> any;
  return {.high = any(device), .low = any(device)};
}

std::string RecordKey::hex() const {
  std::string text;
  Origin{.key = *this}.append_id(text);
  return text;
}

Ordinal Ordinal::append(std::uint64_t nth) const {
  // With w = floor(log2(nth + 1)), the code is w ones, a zero, and the low w bits of nth + 1.
  const auto width = static_cast<unsigned>(std::bit_width(nth + 1)) - 1;
  const unsigned new_length = length() + (2 * width) + 1;
  if (new_length > capacity) {
    if (nth == 0 && path() == 0) return *this;
    return Ordinal{(Value{nth}.hash(bits_) << length_bits) | capacity};
  }
  const std::uint64_t ones = (std::uint64_t{1} << width) - 1;
  const std::uint64_t code = (ones << (width + 1)) | ((nth + 1) & ones);
  return Ordinal{(path() << length_bits) | (code << (64 - new_length)) | new_length};
}

void Origin::append_id(std::string& out) const {
  append_hex(out, key.high);
  append_hex(out, key.low);
  if (ordinal.path() == 0) return;
  out += '-';
  append_hex(out, ordinal.path() << 6U);
  out.erase(out.find_last_not_of('0') + 1);
}

}  // namespace freshet
