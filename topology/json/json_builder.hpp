#pragma once

#include <string>
#include <string_view>

#include <freshet/topology/json/json.hpp>
#include <freshet/topology/value.hpp>

namespace freshet {

bool is_utf8(std::string_view bytes);
std::string to_base64(std::string_view bytes);
/// Throws `BadRecord` if `text` is not base64.
std::string from_base64(std::string_view text);

/// Appends `value` as JSON; bytes become a base64 string. Throws `BadRecord`, with `out` as it was,
/// for what JSON cannot hold: text that is not UTF-8, NaN and infinities.
void append_json(std::string& out, Value value);

/// Builds an object. It is a whole JSON value after every call, so it can be emitted or nested:
///
///     out.emit({JsonObject{}.set("id", 7).set("tags", JsonArray{}.add("new"))});
class JsonObject {
 public:
  JsonObject() = default;
  /// Starts as a copy of `object`, whose values keep their exact text.
  explicit JsonObject(JsonView object);

  /// Adds the member, or replaces the one of that name. Dots in `name` are ordinary characters.
  JsonObject& set(std::string_view name, Value value);
  /// As `set`, without the search, for a name that is known to be new.
  JsonObject& add(std::string_view name, Value value);
  JsonObject& remove(std::string_view name);

  [[nodiscard]] JsonView view() const { return JsonView::trusted(text_); }
  operator JsonView() const { return view(); }  // NOLINT(*-explicit-*): as string to string_view
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_ = "{}";
};

/// Builds an array, as `JsonObject` builds an object.
class JsonArray {
 public:
  JsonArray& add(Value value);

  [[nodiscard]] JsonView view() const { return JsonView::trusted(text_); }
  operator JsonView() const { return view(); }  // NOLINT(*-explicit-*): as string to string_view
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_ = "[]";
};

}  // namespace freshet
