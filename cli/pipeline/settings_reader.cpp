#include <freshet/cli/pipeline/settings_reader.hpp>

#include <algorithm>
#include <format>

#include <freshet/cli/pipeline/variables.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/spelling.hpp>
#include <freshet/topology/value.hpp>

namespace freshet::cli {
namespace {

using Kind = YamlNode::Kind;
using Shape = Option::Shape;

/// What YAML takes for a key may hold a secret: `key:value` and `key value` are one word, and in
/// `{key: a,b}` the end of the value is a key of its own.
std::string describe_unknown(const YamlNode::Member& member, std::string_view block,
                             const std::vector<std::string>& valid) {
  const std::string_view key = member.key;
  const bool is_bare = member.value->kind == Kind::null;
  const std::string_view start = key.substr(0, key.find_first_of(is_bare ? ":= " : ":="));
  if (is_bare && !nearest_spelling(start, valid)) {
    return std::format(
        "{} has an unknown key without a value: if it is the rest of a value with a comma, put "
        "that "
        "in quotes",
        block);
  }
  if (start != key) return std::format("write {:.60?} with a colon and a space after it", start);
  return std::format("{} has no key {:.60?}: {}", block, key, spelling_advice(key, valid));
}

}  // namespace

// NOLINTBEGIN(misc-no-recursion): as deep as the file nests, which its parser limits
void SettingsReader::read(const YamlNode::Member& block, const Options& options,
                          std::vector<std::string> others) {
  require_map(block);
  std::vector<std::string> valid = std::move(others);
  for (const Option& option : options.all()) {
    valid.push_back(option.key);
    const bool turns_on = option.kind == Option::Kind::boolean;
    keys_by_flag_.emplace(option.flag, option.key + (turns_on ? ": true" : ""));
  }
  // First, since a misspelt key is also the cause of a missing one.
  for (const YamlNode::Member& member : block.value->members) {
    if (std::ranges::contains(valid, member.key)) continue;
    fail(member.line, describe_unknown(member, block.key, valid));
  }
  for (const Option& option : options.all()) {
    if (const YamlNode::Member* const member = block.value->find(option.key)) {
      read_member(*member, option);
    } else if (option.is_required) {
      fail(block.line,
           std::format("{} needs the key {:?}. {}", block.key, option.key, option.help));
    }
  }
}

void SettingsReader::read_member(const YamlNode::Member& member, const Option& option) {
  const YamlNode& value = *member.value;
  if (option.kind == Option::Kind::source) {
    *option.source = read_source(*this, member);
  } else if (option.kind == Option::Kind::block) {
    read_blocks(member, option);
  } else if (option.kind == Option::Kind::json) {
    at(member.line, option.key, [&] { option.read(json_of(value).text()); });
  } else if (value.kind == Kind::list && option.shape != Shape::one) {
    if (value.elements.empty() && option.is_required) {
      fail(member.line, std::format("{}: the list is empty", option.key));
    }
    for (const YamlNode::Pointer& element : value.elements) {
      at(element->line, option.key, [&] { option.read(text_of(*element, option)); });
    }
  } else if (value.kind == Kind::map && option.shape == Shape::pairs) {
    for (const YamlNode::Member& pair : value.members) {
      at(pair.line, option.key,
         [&] { option.read(pair.key + option.separator + text_of(*pair.value, option)); });
    }
  } else {
    at(member.line, option.key, [&] {
      // `sum: a, b` would be one field, which no record has.
      if (option.shape == Shape::list && !value.quoted && value.text.contains(',')) {
        throw ConfigError{"write several as [a, b], or put one that has a comma in quotes"};
      }
      option.read(text_of(value, option));
    });
  }
}

void SettingsReader::read_blocks(const YamlNode::Member& member, const Option& option) {
  const auto read_one = [&](const YamlNode::Member& block) {
    Options options;
    option.declare_block(options);
    read(block, options);
  };
  if (option.shape == Shape::one || member.value->kind != Kind::list) return read_one(member);
  for (const YamlNode::Pointer& element : member.value->elements) {
    read_one({.key = member.key, .line = element->line, .value = element});
  }
}

Json SettingsReader::json_of(const YamlNode& node) {
  if (node.kind == Kind::null) return {};
  if (node.kind == Kind::list) {
    JsonArray array;
    for (const YamlNode::Pointer& element : node.elements) array.add(json_of(*element));
    return Json{array};
  }
  if (node.kind == Kind::map) {
    JsonObject object;
    for (const YamlNode::Member& member : node.members) {
      object.add(member.key, json_of(*member.value));
    }
    return Json{object};
  }
  const std::string text = expanded(node);
  if (!is_utf8(text)) throw ConfigError{"a variable in it is not UTF-8"};
  if (!node.quoted) {
    if (text == "True" || text == "TRUE") return Json::parse("true");
    if (text == "False" || text == "FALSE") return Json::parse("false");
    const auto literal = Json::try_parse(text);
    if (literal && literal->view().type() <= JsonView::Type::number) return *literal;
  }
  std::string quoted;
  append_json(quoted, text);
  return Json{JsonView::trusted(quoted)};
}
// NOLINTEND(misc-no-recursion)

std::string SettingsReader::expanded(const YamlNode& scalar) {
  std::string text = expand_variables(scalar.text);
  if (text != scalar.text) variables_hash_ = Value{text}.hash(variables_hash_);
  return text;
}

std::string SettingsReader::text_of(const YamlNode& node, const Option& option) {
  if (node.kind == Kind::null) throw ConfigError{"it has no value: give one, or remove it"};
  if (node.kind != Kind::scalar) {
    throw ConfigError{std::format("it takes {}, not a {}",
                                  option.shape == Shape::one ? "one value" : "plain values",
                                  node.kind == Kind::list ? "list" : "map")};
  }
  std::string text = option.verbatim ? node.text : expanded(node);
  if (text.empty()) throw ConfigError{"its value is empty: give one, or remove it"};
  // Whoever set the variable was thinking of the working directory.
  if (option.kind != Option::Kind::path || text == "-" || node.text.starts_with("${")) return text;
  if (option.placeholder != "URL") return folder_ / text;
  // Only a URL without a host names a file, as in sqlite:shop.db.
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos || text.contains("://") || node.text.contains("${")) return text;
  return text.substr(0, colon + 1) + (folder_ / text.substr(colon + 1)).string();
}

