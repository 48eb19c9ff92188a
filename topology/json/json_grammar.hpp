#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <freshet/topology/json/json.hpp>

namespace freshet {

/// Checks that tokens form one JSON value, and notes a member of the outermost object on the way.
/// It takes strings as they come: the tokenizer has checked those.
class JsonGrammar {
 public:
  /// `tokens` are offsets into `text`, at least one.
  JsonGrammar(std::string_view text, std::span<const std::uint32_t> tokens, std::string_view member)
      : text_{text}, tokens_{tokens}, wanted_{member} {}

  bool accepts();

  /// Empty if the outermost object has no name that is spelled exactly so.
  [[nodiscard]] std::string_view member() const { return member_; }
  [[nodiscard]] bool too_deep() const { return depth_ > max_json_depth; }
  /// What should have come at `offset`.
  [[nodiscard]] std::string_view expected() const { return expected_; }
  [[nodiscard]] std::size_t offset() const {
    return next_ < tokens_.size() ? tokens_[next_] : text_.size();
  }

 private:
  [[nodiscard]] char peek() const { return next_ < tokens_.size() ? text_[tokens_[next_]] : '\0'; }
  [[nodiscard]] char closer() const { return static_cast<char>(closers_[depth_]); }
  bool walk();
  bool take(char token);
  bool refuse(std::string_view expected);
  std::string_view take_token();
  bool take_name();
  bool take_scalar();
  bool take_value_start();
  void take_closers();

  std::string_view text_;
  std::span<const std::uint32_t> tokens_;
  std::size_t next_ = 0;
  std::size_t depth_ = 0;
  char8_t* closers_ = nullptr;  // by depth
  std::string_view wanted_;
  std::size_t member_start_ = 0;
  std::string_view member_;
  std::string_view expected_;
};

/// Whether `text` is a number as JSON spells it.
bool is_json_number(std::string_view text);

}  // namespace freshet
