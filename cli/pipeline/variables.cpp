#include <freshet/cli/pipeline/variables.hpp>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <format>
#include <iterator>
#include <vector>

#include <unistd.h>

#include <freshet/cli/pipeline/yaml.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/spelling.hpp>

namespace freshet::cli {
namespace {

[[noreturn]] void throw_malformed() {
  throw ConfigError{
      "a variable is written ${NAME} or ${NAME:-default}; for a literal ${, write $${"};
}

[[noreturn]] void throw_unset(const std::string& name) {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; std::advance(entry, 1)) {
    const std::string_view text = *entry;
    names.emplace_back(text.substr(0, text.find('=')));
  }
  const auto nearest = nearest_spelling(name, names);
  throw ConfigError{std::format("the environment variable {} is not set: {}", name,
                                nearest ? std::format("did you mean {}?", *nearest) : "export it")};
}

/// Of what stands between the braces.
std::string value_of(std::string_view reference) {
  const std::size_t split = reference.find(":-");
  const std::string name{reference.substr(0, split)};
  const auto fits = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (name.empty() || !std::ranges::all_of(name, fits) || reference.contains("${"))
    throw_malformed();
  const char* const value = std::getenv(name.c_str());
  if (value != nullptr && *value != '\0') return value;
  if (split != std::string_view::npos) return std::string{reference.substr(split + 2)};
  if (value == nullptr) throw_unset(name);
  throw ConfigError{std::format(
      "the environment variable {0} is empty: give it a value, or write ${{{0}:-}}", name)};
}

}  // namespace

std::string expand_variables(std::string_view text) {
  std::string result;
  for (auto start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    result += text.substr(0, start);
    const bool escaped = text.substr(0, start).ends_with('$');
    text.remove_prefix(start + 2);
    if (escaped) {
      result += '{';
      continue;
    }
    const std::size_t end = text.find('}');
    if (end == std::string_view::npos) throw_malformed();
    result += value_of(text.substr(0, end));
    text.remove_prefix(end + 1);
    if (result.size() > max_yaml_bytes)
      throw ConfigError{"its variables make it larger than 1 MiB"};
  }
  return result += text;
}

}  // namespace freshet::cli
