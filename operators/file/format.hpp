#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include <freshet/operators/file/block.hpp>
#include <freshet/operators/file/file_options.hpp>
#include <freshet/operators/file/splitter.hpp>

namespace freshet::file {

/// Turns the records of one format into documents.
class Documents {
 public:
  Documents() = default;
  Documents(const Documents&) = delete;
  Documents& operator=(const Documents&) = delete;
  virtual ~Documents() = default;

  /// Gives the kind, text and note. Text that is not a part of `raw` is kept in `block`.
  virtual Record make(const RawRecord& raw, Block& block) = 0;
};

/// How to read one file.
struct Format {
  std::unique_ptr<Syntax> syntax;
  std::unique_ptr<Documents> documents;
  /// Stands for what the records mean but do not hold themselves: a table's header.
  RecordKey context;
  std::uint64_t first_line = 1;  ///< Of the text that is left in the window.
};

/// Works out the format from the options, the name and the first text, and consumes any header.
/// It waits for no more than the first record. Throws `ConfigError` if that leaves a doubt.
Format open_format(Window& window, const std::filesystem::path& name, const FileOptions& options);

}  // namespace freshet::file
