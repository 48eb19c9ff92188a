#include <freshet/topology/json/json.hpp>

#include <charconv>
#include <format>
#include <system_error>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_checker.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet {
namespace {

void require(JsonView json, JsonView::Type wanted) {
  if (json.type() == wanted) return;
  throw BadRecord{
      std::format("expected {} in JSON, but found {}", describe(wanted), describe(json.type()))};
}

template <class Number>
Number read_number(JsonView json, std::string_view wanted) {
  require(json, JsonView::Type::number);
  const std::string_view text = json.text();
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) {
    throw BadRecord{std::format("the number {:.40} is not {}", text, wanted)};
  }
  return number;
}

std::string read_string(std::string_view quoted) {
  std::optional<std::string> text = json_text::unquoted(quoted);
  if (!text) throw BadRecord{"a JSON string holds half of a surrogate pair, so it is not text"};
  return *std::move(text);
}

}  // namespace

std::string_view describe(JsonView::Type type) {
  switch (type) {
    case JsonView::Type::null:
      return "null";
    case JsonView::Type::boolean:
      return "a boolean";
    case JsonView::Type::number:
      return "a number";
    case JsonView::Type::string:
      return "a string";
    case JsonView::Type::array:
      return "an array";
    case JsonView::Type::object:
      return "an object";
  }
  std::unreachable();
}

bool JsonView::as_bool() const {
  require(*this, Type::boolean);
  return text_.front() == 't';
}

std::int64_t JsonView::as_integer() const {
  return read_number<std::int64_t>(*this, "an integer of up to 64 bits");
}

double JsonView::as_double() const { return read_number<double>(*this, "within a double's range"); }

std::string JsonView::as_text() const {
  require(*this, Type::string);
  return read_string(text_);
}

std::optional<JsonView> JsonView::find(std::string_view path) const {
  if (type() != Type::object) return std::nullopt;
  std::optional<JsonView> nested;
  std::optional<std::string> unescaped;
  for (json_text::Children member{text_}; member.next();) {
    std::string_view name = member.quoted_name().substr(1, member.quoted_name().size() - 2);
    if (name.contains('\\')) {
      unescaped = json_text::unquoted(member.quoted_name());
      if (!unescaped) continue;
      name = *unescaped;
    }
    if (!path.starts_with(name)) continue;
    const JsonView value{member.value()};
    if (name.size() == path.size()) return value;
    if (!nested && path[name.size()] == '.') nested = value.find(path.substr(name.size() + 1));
  }
  return nested;
}

JsonView JsonView::operator[](std::string_view path) const {
  require(*this, Type::object);
  if (const std::optional<JsonView> member = find(path)) return *member;
  throw BadRecord{std::format("the JSON object has no member \"{}\"", path)};
}

std::vector<std::pair<std::string, JsonView>> JsonView::members() const {
  require(*this, Type::object);
  std::vector<std::pair<std::string, JsonView>> members;
  for (json_text::Children member{text_}; member.next();) {
    members.emplace_back(read_string(member.quoted_name()), JsonView{member.value()});
  }
  return members;
}

std::vector<JsonView> JsonView::elements() const {
  require(*this, Type::array);
  std::vector<JsonView> elements;
  for (json_text::Children element{text_}; element.next();) {
    elements.push_back(JsonView{element.value()});
  }
  return elements;
}

Json Json::parse(std::string_view text) {
  std::expected<Json, std::string> json = try_parse(text);
  if (!json) throw BadRecord{json.error()};
  return *std::move(json);
}

std::expected<Json, std::string> Json::try_parse(std::string_view text) {
  JsonChecker checker;
  return checker.check(text).transform(
      [](const CheckedJson& checked) { return Json{checked.json}; });
}

}  // namespace freshet
