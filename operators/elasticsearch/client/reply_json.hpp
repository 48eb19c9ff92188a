#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet {

/// The member at `path` if `parent` has one of that type. Replies can have any shape.
inline std::optional<JsonView> find_typed(JsonView parent, std::string_view path,
                                          JsonView::Type type) {
  if (parent.type() != JsonView::Type::object) return std::nullopt;
  const auto member = parent.find(path);
  return member && member->type() == type ? member : std::nullopt;
}

/// The string at `path`, or else the empty one.
inline std::string find_text(JsonView parent, std::string_view path) {
  const auto member = find_typed(parent, path, JsonView::Type::string);
  if (!member) return {};
  try {
    return member->as_text();
  } catch (const BadRecord&) {
    // An error that quotes a document can cut a surrogate pair in half: leave it as JSON spells it.
    return std::string{member->text()};
  }
}

}  // namespace freshet
