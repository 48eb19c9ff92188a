#include <freshet/operators/multilang/protocol/values.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <optional>
#include <ranges>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::multilang {
namespace {

template <class Number>
std::optional<Number> parse(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

/// From the first to the last digit that is not zero.
auto significant_digits(std::string_view number) {
  number = number.substr(0, number.find_first_of("eE"));
  number.remove_prefix(std::min(number.find_first_not_of("-0."), number.size()));
  number = number.substr(0, number.find_last_not_of("0.") + 1);
  return number | std::views::filter([](char digit) { return digit != '.'; });
}

Value read_number(JsonView number) {
  const std::string_view text = number.text();
  if (text.find_first_of(".eE") == std::string_view::npos) {
    const auto integer = parse<std::int64_t>(text);
    return integer ? Value{*integer} : Value{number};
  }
  const auto real = parse<double>(text);
  if (!real) return number;
  std::array<char, 32> buffer{};
  const std::string_view shortest{
      buffer.begin(),
      std::to_chars(buffer.begin(), buffer.end(), *real, std::chars_format::scientific).ptr};
  const bool exact = std::ranges::equal(significant_digits(text), significant_digits(shortest));
  return exact ? Value{*real} : Value{number};
}

}  // namespace

Values ValueReader::read(JsonView array) {
  if (array.type() != JsonView::Type::array) {
    throw BadRecord{std::format("the tuple is {}, not an array", describe(array.type()))};
  }
  values_.clear();
  unescaped_.clear();
  for (json_text::Children element{array.text()}; element.next();) {
    const JsonView json = JsonView::trusted(element.value());
    switch (json.type()) {
      case JsonView::Type::null:
        values_.emplace_back();
        break;
      case JsonView::Type::boolean:
        values_.emplace_back(json.as_bool());
        break;
      case JsonView::Type::number:
        values_.push_back(read_number(json));
        break;
      case JsonView::Type::string:
        values_.push_back(read_string(json));
        break;
      default:
        values_.emplace_back(json);
    }
  }
  return values_;
}

Value ValueReader::read_string(JsonView string) {
  const std::string_view quoted = string.text();
  if (!quoted.contains('\\')) return quoted.substr(1, quoted.size() - 2);
  std::optional<std::string> text = json_text::unquoted(quoted);
  return text ? Value{unescaped_.emplace_back(*std::move(text))} : Value{string};
}

void append_values(std::string& out, Values values, Nested nested) {
  out += '[';
  for (const Value& value : values) {
    if (&value != &values.front()) out += ',';
    if (nested == Nested::as_text && value.kind() == Value::Kind::json &&
        value.as_json().type() >= JsonView::Type::array) {
      json_text::append_quoted(out, value.data());
    } else {
      append_json(out, value);
    }
  }
  out += ']';
}

RecordKey key_of_content(Values values, std::uint64_t seed) {
  RecordKey key{.high = seed, .low = ~seed};
  for (const Value value : values) key = {.high = value.hash(key.high), .low = value.hash(key.low)};
  key.low |= 1U;
  return key;
}

}  // namespace freshet::multilang
