#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/transform/fields/splice.hpp>
#include <freshet/topology/json/json_text.hpp>
#include <freshet/topology/json/json_unquoting.hpp>

namespace freshet::transform {

/// Steps through what a value holds that is no array: the value itself, or the elements of an
/// array and of the arrays in it. One pass, however deep they nest.
class Leaves {
 public:
  explicit Leaves(JsonView value) : text_{value.text()} {}
  std::optional<JsonView> next();

 private:
  std::string_view text_;
  std::size_t at_ = 0;
};

/// Dotted paths, which one pass over a document finds. As on the server, `a.b` is a member of that
/// name, or `b` in the object `a`, or `b` in each object of the array `a`.
class FieldTree {
 public:
  /// Throws `ConfigError` if there is no path, or an empty one.
  explicit FieldTree(const std::vector<std::string>& paths);

  /// Calls `visit(value, position of its path)`, in the order of the text.
  template <class Visit>
  void find(JsonView document, Visit visit) {
    find_in(root_, document, visit);
  }
  /// Splices out the members at the paths, or all the others.
  void remove(JsonView document, Splice& splice) { remove_in(root_, document, splice); }
  void keep_only(JsonView document, Splice& splice) { keep_in(root_, document, splice); }

 private:
  struct Node {
    std::string name;
    std::optional<std::size_t> path;  ///< The one that ends here.
    std::vector<Node> children;
  };
  struct Match {
    const Node* node = nullptr;
    bool whole = false;  ///< If not, the member's name goes on past the end of a path.
  };

  Match match(const Node& parent, std::string_view quoted_name);
  void remove_in(const Node& parent, JsonView object, Splice& splice);
  void keep_in(const Node& parent, JsonView container, Splice& splice);

  template <class Visit>
  void find_in(const Node& parent, JsonView object, Visit& visit) {
    for (json_text::Children member{object.text()}; member.next();) {
      const auto [node, whole] = match(parent, member.quoted_name());
      if (!whole) continue;
      const JsonView value = JsonView::trusted(member.value());
      if (node->path) {
        visit(value, *node->path);
        continue;
      }
      for (Leaves leaves{value}; const auto leaf = leaves.next();) {
        if (leaf->type() == JsonView::Type::object) find_in(*node, *leaf, visit);
      }
    }
  }

  Node root_;
  Unquoter names_;
};

}  // namespace freshet::transform
