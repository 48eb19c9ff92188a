#include <freshet/operators/file/json/json_splitter.hpp>

#include <algorithm>

#include <freshet/operators/file/text.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::file {
namespace {

class NdjsonSyntax final : public Syntax {
 public:
  std::size_t gap(std::string_view bytes) override {
    return static_cast<std::size_t>(std::ranges::find_if_not(bytes, json_text::is_space) -
                                    bytes.begin());
  }

  std::optional<End> find_end(const Text& text) override { return end_of_line(text); }
};

/// Follows one value's strings and brackets. It checks nothing, and so finds the end of most
/// broken values too.
class ValueScan {
 public:
  void start(std::size_t column, bool in_array) {
    open_.clear();
    state_ = {.column = column, .in_array = in_array};
  }

  /// The value's size, if it ends in `bytes`.
  std::optional<std::size_t> scan(std::string_view bytes, std::size_t from) {
    for (std::size_t at = from; at < bytes.size(); ++at) {
      if (state_.in_string && !state_.escaped && !state_.indent) {
        while (at + 1 < bytes.size() && is_plain(bytes[at])) ++at;
      }
      const char c = bytes[at];
      if (ends_before(c)) return at;
      if (is_line_break(c)) {
        start_line();
      } else if (state_.indent && is_padding(c)) {
        ++*state_.indent;
      } else if (take(c)) {
        return at + 1;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool spans_lines() const { return state_.spans_lines; }
  /// Whether it has gone on past a place where a brace or a quote is missing.
  [[nodiscard]] bool runs_on() const { return state_.in_array && state_.runs_on; }

 private:
  static bool is_plain(char c) { return c != '"' && c != '\\' && !is_line_break(c); }

  [[nodiscard]] bool ends_before(char c) const {
    if (open_.empty()) {
      return is_line_break(c) || (state_.in_array && !state_.in_string && (c == ',' || c == ']'));
    }
    if (c != '{' || !state_.indent || *state_.indent > state_.column) return false;
    const char last = state_.last;
    const bool value_is_due = last == ':' || last == '[' || (last == ',' && open_.back() == '[');
    return state_.string_broken || !value_is_due;
  }

  void start_line() {
    state_.spans_lines = true;
    state_.string_broken = state_.string_broken || state_.in_string;
    state_.escaped = false;
    state_.indent = 0;
  }

  /// True if `c` closes the value.
  bool take(char c) {
    state_.indent.reset();
    if (state_.in_string) {
      state_.in_string = state_.escaped || c != '"';
      state_.escaped = !state_.escaped && c == '\\';
      return false;
    }
    // After a missing quote, the brace is inside a string, and a name follows that string.
    state_.runs_on =
        state_.runs_on || (c == '{' && state_.last == ',' && open_.ends_with('{')) ||
        (state_.last == '"' && !is_padding(c) && !std::string_view{":,}]"}.contains(c));
    if (!is_padding(c)) state_.last = c;
    switch (c) {
      case '"':
        state_.in_string = true;
        return false;
      case '{':
      case '[':
        open(c);
        return false;
      case '}':
        return close('{');
      case ']':
        return close('[');
      default:
        return false;
    }
  }

  void open(char bracket) {
    if (open_.size() < max_json_depth) {
      open_ += bracket;
      ++open_count(bracket);
    } else {
      ++state_.excess_depth;
    }
  }

  /// Also closes what was left open inside. A bracket that was never opened is passed over.
  bool close(char bracket) {
    if (state_.excess_depth > 0) {
      --state_.excess_depth;
      return false;
    }
    if (open_count(bracket) == 0) return false;
    for (char closed = '\0'; closed != bracket; open_.pop_back())
      --open_count(closed = open_.back());
    return open_.empty();
  }

  std::size_t& open_count(char bracket) {
    return bracket == '{' ? state_.open_objects : state_.open_arrays;
  }

  struct State {
    std::size_t column = 0;
    bool in_array = false;
    bool in_string = false;
    bool escaped = false;
    bool string_broken = false;
    bool spans_lines = false;
    bool runs_on = false;
    char last = '\0';                   // outside strings, and not space
    std::optional<std::size_t> indent;  // while a line has had only padding
    std::size_t excess_depth = 0;
    std::size_t open_objects = 0;
    std::size_t open_arrays = 0;
  };

  std::string open_;
  State state_;
};

class JsonSyntax final : public Syntax {
 public:
  std::size_t gap(std::string_view bytes) override {
    std::size_t size = 0;
    for (const char c : bytes) {
      if (c == (in_array_ ? ']' : '[')) {
        in_array_ = !in_array_;
      } else if (c != ',' && !json_text::is_space(c)) {
        break;
      }
      ++size;
    }
    return size;
  }

  std::optional<End> find_end(const Text& text) override {
    if (text.scanned == 0) value_.start(text.column, in_array_);
    std::optional<std::size_t> size = value_.scan(text.bytes, text.scanned);
    if (!size && !text.ended) return std::nullopt;
    if (!size) {
      size = text.bytes.size();
      // An unfinished record is a dead letter, which says that the file is cut short.
      in_array_ = false;
    }
    while (!text.clipped && json_text::is_space(text.bytes[*size - 1])) --*size;
    return End{.size = *size, .spans_lines = value_.spans_lines(), .runs_on = value_.runs_on()};
  }

  void finish() override {
    if (in_array_) {
      throw FatalError{
          "the array has no closing ], so records may be missing: fetch or make the file again"};
    }
  }

 private:
  bool in_array_ = false;
  ValueScan value_;
};

}  // namespace

std::unique_ptr<Syntax> ndjson_syntax() { return std::make_unique<NdjsonSyntax>(); }
std::unique_ptr<Syntax> json_syntax() { return std::make_unique<JsonSyntax>(); }

}  // namespace freshet::file
