#pragma once

#include <freshet/operators/file/format.hpp>

namespace freshet::file {

/// Each line that is not blank becomes `{"message": LINE}`. Throws `ConfigError` for an id field.
Format plain_lines(const FileOptions& options);

}  // namespace freshet::file