std::string SettingsReader::place(std::size_t line) const {
  return std::format("{}:{}", file_, line);
}

void SettingsReader::fail(std::size_t line, std::string_view problem) const {
  throw ConfigError{std::format("{}: {}", place(line), problem)};
}

void SettingsReader::at(std::size_t line, std::string_view subject,
                        const std::function<void()>& action) const {
  try {
    action();
  } catch (const ConfigError& error) {
    const std::string problem = reword(error.what());
    const std::string prefix = std::format("{}: ", subject);
    fail(line, problem.starts_with(prefix) ? problem : prefix + problem);
  }
}

void SettingsReader::require_map(const YamlNode::Member& block) const {
  if (block.value->kind == Kind::map) return;
  fail(block.line, std::format(R"({} takes lines of "key: value", indented alike)", block.key));
}

std::string SettingsReader::reword(std::string_view message) const {
  std::string result;
  for (auto start = message.find("--"); start != std::string_view::npos;
       start = message.find("--")) {
    const std::size_t end = message.find_first_not_of("-abcdefghijklmnopqrstuvwxyz", start);
    const std::string_view flag = message.substr(start, end - start);
    const auto known = keys_by_flag_.find(flag);
    const bool starts_word = start == 0 || message[start - 1] == ' ';
    result += message.substr(0, start);
    result += known != keys_by_flag_.end() && starts_word ? known->second : flag;
    message.remove_prefix(start + flag.size());
  }
  return result += message;
}

}  // namespace freshet::cli
