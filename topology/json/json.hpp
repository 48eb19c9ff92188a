#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace freshet {

/// Objects and arrays may nest this deep.
inline constexpr std::size_t max_json_depth = 1000;

/// A borrowed JSON value, read straight from its text, so numbers keep their digits.
///
/// The text is always valid JSON in UTF-8, on one line, with no space around it. That is why a
/// bolt can send it on without checking it again. Reading it as the wrong type throws `BadRecord`.
class JsonView {
 public:
  enum class Type : std::uint8_t { null, boolean, number, string, array, object };

  /// JSON's null.
  constexpr JsonView() = default;

  /// For text that is known to meet the class's invariant. Anything else goes through `Json`.
  static constexpr JsonView trusted(std::string_view text) { return JsonView{text}; }

  [[nodiscard]] constexpr std::string_view text() const { return text_; }
  [[nodiscard]] constexpr Type type() const {
    switch (text_.front()) {
      case '{':
        return Type::object;
      case '[':
        return Type::array;
      case '"':
        return Type::string;
      case 'n':
        return Type::null;
      case 't':
      case 'f':
        return Type::boolean;
      default:
        return Type::number;
    }
  }
  [[nodiscard]] bool is_null() const { return type() == Type::null; }

  [[nodiscard]] bool as_bool() const;
  [[nodiscard]] std::int64_t as_integer() const;
  [[nodiscard]] double as_double() const;
  /// A string's content, unescaped.
  [[nodiscard]] std::string as_text() const;

  /// A member by name or by dotted path. A name that itself holds dots is tried first. Of
  /// repeated names the first counts, and anything but an object has no members.
  [[nodiscard]] std::optional<JsonView> find(std::string_view path) const;
  /// As `find`, but a missing member throws `BadRecord`.
  [[nodiscard]] JsonView operator[](std::string_view path) const;
  [[nodiscard]] std::vector<std::pair<std::string, JsonView>> members() const;
  [[nodiscard]] std::vector<JsonView> elements() const;

 private:
  constexpr explicit JsonView(std::string_view text) : text_{text} {}

  std::string_view text_ = "null";
};

/// "null", "a boolean", "a number", ... for messages.
std::string_view describe(JsonView::Type type);

/// A JSON value that owns its text.
class Json {
 public:
  Json() = default;
  explicit Json(JsonView view) : text_{view.text()} {}

  /// Checks `text` and frees it of line breaks. Throws `BadRecord` with the cause.
  static Json parse(std::string_view text);
  static std::expected<Json, std::string> try_parse(std::string_view text);

  [[nodiscard]] JsonView view() const { return JsonView::trusted(text_); }
  operator JsonView() const { return view(); }  // NOLINT(*-explicit-*): as string to string_view
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::optional<JsonView> find(std::string_view path) const {
    return view().find(path);
  }
  [[nodiscard]] JsonView operator[](std::string_view path) const { return view()[path]; }

 private:
  std::string text_ = "null";
};

}  // namespace freshet
