#include <freshet/operators/transform/fields/field_tree.hpp>

#include <algorithm>
#include <ranges>

#include <freshet/operators/transform/fields/document_editor.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::transform {
namespace {

using Type = JsonView::Type;

/// Splices children out of one object or array, each with a comma.
class Pruner {
 public:
  Pruner(JsonView container, Splice& splice)
      : splice_{splice}, last_end_{container.text().begin() + 1} {}

  /// Hears of every child in turn, and before anything inside it is spliced.
  void decide(const json_text::Children& child, bool keep) {
    const std::string_view value = child.value();
    const char* const start =
        child.quoted_name().empty() ? value.begin() : child.quoted_name().begin();
    if (!keep) splice_.replace({last_end_, value.end()});
    if (keep && !kept_any_ && removed_any_) splice_.replace({last_end_, start});
    (keep ? kept_any_ : removed_any_) = true;
    last_end_ = value.end();
  }

 private:
  Splice& splice_;
  const char* last_end_;
  bool kept_any_ = false;
  bool removed_any_ = false;
};

}  // namespace

std::optional<JsonView> Leaves::next() {
  if (at_ == 0 && text_.front() != '[') {
    at_ = text_.size();
    return JsonView::trusted(text_);
  }
  at_ = text_.find_first_not_of("[], \t", at_);
  if (at_ == std::string_view::npos) return std::nullopt;
  std::string_view leaf = text_.substr(at_);
  if (leaf.front() == '"' || leaf.front() == '{') {
    json_text::Children rest{text_.substr(at_ - 1)};
    rest.next();
    leaf = rest.value();
  } else {
    leaf = leaf.substr(0, leaf.find_first_of("], \t"));
  }
  at_ += leaf.size();
  return JsonView::trusted(leaf);
}

FieldTree::FieldTree(const std::vector<std::string>& paths) {
  if (paths.empty()) throw ConfigError{"no field is named: give at least one"};
  for (std::size_t position = 0; const std::string& path : paths) {
    require_path(path);
    Node* node = &root_;
    for (const auto part : std::views::split(path, '.')) {
      const std::string_view name{part};
      const auto known = std::ranges::find(node->children, name, &Node::name);
      node =
          known != node->children.end() ? &*known : &node->children.emplace_back(std::string{name});
    }
    node->path = position++;
  }
}

FieldTree::Match FieldTree::match(const Node& parent, std::string_view quoted_name) {
  std::string_view name = names_.try_read(quoted_name).value_or("");
  const auto leads = [&name](const Node& child) {
    const std::size_t size = child.name.size();
    return (name.size() == size || (name.size() > size && name[size] == '.')) &&
           name.starts_with(child.name);
  };
  for (const Node* node = &parent;;) {
    const auto child = std::ranges::find_if(node->children, leads);
    if (child == node->children.end()) return {};
    node = &*child;
    const bool whole = name.size() == node->name.size();
    if (whole || node->path) return {.node = node, .whole = whole};
    name.remove_prefix(node->name.size() + 1);
  }
}

void FieldTree::remove_in(const Node& parent, JsonView object, Splice& splice) {
  Pruner pruner{object, splice};
  for (json_text::Children member{object.text()}; member.next();) {
    const Node* const node = match(parent, member.quoted_name()).node;
    pruner.decide(member, node == nullptr || !node->path);
    if (node == nullptr || node->path) continue;
    for (Leaves leaves{JsonView::trusted(member.value())}; const auto leaf = leaves.next();) {
      if (leaf->type() == Type::object) remove_in(*node, *leaf, splice);
    }
  }
}

void FieldTree::keep_in(const Node& parent, JsonView container, Splice& splice) {
  const bool in_object = container.type() == Type::object;
  Pruner pruner{container, splice};
  for (json_text::Children child{container.text()}; child.next();) {
    const Node* const node = in_object ? match(parent, child.quoted_name()).node : &parent;
    const JsonView value = JsonView::trusted(child.value());
    const bool selected = node != nullptr && node->path;
    const bool leads_on =
        node != nullptr && !selected &&
        (value.type() == Type::object || (in_object && value.type() == Type::array));
    pruner.decide(child, selected || leads_on);
    if (leads_on) keep_in(*node, value, splice);
  }
}

}  // namespace freshet::transform
