#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/operators/file/bytes/window.hpp>
#include <freshet/topology/origin.hpp>

namespace freshet::file {

/// The hash of `bytes`.
RecordKey digest_of(std::string_view bytes);
/// A hash of both, in their order.
RecordKey chained(RecordKey earlier, RecordKey next);

enum class Flaw : std::uint8_t {
  none,
  oversized,        ///< The record's bytes may be only its start.
  bad_quote,        ///< A quoted cell does not end properly. The record is the row's first line.
  after_bad_quote,  ///< This may be a row, or a later line of such a cell.
};

struct RawRecord {
  /// Without the line's end. They lie in the window's buffer, unless the record is oversized.
  std::string_view bytes;
  std::uint64_t line = 0;
  RecordKey digest;  ///< Of all the bytes, even those of an oversized record.
  Flaw flaw = Flaw::none;
  /// An array's element that lacks a brace or a quote, and so may have taken in later ones.
  bool runs_on = false;
};

/// Knows where the records of one format start and end. It sees each byte once, in any pieces.
class Syntax {
 public:
  struct End {
    std::size_t size = 0;
    bool spans_lines = false;
    bool blank = false;  ///< No record after all.
    Flaw flaw = Flaw::none;
    bool runs_on = false;
  };
  /// The start of a record, and perhaps more.
  struct Text {
    std::string_view bytes;
    std::size_t scanned = 0;  ///< What earlier calls have seen of it. Zero for a new record.
    std::size_t column = 0;   ///< Where on its line the record starts.
    bool ended = false;       ///< The input ends with `bytes`.
    bool clipped = false;     ///< The record is oversized, and `bytes` has lost its start.
  };

  Syntax() = default;
  Syntax(const Syntax&) = delete;
  Syntax& operator=(const Syntax&) = delete;
  virtual ~Syntax() = default;

  /// How many of `bytes`, which follow a record, come before the next.
  virtual std::size_t gap(std::string_view bytes) = 0;
  /// Nothing if the record goes on, which it cannot once the input has ended.
  virtual std::optional<End> find_end(const Text& text) = 0;
  /// Throws `FatalError` if the input may not end here.
  virtual void finish() {}

 protected:
  /// `find_end` for records that are one line each.
  static std::optional<End> end_of_line(const Text& text) {
    const std::string_view line = text.bytes.substr(0, text.bytes.find('\n', text.scanned));
    if (line.size() == text.bytes.size() && !text.ended) return std::nullopt;
    return End{.size = line.size() - (line.ends_with('\r') ? 1 : 0)};
  }
};

/// Cuts text into records, counts lines, and passes over oversized records in bounded memory.
class Splitter {
 public:
  /// The window's text starts on `line`.
  Splitter(std::unique_ptr<Syntax> syntax, std::size_t max_record_bytes, std::uint64_t line);
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter();

  /// Takes the next record that is whole in `window`. It never reads, so it never blocks. Throws
  /// `FatalError` for input that goes on and on without one.
  bool next(Window& window, RawRecord& record);
  /// The line on which the window's unread text starts.
  [[nodiscard]] std::uint64_t line() const { return line_; }
  /// The line on which the record that is being split starts.
  [[nodiscard]] std::uint64_t record_line() const;

 private:
  struct Overflow;

  bool skip_gap(Window& window);
  void spill(Window& window);
  void pass_over(Window& window, std::size_t size);
  void count_lines(std::string_view passed);

  std::unique_ptr<Syntax> syntax_;
  std::size_t max_record_bytes_;
  std::uint64_t line_;
  std::size_t column_ = 0;
  bool after_return_ = false;
  std::size_t scanned_ = 0;
  std::uint64_t passed_over_ = 0;  // since the last record
  std::unique_ptr<Overflow> overflow_;
  std::string oversized_start_;
};

/// LF, CRLF and CR each count once.
std::uint64_t count_line_breaks(std::string_view text);

}  // namespace freshet::file
