#pragma once

#include <memory>

#include <freshet/operators/file/csv/csv_layout.hpp>
#include <freshet/operators/file/format.hpp>

namespace freshet::file {

/// Makes an object of each row, with a member for each column. Throws `ConfigError` if the options
/// name a column that the header lacks. Text that is not UTF-8 throws `FatalError`.
std::unique_ptr<Documents> csv_documents(const CsvLayout& layout, const FileOptions& options);

}  // namespace freshet::file
