// The only file that includes yaml-cpp. It takes the parser's events, since the library's own tree
// lets a repeated key pass and an alias contain itself.

#include <freshet/cli/pipeline/yaml.hpp>

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <sstream>
#include <utility>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::cli {
namespace {

using Kind = YamlNode::Kind;

constexpr std::size_t max_depth = 32;
/// A value weighs its text and this much more, and an alias what it stands for.
constexpr std::size_t value_weight = 128;
constexpr std::size_t max_weight = 2 * max_yaml_bytes;
constexpr std::string_view tab_advice = "a tab indents this line, which YAML forbids: use spaces";
constexpr std::string_view brace_advice =
    R"(inside [ ] or { }, a variable needs quotes, as in ["${NAME}"])";

std::size_t line_of(const YAML::Mark& mark) {
  return static_cast<std::size_t>(std::max(mark.line, 0)) + 1;
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, std::string_view name) : name_{name} {
    for (const auto line : std::views::split(text, '\n')) lines_.emplace_back(line);
  }

  [[nodiscard]] YamlNode::Pointer root() const { return root_; }

  /// Names the likely cause in place of the parser's symptom, where the line shows one.
  [[noreturn]] void fail_syntax(std::size_t line, std::string_view symptom) const {
    check_indentation(line);
    const std::string_view text = text_of(line);
    if (text.contains("\u00A0") || (line > 1 && text_of(line - 1).contains("\u00A0"))) {
      fail(line, "this line or the one above has a no-break space: retype it as a plain one");
    }
    if (text.contains(": *") && !text.contains("<<")) {
      fail(line, "a value that starts with * refers to an anchor: put any other in quotes");
    }
    for (auto at = text.find("${"); at != std::string_view::npos; at = text.find("${", at + 2)) {
      const std::string_view before = text.substr(0, at);
      if (before.find_first_of("[{") != std::string_view::npos &&
          std::ranges::count(before, '"') % 2 == 0) {
        fail(line, brace_advice);
      }
    }
    fail(line,
         std::format("this is not valid YAML ({}): check the indentation, quotes and "
                     "brackets here and just above, and that a space follows each key's colon",
                     symptom));
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // A closing `---` starts an empty document. After a stray comma, the parser finds no end of
    // them.
    if (++documents_ > 2) fail_syntax(line_of(mark), "something follows the end of the document");
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    open(mark, Kind::null, {}, anchor);
    close();
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      fail(line_of(mark), "this alias is inside the value that it names");
    weigh(line_of(mark), found->second.weight);
    attach(found->second.node, line_of(mark));
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    if (!is_utf8(value) || value.contains('\0')) {
      fail(line_of(mark), "this is not UTF-8 text: save the file in that encoding");
    }
    YamlNode& node = open(mark, Kind::scalar, tag, anchor);
    weigh(node.line, value.size());
    node.text = value;
    node.quoted = tag != "?";
    close();
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, Kind::list, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, Kind::map, tag, anchor);
  }
  void OnMapEnd() override {
    merge(open_.back().node);
    close();
  }

 private:
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::size_t weight_before = 0;
  };

  struct Anchored {
    YamlNode::Pointer node;
    std::size_t weight = 0;
  };

  [[noreturn]] void fail(std::size_t line, std::string_view problem) const {
    throw ConfigError{std::format("{}:{}: {}", name_, line, problem)};
  }

  [[nodiscard]] std::string_view text_of(std::size_t line) const {
    return line <= lines_.size() ? lines_[line - 1] : "";
  }

  void check_indentation(std::size_t line) const {
    const std::string_view text = text_of(line);
    if (text.substr(0, text.find_first_not_of(" \t")).contains('\t')) fail(line, tab_advice);
  }

  void weigh(std::size_t line, std::size_t weight) {
    weight_ += weight;
    if (weight_ <= max_weight) return;
    fail(line, "the file has too many values by here, counting each alias as what it stands for");
  }

  YamlNode& open(const YAML::Mark& mark, Kind kind, std::string_view tag, YAML::anchor_t anchor) {
    const std::size_t line = line_of(mark);
    if (documents_ > 1 && kind != Kind::null) {
      fail(line, "a second document starts here: give each pipeline a file of its own");
    }
    if (open_.size() == max_depth) fail(line, "values nest too deeply here");
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      fail(line, "a value that starts with ! is a tag, which means nothing here: put it in quotes");
    }
    open_.push_back(
        {.node = {.kind = kind, .line = line}, .anchor = anchor, .weight_before = weight_});
    weigh(line, value_weight);
    return open_.back().node;
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    const auto node = std::make_shared<const YamlNode>(std::move(done.node));
    if (done.anchor != YAML::NullAnchor) {
      anchors_[done.anchor] = {.node = node, .weight = weight_ - done.weight_before};
    }
    attach(node, node->line);
  }

  void attach(const YamlNode::Pointer& node, std::size_t line) {
    if (open_.empty()) {
      if (documents_ == 1) root_ = node;
      return;
    }
    YamlNode& parent = open_.back().node;
    if (parent.kind == Kind::list) {
      parent.elements.push_back(node);
    } else if (!parent.members.empty() && !parent.members.back().value) {
      parent.members.back().value = node;
    } else {
      add_key(parent, *node, line);
    }
  }

  void add_key(YamlNode& map, const YamlNode& key, std::size_t line) const {
    if (key.kind != Kind::scalar) fail_syntax(line, "a key must be plain text");
    check_indentation(line);
    if (const YamlNode::Member* const first = map.find(key.text)) {
      fail(line, std::format("{:.60?} is given twice, first on line {}: remove one", key.text,
                             first->line));
    }
    map.members.push_back({.key = key.text, .line = line});
  }

  /// `<<: *other` adds those of another map's members that this one lacks.
  void merge(YamlNode& map) const {
    const auto found = std::ranges::find(map.members, "<<", &YamlNode::Member::key);
    if (found == map.members.end()) return;
    const YamlNode::Member merged = std::move(*found);
    map.members.erase(found);
    const bool several = merged.value->kind == Kind::list;
    for (const auto& other : several ? merged.value->elements : std::vector{merged.value}) {
      if (other->kind != Kind::map)
        fail(merged.line, "<< takes an alias of a map, as in <<: *name");
      for (const YamlNode::Member& member : other->members) {
        if (map.find(member.key) == nullptr) map.members.push_back(member);
      }
    }
  }

  std::string_view name_;
  std::vector<std::string_view> lines_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Anchored> anchors_;
  std::size_t weight_ = 0;
  std::size_t documents_ = 0;
  YamlNode::Pointer root_ = std::make_shared<const YamlNode>();
};

}  // namespace

const YamlNode::Member* YamlNode::find(std::string_view key) const {
  const auto found = std::ranges::find(members, key, &Member::key);
  return found == members.end() ? nullptr : &*found;
}

YamlNode::Pointer parse_yaml(const std::string& text, std::string_view name) {
  if (text.contains('\r') && !text.contains('\n')) {
    throw ConfigError{
        std::format("{}:1: its lines end in CR alone: save it with LF or CRLF", name)};
  }
  TreeBuilder builder{text, name};
  std::istringstream stream{text};
  try {
    YAML::Parser parser{stream};
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    builder.fail_syntax(line_of(error.mark), error.msg);
  }
  return builder.root();
}

}  // namespace freshet::cli
