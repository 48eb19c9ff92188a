#include <freshet/topology/json/json_grammar.hpp>

#include <array>

#include <freshet/topology/json/json_text.hpp>

namespace freshet {

bool is_json_number(std::string_view text) {
  std::size_t at = 0;
  const auto take = [&](char one, char other) {
    const bool found = at < text.size() && (text[at] == one || text[at] == other);
    at += found ? 1 : 0;
    return found;
  };
  const auto take_digits = [&] {
    const std::size_t start = at;
    while (at < text.size() && text[at] >= '0' && text[at] <= '9') ++at;
    return at != start;
  };
  take('-', '-');
  if (!take('0', '0') && !take_digits()) return false;
  if (take('.', '.') && !take_digits()) return false;
  if (take('e', 'E')) {
    take('+', '-');
    if (!take_digits()) return false;
  }
  return at == text.size();
}

// Flattened and run on a local copy, so that the state of these small steps stays in registers.
[[gnu::flatten]] bool JsonGrammar::accepts() {
  std::array<char8_t, max_json_depth + 2> closers;
  JsonGrammar local = *this;
  local.closers_ = closers.data();
  const bool accepted = local.walk();
  local.closers_ = nullptr;
  *this = local;
  return accepted;
}

bool JsonGrammar::walk() {
  while (take_value_start()) {
    take_closers();
    if (depth_ == 0) return next_ == tokens_.size() || refuse("the end of the document");
    const bool in_object = closer() == '}';
    if (!take(',')) return refuse(in_object ? "a comma or }" : "a comma or ]");
    if (in_object && !take_name()) return false;
  }
  return false;
}

bool JsonGrammar::take(char token) {
  if (peek() != token) return false;
  ++next_;
  return true;
}

bool JsonGrammar::refuse(std::string_view expected) {
  expected_ = expected;
  return false;
}

std::string_view JsonGrammar::take_token() {
  const std::size_t start = offset();
  ++next_;
  std::size_t end = offset();
  while (end > start && json_text::is_space(text_[end - 1])) --end;
  return {text_.begin() + start, end - start};
}

bool JsonGrammar::take_name() {
  if (peek() != '"') return refuse("a name in double quotes");
  bool found = false;
  if (depth_ == 1 && !wanted_.empty()) {
    const std::string_view name = take_token();
    found = name.size() == wanted_.size() + 2 && name.substr(1).starts_with(wanted_);
  } else {
    ++next_;
  }
  if (!take(':')) return refuse("a colon");
  if (found) {
    member_start_ = offset();
    wanted_ = {};
  }
  return true;
}

bool JsonGrammar::take_scalar() {
  if (take('"')) return true;
  const std::string_view token = take_token();
  if (is_json_number(token) || token == "true" || token == "false" || token == "null") return true;
  --next_;
  return refuse("a value");
}

/// Goes down to the first scalar, or to the closing bracket of an empty object or array.
bool JsonGrammar::take_value_start() {
  for (char opener = peek(); opener == '{' || opener == '['; opener = peek()) {
    closers_[++depth_] = opener == '{' ? u8'}' : u8']';
    if (too_deep()) return false;
    ++next_;
    if (peek() == closer()) return true;
    if (opener == '{' && !take_name()) return false;
  }
  return take_scalar();
}

void JsonGrammar::take_closers() {
  for (; depth_ > 0; --depth_) {
    if (depth_ == 1 && member_start_ != 0 && member_.empty()) {
      member_ = json_text::trimmed(text_.substr(member_start_, offset() - member_start_));
    }
    if (!take(closer())) break;
  }
}

}  // namespace freshet
