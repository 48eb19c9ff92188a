#pragma once

#include <string>
#include <string_view>

#include <freshet/topology/json/json.hpp>

namespace freshet::transform {

/// Throws `ConfigError` unless `path` is UTF-8, and has a name on both sides of each dot.
void require_path(std::string_view path);

/// Sets and removes single members in a copy of a document. Paths are those of `JsonView::find`.
class DocumentEditor {
 public:
  void start(JsonView document) { text_ = document.text(); }
  /// It lasts until the next change.
  [[nodiscard]] JsonView view() const { return JsonView::trusted(text_); }

  /// Replaces the value in place, or adds it last, in new objects where the path has none. `value`
  /// must not be a part of `view()`. Throws `BadRecord` if the path leads through another type.
  void set(std::string_view path, JsonView value);
  void remove(std::string_view path);

 private:
  void add(JsonView parent, std::string_view path, JsonView value);
  void replace(std::string_view part, std::string_view with);

  std::string text_;
  std::string member_;
};

}  // namespace freshet::transform
