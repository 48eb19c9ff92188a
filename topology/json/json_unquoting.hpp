#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <freshet/topology/json/json.hpp>

namespace freshet {

/// Reads one JSON string after another, without allocating. For one thread at a time.
class Unquoter {
 public:
  /// The content of the valid JSON string `quoted`, which lasts as long as that does, and at most
  /// until the next call. Nothing if it holds half a surrogate pair.
  std::optional<std::string_view> try_read(std::string_view quoted);
  /// As `JsonView::as_text`.
  std::string_view read(JsonView string) {
    const bool is_string = string.type() == JsonView::Type::string;
    if (const auto text = is_string ? try_read(string.text()) : std::nullopt) return *text;
    return buffer_ = string.as_text();  // throws, with the cause
  }

 private:
  std::string buffer_;
};

}  // namespace freshet
