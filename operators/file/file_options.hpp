#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/scalars/column_type.hpp>

namespace freshet {

enum class FileFormat : std::uint8_t {
  detect,  ///< By the extension, or else by the first record.
  ndjson,  ///< One object on each line.
  json,    ///< An array of objects, or objects one after another, in any layout.
  csv,
  tsv,
  lines,  ///< Plain text: each line becomes `{"message": LINE}`.
};

/// How far reading has come, over all tasks. Any thread may read it. Bytes are as they are stored,
/// so compressed ones for gzip.
struct FileProgress {
  std::atomic<std::uint64_t> bytes_read{0};
  /// The part of `bytes_read` that an earlier run had already dealt with.
  std::atomic<std::uint64_t> bytes_resumed{0};
  /// Set when the spout opens.
  std::atomic<std::uint64_t> bytes_total{0};
  /// An input is a pipe or a terminal, so `bytes_total` falls short.
  std::atomic<bool> open_ended{false};
};

/// Where the records go. It lets the spout remember what it has sent there.
struct FileTarget {
  /// The same in every run, such as the server's address and the index's name. It is stored in the
  /// state directory, so it must hold no secret.
  std::string name;
  /// Text that changes when the target is made anew, such as an index's UUID, and is empty while
  /// the target does not exist. After a change, what was remembered is void. Checkpoints are
  /// their store's business: see `bind_to_target`.
  ///
  /// Optional. It is called on a task's thread: before the first read, where `Unavailable` is
  /// waited out and any other exception ends the run, and after acks and on closing for as long as
  /// the answer is empty.
  std::function<std::string()> identity;
  /// Whether a second write with an id is skipped, as in a data stream. A line that has grown since
  /// it was sent then gets a key of its own. Optional, and called once, as `identity` is at first.
  std::function<bool()> keeps_first_write;
};

/// Error messages call each option by its flag in `freshet load`.
struct FileOptions {
  /// Read in this order. `-` is standard input.
  std::vector<std::filesystem::path> paths;
  /// Shell patterns, such as `logs/*.ndjson`, in place of `paths`. A file that matches is known by
  /// what it is, not by its name, so it may be rotated between runs or during one.
  std::vector<std::string> patterns;
  /// Never ends: reads on as the files grow, rotate, or come to exist or to match.
  bool follow = false;
  /// How often a followed file is looked at while it has nothing new.
  std::chrono::milliseconds poll_period{250};
  FileFormat format = FileFormat::detect;
  /// Any name that ICU knows. Empty means UTF-8. A byte-order mark overrides it.
  std::string encoding;
  /// A member's name or dotted path, or a column's name.
  std::string id_field;
  /// A longer record becomes a dead letter. At most 1 GiB.
  std::size_t max_record_bytes = std::size_t{100} << 20U;

  // For CSV and TSV.
  std::optional<char> delimiter;
  /// The line that has the column names, from 1.
  std::optional<std::uint64_t> header_line;
  /// Other columns stay strings.
  std::vector<TypedColumn> types;
  /// How typed cells spell numbers and dates, such as `de-DE`.
  std::string locale;
  /// An ICU pattern, such as `dd.MM.yyyy`.
  std::string date_format;

  /// Erases the checkpoint once everything is acked, so that the next run reads it all again.
  bool forget_when_finished = false;
  /// With a name here and no `id_field`, a file that was edited since it was sent is refused, as
  /// its records would be doubled.
  FileTarget target;
  /// Sends an edited file all the same.
  bool append = false;

  std::shared_ptr<FileProgress> progress;
};

// These read the values of flags. They throw `ConfigError`.

/// `ndjson` or `jsonl`, `json`, `csv`, `tsv`, `lines`, or `auto`.
FileFormat parse_file_format(std::string_view text);
/// One character, or `tab` or `\t`.
char parse_delimiter(std::string_view text);

}  // namespace freshet
