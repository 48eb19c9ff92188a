#include <freshet/topology/json/json_builder.hpp>

#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <functional>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet {
namespace {

template <class Number>
std::string_view append_number(std::string& out, Number number) {
  std::array<char, 32> digits{};
  const std::size_t start = out.size();
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  return std::string_view{out}.substr(start);
}

void append_real(std::string& out, double real) {
  if (!std::isfinite(real)) throw BadRecord{std::format("JSON cannot hold the number {}", real)};
  // Written as `2`, it would make a server map the field as an integer, and truncate a later 2.5.
  if (append_number(out, real).find_first_of(".e") == std::string_view::npos) out += ".0";
}

bool points_into(const std::string& text, std::string_view part) {
  return std::less_equal{}(text.c_str(), part.begin()) &&
         std::less{}(part.begin(), text.c_str() + text.size());
}

/// Adds what `write` appends as the last child of `container`, or nothing if that throws.
template <class Write>
void add_child(std::string& container, Write write) {
  const std::size_t end = container.size() - 1;
  const char closer = container.back();
  const bool empty = json_text::trimmed(std::string_view{container}.substr(0, end)).size() == 1;
  try {
    container.pop_back();
    if (!empty) container += ',';
    write();
    container += closer;
  } catch (...) {
    container.resize(end);
    container += closer;
    throw;
  }
}

/// `value`, moved to `spare` if it borrows from `text`, which is about to change.
Value apart_from(const std::string& text, Value value, std::string& spare) {
  if (!value.borrows() || !points_into(text, value.data())) return value;
  append_json(spare, value);
  return JsonView::trusted(spare);
}

}  // namespace

void append_json(std::string& out, Value value) {
  switch (value.kind()) {
    case Value::Kind::null:
      out += "null";
      break;
    case Value::Kind::boolean:
      out += value.as_bool() ? "true" : "false";
      break;
    case Value::Kind::integer:
      append_number(out, value.as_integer());
      break;
    case Value::Kind::real:
      append_real(out, value.as_double());
      break;
    case Value::Kind::text:
      if (!is_utf8(value.data())) throw BadRecord{"JSON cannot hold text that is not UTF-8"};
      json_text::append_quoted(out, value.data());
      break;
    case Value::Kind::bytes:
      json_text::append_quoted(out, to_base64(value.data()));
      break;
    case Value::Kind::json:
      out += value.data();
      break;
  }
}

JsonObject::JsonObject(JsonView object) : text_{object.text()} {
  if (object.type() != JsonView::Type::object) {
    throw BadRecord{std::format("expected a JSON object, but found {}", describe(object.type()))};
  }
}

JsonObject& JsonObject::set(std::string_view name, Value value) {
  for (json_text::Children member{text_}; member.next();) {
    if (!json_text::spells(member.quoted_name(), name)) continue;
    std::string json;
    append_json(json, value);
    const auto offset = static_cast<std::size_t>(member.value().begin() - text_.c_str());
    text_.replace(offset, member.value().size(), json);
    return *this;
  }
  return add(name, value);
}

JsonObject& JsonObject::add(std::string_view name, Value value) {
  std::string spare_name;
  std::string spare_value;
  const Value key = apart_from(text_, name, spare_name);
  value = apart_from(text_, value, spare_value);
  add_child(text_, [&] {
    append_json(text_, key);
    text_ += ':';
    append_json(text_, value);
  });
  return *this;
}

JsonObject& JsonObject::remove(std::string_view name) {
  std::string kept = "{}";
  for (json_text::Children member{text_}; member.next();) {
    if (json_text::spells(member.quoted_name(), name)) continue;
    add_child(kept, [&] { kept.append(member.quoted_name().begin(), member.value().end()); });
  }
  text_ = std::move(kept);
  return *this;
}

JsonArray& JsonArray::add(Value value) {
  std::string spare;
  value = apart_from(text_, value, spare);
  add_child(text_, [&] { append_json(text_, value); });
  return *this;
}

}  // namespace freshet
