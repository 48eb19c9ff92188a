#include <freshet/operators/file/splitter.hpp>

#include <algorithm>
#include <array>
#include <functional>
#include <ranges>

#include <xxhash.h>

#include <freshet/operators/file/text.hpp>
#include <freshet/topology/dead_letter.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::file {
namespace {

RecordKey key_of(XXH128_hash_t hash) { return {.high = hash.high64, .low = hash.low64}; }

/// Enough for a dead letter to be cut between two characters.
constexpr std::size_t kept_of_oversized = DeadLetter::truncated_size + 1;
/// How far past the limit on size a record's end is looked for. The input may have no end.
constexpr std::uint64_t most_passed_over = std::uint64_t{1} << 30U;

}  // namespace

RecordKey digest_of(std::string_view bytes) {
  return key_of(XXH3_128bits(bytes.begin(), bytes.size()));
}

RecordKey chained(RecordKey earlier, RecordKey next) {
  const std::array words{earlier.high, earlier.low, next.high, next.low};
  return key_of(XXH3_128bits(words.data(), sizeof words));
}

std::uint64_t count_line_breaks(std::string_view text) {
  std::uint64_t breaks = 0;
  char previous = '\0';
  for (const char c : text) {
    breaks += c == '\r' || (c == '\n' && previous != '\r') ? 1 : 0;
    previous = c;
  }
  return breaks;
}

/// What is left of the part of an oversized record that was dropped. Its hash is that of the whole
/// record, so that a higher limit does not change the ids of later ones.
struct Splitter::Overflow {
  XXH3_state_t hash{};
  std::uint64_t line = 0;
};

Splitter::Splitter(std::unique_ptr<Syntax> syntax, std::size_t max_record_bytes, std::uint64_t line)
    : syntax_{std::move(syntax)}, max_record_bytes_{max_record_bytes}, line_{line} {}

Splitter::~Splitter() = default;

bool Splitter::next(Window& window, RawRecord& record) {
  while (scanned_ > 0 || skip_gap(window)) {
    const std::string_view text = window.unread();
    const std::optional<Syntax::End> end = syntax_->find_end({.bytes = text,
                                                              .scanned = scanned_,
                                                              .column = column_,
                                                              .ended = window.ended(),
                                                              .clipped = overflow_ != nullptr});
    if (!end) {
      if (overflow_ || text.size() - 1 > std::max(max_record_bytes_, kept_of_oversized)) {
        spill(window);
      }
      scanned_ = window.unread().size();
      return false;
    }

    const std::string_view bytes = text.substr(0, end->size);
    if (overflow_) {
      XXH3_128bits_update(&overflow_->hash, bytes.begin(), bytes.size());
      record = {.bytes = oversized_start_,
                .line = overflow_->line,
                .digest = key_of(XXH3_128bits_digest(&overflow_->hash)),
                .flaw = Flaw::oversized};
      overflow_.reset();
    } else {
      record = {.bytes = bytes,
                .line = line_,
                .digest = digest_of(bytes),
                .flaw = bytes.size() > max_record_bytes_ ? Flaw::oversized : end->flaw};
    }
    record.runs_on = end->runs_on;
    if (end->spans_lines) {
      count_lines(bytes);
    } else {
      column_ += bytes.size();
      after_return_ = after_return_ && bytes.empty();
    }
    scanned_ = 0;
    if (end->blank) {
      pass_over(window, bytes.size());
      continue;
    }
    window.consume(bytes.size());
    passed_over_ = 0;
    return true;
  }
  return false;
}

std::uint64_t Splitter::record_line() const { return overflow_ ? overflow_->line : line_; }

bool Splitter::skip_gap(Window& window) {
  const std::size_t gap = syntax_->gap(window.unread());
  count_lines(window.unread().substr(0, gap));
  pass_over(window, gap);
  if (window.unread().empty() && window.ended()) syntax_->finish();
  return !window.unread().empty();
}

/// Keeps the last byte, which may prove to be the start of the line's end.
void Splitter::spill(Window& window) {
  const std::string_view dropped = window.unread().substr(0, window.unread().size() - 1);
  if (!overflow_) {
    overflow_ = std::make_unique<Overflow>();
    XXH3_128bits_reset(&overflow_->hash);
    overflow_->line = line_;
    oversized_start_ = dropped.substr(0, kept_of_oversized);
  }
  XXH3_128bits_update(&overflow_->hash, dropped.begin(), dropped.size());
  count_lines(dropped);
  pass_over(window, dropped.size());
}

void Splitter::pass_over(Window& window, std::size_t size) {
  window.consume(size);
  passed_over_ += size;
  if (passed_over_ <= max_record_bytes_ + most_passed_over) return;
  throw FatalError{
      "no record ends within 1 GiB past --max-record-size: check --format, and what makes the "
      "input"};
}

void Splitter::count_lines(std::string_view passed) {
  if (passed.empty()) return;
  if (passed.size() > Window::step / 8 && !passed.contains('\n') && !passed.contains('\r')) {
    column_ += passed.size();
    after_return_ = false;
    return;
  }
  const std::uint64_t breaks = count_line_breaks(passed);
  line_ += breaks - (after_return_ && passed.front() == '\n' ? 1 : 0);
  after_return_ = passed.back() == '\r';
  const auto last_line =
      passed | std::views::reverse | std::views::take_while(std::not_fn(is_line_break));
  column_ =
      (breaks == 0 ? column_ : 0) + static_cast<std::size_t>(std::ranges::distance(last_line));
}

}  // namespace freshet::file
