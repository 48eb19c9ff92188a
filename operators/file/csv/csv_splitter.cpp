#include <freshet/operators/file/csv/csv_splitter.hpp>

#include <algorithm>

#include <freshet/operators/file/text.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::file {
namespace {

class CsvSyntax final : public Syntax {
 public:
  explicit CsvSyntax(char delimiter) : delimiter_{delimiter} {}

  std::size_t gap(std::string_view bytes) override {
    const auto size =
        static_cast<std::size_t>(std::ranges::find_if_not(bytes, is_line_break) - bytes.begin());
    suspect_ -= std::min(suspect_, size);
    return size;
  }

  std::optional<End> find_end(const Text& text) override {
    if (text.scanned == 0) {
      state_ = State::between;
      first_break_ = npos;
    }
    const std::size_t stop = scan(text.bytes, text.scanned, text.clipped ? 0 : suspect_);
    const bool gives_up_lines = first_break_ != npos && state_ == State::broken;
    if (stop == text.bytes.size() && !text.ended && !gives_up_lines) return std::nullopt;

    End end{.size = stop, .spans_lines = first_break_ != npos};
    if (state_ == State::quoted || state_ == State::broken) {
      if (text.clipped && first_break_ != npos) {
        throw FatalError{
            "a quoted cell runs on past --max-record-size and does not end properly, so the "
            "rows in between cannot be told apart: close that quote"};
      }
      end = {.size = std::min(first_break_, stop), .flaw = Flaw::bad_quote};
      suspect_ = std::max(suspect_, stop);
    } else if (suspect_ > 0) {
      end.flaw = Flaw::after_bad_quote;
    }
    suspect_ -= std::min(suspect_, end.size);
    end.blank = !text.clipped && is_blank(text.bytes.substr(0, end.size));
    return end;
  }

 private:
  enum class State : std::uint8_t {
    between,  // before a cell, or in the padding that starts it
    plain,    // where a quote is an ordinary character, as in `5" disk`
    quoted,
    closing,  // after a quote in a quoted cell
    closed,   // in the padding after a quoted cell
    broken,
  };

  [[nodiscard]] bool pads(char c) const { return is_padding(c) && c != delimiter_; }

  /// Where the row ends or, after its first line, where it proves broken. A quote that is open at
  /// a line break within `doomed` bytes would fail as an earlier one did, and is not followed.
  std::size_t scan(std::string_view bytes, std::size_t at, std::size_t doomed) {
    for (; at < bytes.size(); ++at) {
      if (state_ != State::closing && state_ != State::closed) at = pass_text(bytes, at);
      const char c = bytes[at];
      if (is_line_break(c)) {
        if (state_ != State::quoted) return at;
        first_break_ = std::min(first_break_, at);
        if (at < doomed) state_ = State::broken;
      }
      state_ = after(c);
      if (state_ == State::broken && first_break_ != npos) return at;
    }
    return at;
  }

  /// Goes to the next quote or line break, or else to the last byte.
  std::size_t pass_text(std::string_view bytes, std::size_t from) {
    std::size_t at = from;
    while (at + 1 < bytes.size() && bytes[at] != '"' && !is_line_break(bytes[at])) ++at;
    if (state_ != State::between && state_ != State::plain) return at;
    std::size_t unpadded_end = at;
    while (unpadded_end > from && pads(bytes[unpadded_end - 1])) --unpadded_end;
    if (unpadded_end > from) state_ = after(bytes[unpadded_end - 1]);
    return at;
  }

  [[nodiscard]] State after(char c) const {
    switch (state_) {
      case State::between:
        if (c == '"') return State::quoted;
        return c == delimiter_ || pads(c) ? State::between : State::plain;
      case State::plain:
        return c == delimiter_ ? State::between : State::plain;
      case State::quoted:
        return c == '"' ? State::closing : State::quoted;
      case State::closing:
        if (c == '"') return State::quoted;
        [[fallthrough]];
      case State::closed:
        if (c == delimiter_) return State::between;
        return pads(c) ? State::closed : State::broken;
      case State::broken:
        break;
    }
    return State::broken;
  }

  [[nodiscard]] bool is_blank(std::string_view row) const {
    while (!row.empty()) {
      const bool empty_quotes = row.starts_with(R"("")") && !row.starts_with(R"(""")");
      if (!empty_quotes && row.front() != delimiter_ && !is_padding(row.front())) return false;
      row.remove_prefix(empty_quotes ? 2 : 1);
    }
    return true;
  }

  char delimiter_;
  State state_ = State::between;
  std::size_t first_break_ = npos;
  std::size_t suspect_ = 0;  // how many of the coming bytes a broken quote had taken in
};

}  // namespace

std::unique_ptr<Syntax> csv_syntax(char delimiter) {
  return std::make_unique<CsvSyntax>(delimiter);
}

}  // namespace freshet::file
