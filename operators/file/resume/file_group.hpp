#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>

#include <freshet/operators/file/file_reader.hpp>

namespace freshet::file {

/// Reads some inputs one after another, under one mark.
class FileGroup {
 public:
  /// `inputs` and `options` must outlive it.
  FileGroup(std::span<const InputFile> inputs, const FileOptions& options, std::stop_token stop)
      : inputs_{inputs}, options_{options}, stop_{std::move(stop)} {}

  /// Passes over as many records as `mark` counts, and tells whether they are the same ones.
  bool skip_to(const Mark& mark);
  /// As `FileReader::read`.
  std::unique_ptr<Block> read();

  /// Which input the last block came from, and the mark within that alone.
  [[nodiscard]] std::size_t current() const { return current_; }
  [[nodiscard]] Mark file_mark() const { return reader_ ? reader_->mark() : Mark{}; }
  /// For a group of one input, it equals `file_mark`.
  [[nodiscard]] Mark mark() const;
  [[nodiscard]] std::uint64_t bytes_read() const {
    return finished_bytes_ + (reader_ ? reader_->bytes_read() : 0);
  }

 private:
  bool open();
  void finish_input();

  std::span<const InputFile> inputs_;
  const FileOptions& options_;
  std::stop_token stop_;
  std::size_t current_ = 0;
  std::optional<FileReader> reader_;
  Mark finished_;
  std::uint64_t finished_bytes_ = 0;
};

}  // namespace freshet::file
