#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <stop_token>

#include <freshet/operators/file/file_reader.hpp>
#include <freshet/operators/file/follow/growing_file.hpp>
#include <freshet/operators/file/follow/trail.hpp>

namespace freshet::file {

/// Reads one file on from its trail, as it grows. Calls may throw `Outdated`, and can be repeated
/// after the next `see`.
class Cursor {
 public:
  /// `options` must outlive it. Under `forbids_repeats`, a document that grows after it was emitted
  /// ends the run.
  Cursor(Trail trail, Sighting seen, const FileOptions& options, bool forbids_repeats,
         std::stop_token stop);

  [[nodiscard]] const Trail& trail() const { return trail_; }
  [[nodiscard]] GrowingFile& file() { return file_; }
  void see(Sighting seen);

  /// Whether the file still starts with the records that the trail counts.
  bool holds_trail();
  /// The key after `Trail::head_records`. Zero if the file has fewer.
  RecordKey read_head();
  /// Whether the trail's last record is in the file, and about as far in as it was. That tells an
  /// edited file from one that was emptied and written anew.
  bool has_last_record();
  /// Up to `most` records, or null if there are none for now. With `to_end`, a last record comes
  /// without its line end too.
  std::unique_ptr<Block> read(std::size_t most, bool to_end);

  /// Whether `read` could give anything.
  [[nodiscard]] bool has_news(bool to_end) const { return !drained_ || (to_end && unfinished_); }
  /// Whether it stopped within a record.
  [[nodiscard]] bool unfinished() const { return unfinished_; }
  /// Frees the reader, at the price of passing over the file's records again if it grows.
  void drop_reader() { reader_.reset(); }

  bool matches = true;         ///< A pattern matches its present name.
  bool replaces_stubs = true;  ///< A line that has grown takes the key of its first part.
  bool rotated = false;        ///< Its writer has been given another file.

 private:
  bool start(bool to_end);
  bool reach_mark();
  std::unique_ptr<Block> read_block(std::size_t most, bool to_end);
  void advance(Block& block, const Mark& before);
  void replace_stub(std::vector<Record>& records, const Mark& before);

  Trail trail_;
  const FileOptions& options_;
  bool forbids_repeats_;
  InputFile input_;
  GrowingFile file_;
  std::optional<FileReader> reader_;
  bool checked_ = false;
  bool drained_ = false;
  bool unfinished_ = false;
};

}  // namespace freshet::file
