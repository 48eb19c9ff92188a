#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <freshet/operators/file/bytes/window.hpp>
#include <freshet/operators/file/file_options.hpp>

namespace freshet::file {

/// Those that are found without `--delimiter`.
inline constexpr std::string_view common_delimiters = ",;\t|";

struct CsvLayout {
  char delimiter = ',';
  std::string header;            ///< As it is written. Empty if the file has no rows at all.
  std::uint64_t first_line = 1;  ///< The line on which the header ends.
};

/// Finds the delimiter and the header from the first rows, unless the options name them, and
/// consumes the header and all above it. Throws `ConfigError` where it would have to guess.
CsvLayout read_csv_layout(Window& window, FileFormat format, const FileOptions& options);

}  // namespace freshet::file
