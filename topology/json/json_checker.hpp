#pragma once

#include <expected>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/topology/json/json.hpp>

namespace freshet {

struct CheckedJson {
  /// A part of the checked text itself, unless that had line breaks inside: then a copy without
  /// the space between tokens, which lasts until the checker's next call.
  JsonView json;
  /// The member that was asked for, as `JsonView::find` gives it.
  std::optional<JsonView> member;

  [[nodiscard]] bool is_object() const { return json.type() == JsonView::Type::object; }
};

/// Validates one JSON text after another, without allocating or copying. For one thread at a time.
///
/// It accepts exactly RFC 8259 in UTF-8, nested up to `max_json_depth`. Numbers are never
/// converted, so they may have any size. The text needs no padding.
class JsonChecker {
 public:
  JsonChecker();
  JsonChecker(JsonChecker&& other) noexcept;
  JsonChecker& operator=(JsonChecker&& other) noexcept;
  JsonChecker(const JsonChecker&) = delete;
  JsonChecker& operator=(const JsonChecker&) = delete;
  ~JsonChecker();

  /// Also picks `member`, a name or dotted path, unless that is empty. The error says what is
  /// wrong and where.
  std::expected<CheckedJson, std::string> check(std::string_view text,
                                                std::string_view member = {});

 private:
  class Tokenizer;

  std::unique_ptr<Tokenizer> tokenizer_;
  std::string one_line_;
};

}  // namespace freshet
