#include <freshet/operators/transform/lua/matcher.hpp>

#include <algorithm>
#include <cctype>

#include <freshet/operators/transform/lua/json_tables.hpp>

namespace freshet::lua {
namespace {

constexpr std::size_t deepest = 200;

/// Whether `c` is what `%letter` stands for.
bool in_class(unsigned char c, unsigned char letter) {
  static constexpr std::string_view letters = "acdglpsuwxACDGLPSUWX";
  static constexpr std::array<int (*)(int), 10> tests{::isalpha, ::iscntrl, ::isdigit, ::isgraph,
                                                      ::islower, ::ispunct, ::isspace, ::isupper,
                                                      ::isalnum, ::isxdigit};
  const std::size_t known = letters.find(static_cast<char>(letter));
  if (known == std::string_view::npos) return c == letter;
  return (c < 0x80 && tests[known % tests.size()](c) != 0) == (known < tests.size());
}

/// `set` is one character, `.`, `%` and another, or a list in brackets.
bool in_set(unsigned char c, std::string_view set) {
  const auto code = [&](std::size_t at) { return static_cast<unsigned char>(set[at]); };
  if (set.size() == 1) return set == "." || c == code(0);
  if (set.front() == '%') return in_class(c, code(1));
  const bool wanted = set[1] != '^';
  const std::size_t end = set.size() - 1;
  for (std::size_t at = wanted ? 1 : 2; at < end; ++at) {
    if (set[at] == '%') {
      if (in_class(c, code(++at))) return wanted;
    } else if (set[at + 1] == '-' && at + 2 < end) {
      if (code(at) <= c && c <= code(at + 2)) return wanted;
      at += 2;
    } else if (code(at) == c) {
      return wanted;
    }
  }
  return !wanted;
}

}  // namespace

bool Matcher::match_at(std::size_t start) {
  start_ = start;
  captured_ = depth_ = 0;
  return match_rest({.at = start, .item = 0});
}

bool Matcher::match_rest(Cursor cursor) {
  if (++depth_ > deepest) luaL_error(state_, "the pattern is too complex");
  budget_.charge(state_, 1);
  const bool matched = match_items(cursor);
  --depth_;
  return matched;
}

bool Matcher::match_items(Cursor cursor) {
  auto& [at, item] = cursor;
  while (item < pattern_.size()) {
    const std::string_view rest = pattern_.substr(item);
    if (rest.front() == '(') return open_capture(cursor);
    if (rest.front() == ')') return close_capture(cursor);
    if (rest == "$") {
      if (at < text_.size()) return false;
      break;
    }
    if (rest.size() > 1 && rest[0] == '%' && std::string_view{"bf0123456789"}.contains(rest[1])) {
      if (!take_special(cursor)) return false;
      continue;
    }
    const std::string_view set = set_at(item);
    item += set.size();
    const char quantifier = item < pattern_.size() ? pattern_[item] : '\0';
    const bool accepted = accepts(set, at);
    if (quantifier == '*' || quantifier == '-' || quantifier == '?' || quantifier == '+') {
      ++item;
      if (accepted) return repeat(cursor, set, quantifier);
      if (quantifier == '+') return false;
    } else if (accepted) {
      ++at;
    } else {
      return false;
    }
  }
  end_ = at;
  return true;
}

/// `set` accepts the character at the cursor, whose item is the one after the quantifier.
bool Matcher::repeat(Cursor cursor, std::string_view set, char quantifier) {
  if (quantifier == '-') {
    for (; !match_rest(cursor); ++cursor.at) {
      if (!accepts(set, cursor.at)) return false;
    }
    return true;
  }
  const std::size_t least = cursor.at + (quantifier == '+' ? 1 : 0);
  ++cursor.at;
  while (quantifier != '?' && accepts(set, cursor.at)) ++cursor.at;
  for (; !match_rest(cursor); --cursor.at) {
    if (cursor.at == least) return false;
  }
  return true;
}

bool Matcher::open_capture(Cursor cursor) {
  if (captured_ == captures_.size()) luaL_error(state_, "the pattern has too many captures");
  const bool position = pattern_.substr(cursor.item).starts_with("()");
  captures_[captured_++] = {.start = cursor.at,
                            .size = 0,
                            .state = position ? Capture::State::position : Capture::State::open};
  if (match_rest({.at = cursor.at, .item = cursor.item + (position ? 2 : 1)})) return true;
  --captured_;
  return false;
}

bool Matcher::close_capture(Cursor cursor) {
  const auto last_open = std::ranges::find_last(captures_.begin(), captures_.begin() + captured_,
                                                Capture::State::open, &Capture::state);
  if (last_open.empty()) luaL_error(state_, "the pattern has a ) without a (");
  Capture& capture = last_open.front();
  capture.size = cursor.at - capture.start;
  capture.state = Capture::State::closed;
  if (match_rest({.at = cursor.at, .item = cursor.item + 1})) return true;
  capture.state = Capture::State::open;
  return false;
}

bool Matcher::take_special(Cursor& cursor) {
  auto& [at, item] = cursor;
  const char kind = pattern_[item + 1];
  item += 2;
  if (kind == 'b') return take_balanced(cursor);
  if (kind == 'f') {
    if (!pattern_.substr(item).starts_with('[')) luaL_error(state_, "%%f needs a set in [ ]");
    const std::string_view set = set_at(item);
    item += set.size();
    budget_.charge(state_, set.size());
    const auto holds = [&](std::size_t place) {  // there is a NUL before and after the text
      return in_set(place < text_.size() ? static_cast<unsigned char>(text_[place]) : 0, set);
    };
    return !holds(at - 1) && holds(at);
  }
  const auto number = static_cast<std::size_t>(kind - '1');
  if (number >= captured_ || captures_[number].state == Capture::State::open) {
    luaL_error(state_, "the pattern has no capture %%%c before that is used", kind);
  }
  const auto [start, size, state] = captures_[number];
  budget_.charge(state_, 1 + (size / 16));
  if (state == Capture::State::position ||
      !text_.substr(at).starts_with(text_.substr(start, size))) {
    return false;
  }
  at += size;
  return true;
}

bool Matcher::take_balanced(Cursor& cursor) {
  const std::string_view pair = pattern_.substr(cursor.item, 2);
  if (pair.size() < 2) luaL_error(state_, "%%b needs two characters after it");
  cursor.item += 2;
  if (!text_.substr(cursor.at++).starts_with(pair[0])) return false;
  for (std::size_t open = 1; cursor.at < text_.size();) {
    budget_.charge(state_, 1);
    const char c = text_[cursor.at++];
    if (c == pair[1]) {
      if (--open == 0) return true;
    } else if (c == pair[0]) {
      ++open;
    }
  }
  return false;
}

std::string_view Matcher::set_at(std::size_t item) {
  const std::string_view rest = pattern_.substr(item);
  std::size_t size = rest.front() == '%' ? 2 : 1;
  if (rest.front() == '[') {
    if (rest.starts_with("[^")) ++size;
    do {  // the first may be a ]
      size += rest.substr(size).starts_with('%') ? 2U : 1U;
    } while (size < rest.size() && rest[size] != ']');
    ++size;
  }
  if (size > rest.size()) luaL_error(state_, "the pattern ends after a %% or inside [ ]");
  return rest.substr(0, size);
}

bool Matcher::accepts(std::string_view set, std::size_t at) {
  budget_.charge(state_, 1 + (set.size() / 8));
  return at < text_.size() && in_set(static_cast<unsigned char>(text_[at]), set);
}

void Matcher::push_capture(std::size_t number) {
  if (number == 0 && captured_ == 0) return push_text(state_, matched());
  if (number >= captured_) luaL_error(state_, "the pattern has too few captures");
  const auto [start, size, state] = captures_[number];
  if (state == Capture::State::open) luaL_error(state_, "the pattern has a ( without a )");
  if (state == Capture::State::closed) return push_text(state_, text_.substr(start, size));
  lua_pushinteger(state_, static_cast<lua_Integer>(start) + 1);
}

int Matcher::push_captures() {
  const std::size_t count = std::max<std::size_t>(captured_, 1);
  luaL_checkstack(state_, static_cast<int>(count), nullptr);
  for (std::size_t number = 0; number < count; ++number) push_capture(number);
  return static_cast<int>(count);
}

}  // namespace freshet::lua
