#include <freshet/tests/support/raw_json.hpp>

#include <stdexcept>

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

namespace freshet::testing {
namespace {

[[noreturn]] void refuse(const std::string& expected, std::string_view json) {
  throw std::runtime_error("expected " + expected + " in: " + std::string(json.substr(0, 1000)));
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const auto first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) + 1 - first);
}

// The values directly inside a container; for an object, names and values by turns.
std::vector<std::string_view> children(std::string_view json, char open, char close) {
  json = trimmed(json);
  if (!json.starts_with(open) || !json.ends_with(close)) refuse({open, close}, json);
  const auto inside = trimmed(json.substr(1, json.size() - 2));

  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < inside.size(); ++at) {
    const char c = inside[at];
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted) {
      if (c == '\\') ++at;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (c == '}' || c == ']') {
      --depth;
    } else if (depth == 0 && (c == ',' || c == ':')) {
      parts.push_back(trimmed(inside.substr(start, at - start)));
      start = at + 1;
    }
  }
  if (!inside.empty()) parts.push_back(trimmed(inside.substr(start)));
  return parts;
}

struct StringHandler : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, StringHandler> {
  static bool Default() { return false; }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    value.assign(text, size);
    return true;
  }

  std::string value;
};

}  // namespace

std::vector<std::string_view> json_elements(std::string_view array) {
  return children(array, '[', ']');
}

std::map<std::string, std::string_view> json_members(std::string_view object) {
  const auto parts = children(object, '{', '}');
  if (parts.size() % 2 != 0) refuse("a value for every name", object);
  std::map<std::string, std::string_view> members;
  for (std::size_t i = 0; i < parts.size(); i += 2) members[json_string(parts[i])] = parts[i + 1];
  return members;
}

std::string_view json_at(std::string_view json, const std::vector<std::string>& path) {
  for (const auto& name : path) {
    const auto members = json_members(json);
    if (!members.contains(name)) refuse("the member " + name, json);
    json = members.at(name);
  }
  return json;
}

std::string json_string(std::string_view literal) {
  rapidjson::MemoryStream stream(literal.data(), literal.size());
  StringHandler handler;
  if (rapidjson::Reader{}.Parse(stream, handler).IsError()) refuse("a string", literal);
  return std::move(handler.value);
}

}  // namespace freshet::testing
