#pragma once

#include <cstdint>
#include <exception>
#include <limits>
#include <memory>
#include <optional>
#include <stop_token>

#include <freshet/operators/file/format.hpp>
#include <freshet/operators/file/input_file.hpp>
#include <freshet/operators/file/resume/mark.hpp>

namespace freshet::file {

/// Reads one input from its start, and gives each record its key. Calls block, and throw
/// `Interrupted` after a stop. Other errors name the file and, where there is one, the line.
class FileReader {
 public:
  /// `input` and `options` must outlive it.
  FileReader(const InputFile& input, const FileOptions& options, std::stop_token stop);
  /// Reads `bytes`, in the format that `name` suggests. It lets `Starved` out; the other calls take
  /// that as the end for now.
  FileReader(const InputFile& input, const FileOptions& options, std::unique_ptr<ByteSource> bytes,
             const std::filesystem::path& name);

  /// The next records, without waiting for more than the first. Null at the end.
  std::unique_ptr<Block> read(std::size_t most = std::numeric_limits<std::size_t>::max());
  /// Passes over up to `records` records, hashing but not parsing them.
  void skip(std::uint64_t records);

  /// After the last record that was read or skipped. Zero before the first.
  [[nodiscard]] Mark mark() const {
    return records_ == 0 ? Mark{} : Mark{.records = records_, .key = key_};
  }
  /// A hash of that record alone.
  [[nodiscard]] std::uint64_t last_digest() const { return last_digest_; }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }
  /// After the end for now: whether a record has begun.
  [[nodiscard]] bool is_within_record() const { return !window_->unread().empty(); }

 private:
  void open(std::unique_ptr<ByteSource> bytes, const std::filesystem::path& name);
  bool next(RawRecord& raw, bool may_wait);
  void count(const RawRecord& raw);
  Record make_record(const RawRecord& raw, Block& block);
  [[nodiscard]] std::exception_ptr located(std::uint64_t line) const;

  const InputFile& input_;
  const FileOptions& options_;
  std::uint64_t bytes_read_ = 0;
  std::optional<Window> window_;
  std::optional<Splitter> splitter_;
  std::unique_ptr<Documents> documents_;
  std::uint64_t records_ = 0;
  RecordKey key_;
  std::uint64_t last_digest_ = 0;
  std::size_t last_block_records_ = 0;
  std::exception_ptr failure_;  // held back until the records before it are handed out
};

}  // namespace freshet::file
