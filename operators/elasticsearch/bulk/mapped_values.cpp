#include <freshet/operators/elasticsearch/bulk/mapped_values.hpp>

#include <array>
#include <charconv>
#include <format>
#include <system_error>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::elasticsearch {

std::string_view spell_other(Value value, std::string_view what, std::string& scratch) {
  if (value.kind() == Value::Kind::integer) {
    std::array<char, 20> digits{};
    scratch.assign(digits.begin(),
                   std::to_chars(digits.begin(), digits.end(), value.as_integer()).ptr);
    return scratch;
  }
  if (value.kind() == Value::Kind::json) {
    const JsonView json = value.as_json();
    if (json.is_null()) return {};
    if (json.type() == JsonView::Type::number) return json.text();
    if (json.type() == JsonView::Type::string) return scratch = json.as_text();
  }
  throw BadRecord{
      std::format("the {} must be text or an integer, not {}", what, describe(value.kind()))};
}

std::string_view document_text(Value source, JsonChecker& checker) {
  std::string_view text = source.data();
  if (source.kind() != Value::Kind::json) {
    if (!source.borrows()) {
      throw BadRecord{
          std::format("the source must be a JSON object, not {}", describe(source.kind()))};
    }
    const auto checked = checker.check(text);
    if (!checked) throw BadRecord{"the source is not valid JSON: " + checked.error()};
    text = checked->json.text();
  }
  if (!text.starts_with('{')) throw BadRecord{"the source is JSON, but not an object"};
  return text;
}

std::int64_t whole_number(Value value, std::string_view what) {
  if (value.kind() == Value::Kind::integer && value.as_integer() >= 0) return value.as_integer();
  std::string scratch;
  const std::string_view digits = spell(value, what, scratch);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc{} || end != digits.end() || number < 0) {
    throw BadRecord{std::format(R"(the {} must be a whole number from 0 to 2^63 - 1, not "{}")",
                                what, log::printable(digits.substr(0, 40)))};
  }
  return number;
}

}  // namespace freshet::elasticsearch
