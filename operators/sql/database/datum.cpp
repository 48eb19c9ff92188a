#include <freshet/operators/sql/datum.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <ctime>
#include <format>
#include <utility>

#include <freshet/operators/sql/database/spelling.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_grammar.hpp>

namespace freshet::sql {
namespace {

struct TypeName {
  std::string_view stored;
  std::string_view described;
};

constexpr auto type_names = std::to_array<TypeName>({{"null", "null"},
                                                     {"boolean", "a boolean"},
                                                     {"integer", "an integer"},
                                                     {"decimal", "a decimal"},
                                                     {"real", "a floating-point number"},
                                                     {"text", "text"},
                                                     {"bytes", "binary data"},
                                                     {"json", "JSON"},
                                                     {"date", "a date"},
                                                     {"local_time", "a time without a zone"},
                                                     {"instant", "a time with a zone"}});

/// Whether `text` is ASCII that JSON takes as it is. The loop has no exit, so that it is
/// vectorised.
bool is_plain(std::string_view text) {
  unsigned char special = 0;
  for (const char c : text) {
    special |=
        static_cast<unsigned char>(static_cast<signed char>(c) < ' ' || c == '"' || c == '\\');
  }
  return special == 0;
}

void append_text(std::string& out, std::string_view text) {
  if (!is_plain(text)) return freshet::append_json(out, Value{text});
  out += '"';
  out += text;
  out += '"';
}

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

/// Also reads 007 and 7.0, as databases do when they compare.
std::optional<std::string> integer_of(std::string_view text) {
  if (text == "true" || text == "false") return text == "true" ? "1" : "0";
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (const std::size_t dot = text.find('.'); dot != std::string_view::npos) {
    if (text.find_first_not_of('0', dot + 1) != std::string_view::npos) return std::nullopt;
    text = text.substr(0, dot);
  }
  if (!is_digits(text)) return std::nullopt;
  text.remove_prefix(std::min(text.find_first_not_of('0'), text.size() - 1));
  return std::string{negative && text != "0" ? "-" : ""}.append(text);
}

/// An ISO 8601 time as the drivers spell it. One with an offset is moved to UTC.
std::optional<std::string> time_of(Type type, std::string text) {
  constexpr std::size_t date_size = 10;
  if (text.size() <= date_size || (text[date_size] != 'T' && text[date_size] != ' ')) return {};
  text[date_size] = ' ';
  std::tm parts{};
  const char* const after_seconds = ::strptime(text.c_str(), "%F %T", &parts);
  if (after_seconds == nullptr) return {};
  const std::string_view fraction{after_seconds, std::strspn(after_seconds, ".0123456789")};
  const char* const end =
      *fraction.end() == '\0' ? fraction.end() : ::strptime(fraction.end(), "%z", &parts);
  if (end != text.c_str() + text.size()) return {};

  const int day = parts.tm_mday;
  const long offset = parts.tm_gmtoff;
  const std::time_t seconds = ::timegm(&parts) - offset;
  if (parts.tm_mday != day) return {};  // such as 31 February, which the database is to refuse
  const std::chrono::sys_seconds time{std::chrono::seconds{seconds}};
  std::string room;
  return std::string{time_cell(type, std::format("{:%F %T}{}", time, fraction), room).text};
}

std::optional<std::string> spelled_for(Type type, std::string_view text) {
  switch (type) {
    case Type::boolean:
      if (const auto number = integer_of(text); number == "0" || number == "1") {
        return number == "1" ? "true" : "false";
      }
      return std::nullopt;
    case Type::integer:
      return integer_of(text);
    case Type::decimal:
    case Type::real:
      if (is_json_number(text) || text == "NaN" || text == "Infinity" || text == "-Infinity") break;
      return std::nullopt;
    case Type::bytes:
      try {
        return from_base64(text);
      } catch (const BadRecord&) {
        return std::nullopt;
      }
    case Type::json:
      if (const auto json = Json::try_parse(text)) return json->text();
      return std::nullopt;
    case Type::local_time:
    case Type::instant:
      if (auto time = time_of(type, std::string{text})) return time;
      break;
    case Type::null:
    case Type::text:
    case Type::date:
      break;
  }
  return std::string{text};
}

Type own_type(JsonView json) {
  if (json.type() == JsonView::Type::boolean) return Type::boolean;
  if (json.type() != JsonView::Type::number) return Type::text;
  return json.text().find_first_of(".eE") == std::string_view::npos ? Type::integer : Type::decimal;
}

}  // namespace

std::string_view describe(Type type) { return type_names.at(std::to_underlying(type)).described; }

void append_json(std::string& out, Cell cell) {
  switch (cell.type) {
    case Type::null:
      out += "null";
      return;
    case Type::decimal:
    case Type::real:
      if (!is_digit(cell.text.back())) return append_text(out, cell.text);
      out += cell.text;
      // Written as `2`, it would make a server map the field as an integer.
      if (cell.type == Type::real && cell.text.find_first_of(".eE") == std::string_view::npos) {
        out += ".0";
      }
      return;
    case Type::boolean:
    case Type::integer:
    case Type::json:
      out += cell.text;
      return;
    case Type::bytes:
      return freshet::append_json(out, Bytes{cell.text});
    case Type::text:
    case Type::date:
    case Type::local_time:
    case Type::instant:
      return append_text(out, cell.text);
  }
}

std::optional<Datum> Datum::parse(Type type, std::string_view text) {
  return spelled_for(type, text).transform([type](std::string&& spelled) {
    return Datum{type == Type::null ? Type::text : type, std::move(spelled)};
  });
}

std::optional<Datum> Datum::from_json(Type type, JsonView json) {
  if (json.is_null()) return Datum{};
  if (type == Type::json) return Datum{type, std::string{json.text()}};
  if (type == Type::null) type = own_type(json);
  return json.type() == JsonView::Type::string ? parse(type, json.as_text())
                                               : parse(type, json.text());
}

std::string Datum::display() const { return type == Type::bytes ? to_base64(text) : text; }

// Text in SQLite need not be UTF-8.
std::string Datum::stored() const {
  const bool readable = type != Type::bytes && is_utf8(text);
  return std::format("{}{}{}", type_names.at(std::to_underlying(type)).stored, readable ? ':' : '~',
                     readable ? text : to_base64(text));
}

Datum Datum::restore(std::string_view stored) {
  const std::size_t mark = stored.find_first_of(":~");
  const auto* const name = std::ranges::find(type_names, stored.substr(0, mark), &TypeName::stored);
  if (mark == std::string_view::npos || name == type_names.end()) {
    throw BadRecord{"a stored value of a database has no known type"};
  }
  const std::string_view text = stored.substr(mark + 1);
  return {static_cast<Type>(name - type_names.begin()),
          stored[mark] == ':' ? std::string{text} : from_base64(text)};
}

}  // namespace freshet::sql
