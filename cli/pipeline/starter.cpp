#include <algorithm>
#include <cctype>
#include <format>
#include <map>
#include <ranges>

#include <freshet/cli/pipeline/common_keys.hpp>
#include <freshet/cli/pipeline/outline.hpp>
#include <freshet/topology/spelling.hpp>

namespace freshet::cli {
namespace {

using Given = std::map<std::string, std::string, std::less<>>;

std::string variable_for(std::string_view owner, std::string_view key) {
  std::string name = std::format("{}_{}", owner, key);
  std::ranges::transform(name, name.begin(), [](unsigned char letter) {
    return std::isalnum(letter) != 0 ? static_cast<char>(std::toupper(letter)) : '_';
  });
  return "${" + name + "}";
}

/// With keys in place of flags.
std::string help_of(const Option& option, const Options& options) {
  std::string help = option.help;
  for (const Option& other : options.all()) {
    const std::size_t at = other.flag.empty() ? std::string::npos : help.find(other.flag);
    if (at != std::string::npos) help.replace(at, other.flag.size(), other.key);
  }
  return help;
}

std::string sample_of(const Option& option) {
  if (option.kind != Option::Kind::boolean) return option.placeholder;
  return option.flag.starts_with("--no-") || option.help.ends_with("[true]") ? "false" : "true";
}

/// The keys that have a value come first. A required one with none gets a variable.
std::string lines_of(const Options& options, std::string_view indent, std::string_view owner,
                     const Given& given = {}) {
  std::string set;
  std::string unset;
  for (const Option& option : options.all()) {
    const auto value = given.find(option.key);
    const bool is_set = value != given.end() || option.is_required;
    std::string shown = is_set ? variable_for(owner, option.key) : sample_of(option);
    if (value != given.end()) shown = value->second;
    const std::string line =
        std::format("{}{}{}: {}", indent, is_set ? "" : "# ", option.key, shown);
    (is_set ? set : unset) += std::format("{:<39} # {}\n", line, help_of(option, options));
  }
  return set + unset;
}

template <class Role>
std::string step_lines(const Registry::Types<Role>& types, const std::string& type,
                       const Given& given = {}) {
  const auto step = types.at(type)();
  Options options;
  step->declare(options);
  return std::format("  type: {}\n{}", type, lines_of(options, "  ", type, given));
}

std::string names_of(const auto& types) { return std::format("{:n:s}", types | std::views::keys); }

}  // namespace

std::string starter_pipeline(const Registry& registry, std::string_view kind) {
  const std::string type{kind};
  if (!registry.sources.contains(type)) {
    const auto kinds = registry.sources | std::views::keys | std::ranges::to<std::vector>();
    throw ConfigError{"name a type of source: " + spelling_advice(type, kinds)};
  }
  const CommonKeys keys{registry};
  return std::format(
      R"(# Put a value in place of each ${{VARIABLE}}, or set it in the environment. Defaults are in brackets.
# Try the file with "freshet check FILE", and start it with "freshet run FILE".

{}
elasticsearch:
{}
source:
{}
# Their types are {}.
# transforms:
#   - {{type: TYPE, KEY: VALUE}}

# Its types are {}.
sink:
{})",
      lines_of(keys.top, "", "pipeline", {{"name", "my-" + type}}),
      lines_of(keys.cluster, "  ", "es", {{"nodes", "${ES_URL:-http://localhost:9200}"}}),
      step_lines(registry.sources, type, {{"database", "${DATABASE_URL}"}}),
      names_of(registry.transforms), names_of(registry.sinks),
      step_lines(registry.sinks, "index", {{"index", "${INDEX:-my-index}"}}));
}

}  // namespace freshet::cli
